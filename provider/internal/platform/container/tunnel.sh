# Runs in one end of a tunnel. $1 is "entry" or "exit", and $2 is the target's address. Each further argument is a
# published port, as HOST_PORT:PORT. The two ends share /dev/shm, where each port has a Unix socket.
#
# One more connection, the lifeline, carries nothing. Each end exits when it closes, so neither outlives the other.
end=$1
address=$2
shift 2

# With -t, a client that has finished sending may wait 15 minutes for an answer.
relay=(socat -lf /dev/null -b 65536 -t 900)
lifeline=/dev/shm/lifeline

case $end in
  entry)
    for ports; do
      "${relay[@]}" "TCP4-LISTEN:${ports%:*},bind=127.0.0.1,fork,reuseaddr,backlog=1024,nodelay" \
        "UNIX-CONNECT:/dev/shm/${ports%:*},retry=20,interval=0.1" &
    done
    socat -u "UNIX-CONNECT:$lifeline,retry=100,interval=0.1" /dev/null &
    ;;
  exit)
    for ports; do
      "${relay[@]}" "UNIX-LISTEN:/dev/shm/${ports%:*},fork,backlog=1024" "TCP4:$address:${ports#*:},nodelay" &
    done
    socat -u "UNIX-LISTEN:$lifeline,accept-timeout=60" /dev/null &
    ;;
esac

# The container ends with the first of its processes.
wait -n
