# Runs on a node, and works on its table of connections to the port $3 of the Service address $2. $4 is a relay's address.
#   probe: connects, and prints who got the connection: "relay", "pod", or nothing.
#   cut: forgets the connections to all but the relay. The next packet of each is then answered with a reset.
action=$1
service_ip=$2
port=$3
relay=$4

to_service=(--proto tcp --orig-dst "$service_ip" --orig-port-dst "$port")

# endpoints prints where the connections that match its arguments were sent. That is the second src of an entry.
endpoints() {
  conntrack --dump "${to_service[@]}" "$@" 2>/dev/null | sed -n 's/.* src=.* src=\([0-9.]*\) .*/\1/p' | sort -u
}

case $action in
  probe)
    source_port=$((10000 + RANDOM % 20000))
    if socat -t 0 -u /dev/null "TCP4:$service_ip:$port,sourceport=$source_port,connect-timeout=0.3" 2>/dev/null; then
      if [[ $(endpoints --orig-port-src "$source_port") == "$relay" ]]; then
        echo relay
      else
        echo pod
      fi
    fi
    ;;
  cut)
    for endpoint in $(endpoints); do
      if [[ $endpoint != "$relay" ]]; then
        conntrack --delete "${to_service[@]}" --reply-src "$endpoint" &>/dev/null || true # They may have just ended.
      fi
    done
    ;;
esac
