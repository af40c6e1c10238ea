# Sends the DNS query $2 over TCP to the server $1, and prints the byte of the answer that holds the response code.
# It needs only bash and coreutils, which every node has.
ask() {
  timeout 2 bash -c 'exec 3<>"/dev/tcp/$1/53" && printf "$2" >&3 && head -c 6 <&3' bash "$@" | od -An -tu1 -j5
}

# A connection that is opened before kube-proxy has written its rules never gets through. So a new one is opened every
# 0.15 seconds, and the first answer counts.
exec < <(exec 2>/dev/null </dev/null; for _ in {1..10}; do ask "$@" & sleep 0.15; done)
read -r code
kill $! 2>/dev/null
echo "$code"
