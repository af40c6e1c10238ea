# This sends the DNS query $2 over TCP to $1 and prints the answer's response code.
# It needs only bash and coreutils, which every node has. A connection that is begun before kube-proxy
# has written its rules never gets through, so further ones are begun while it waits.
ask() { timeout 2 bash -c 'exec 3<>"/dev/tcp/$1/53" && printf "$2" >&3 && head -c 6 <&3' bash "$@" | od -An -tu1 -j5; }
exec < <(exec 2>/dev/null </dev/null; for _ in {1..10}; do ask "$@" & sleep 0.15; done)
read -r code; kill $! 2>/dev/null; echo "$code"
