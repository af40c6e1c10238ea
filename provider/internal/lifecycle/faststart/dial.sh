timeout 0.3 bash -c 'exec 3<>"/dev/tcp/$1/443"' bash "$1"
