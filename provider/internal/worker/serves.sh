# This ends once the server at the port $1 shows the certificate $2.
until [[ $(openssl s_client -connect "localhost:$1" </dev/null 2>/dev/null | openssl x509 2>/dev/null) == "$(<"$2")" ]]; do sleep 0.2; done
