# Usage: PORT CERTIFICATE_FILE
# Waits until the TLS server at the node's PORT serves the certificate in CERTIFICATE_FILE.
port=$1
certificate_file=$2

served_certificate() {
  openssl s_client -connect "localhost:$port" </dev/null 2>/dev/null | openssl x509 2>/dev/null
}

until [[ $(served_certificate) == "$(<"$certificate_file")" ]]; do
  sleep 0.2
done
