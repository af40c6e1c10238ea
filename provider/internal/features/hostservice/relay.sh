# Runs in a container of a HostService, and passes each connection on. $1 is socat's address to listen on. $2 is the
# path of a Unix socket to connect to. Without it, the text in $3, which is connect.sh, makes each connection: to the
# port $4, on the first of the remaining arguments that accepts.
set -e
listen=$1,fork,backlog=1024,su=nobody
socket=$2

# A connection has no time limit while both sides are open. With -t, a client that has finished sending may wait an hour
# for its answer.
socat=(socat -lf /dev/null -b 65536 -t 3600)
if [[ $socket ]]; then
  exec "${socat[@]}" "$listen" "UNIX-CONNECT:$socket"
fi

printf '%s\n' "$3" >/connect.sh
export PORT=$4 HOSTS=${*:5}
exec "${socat[@]}" "$listen" "EXEC:/bin/bash /connect.sh,nofork"
