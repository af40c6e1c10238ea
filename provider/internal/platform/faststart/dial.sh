# Succeeds if the address $1 accepts a connection on port 443 within 0.3 seconds.
timeout 0.3 bash -c 'exec 3<>"/dev/tcp/$1/443"' bash "$1"
