# Runs on a node, and works on its table of connections to a Service, which has the address $2 and the port $3. $4 is a
# relay's address. The remaining arguments are further ways into that port, as ADDRESS:PORT, or :PORT for any address.
#   probe: connects, and prints who got the connection: "relay", "pod", or nothing.
#   cut: forgets the connections to all but the relay. The next packet of each is then answered with a reset.
action=$1
service_ip=$2
port=$3
relay=$4

# routes prints where the connections that match its arguments were addressed, and where they were sent, as
# "ADDRESS PORT ADDRESS PORT". An entry has the first pair as its first dst, and the other as its second src.
routes() {
  conntrack --dump --proto tcp "$@" 2>/dev/null |
    sed -n 's/.* dst=\([0-9.]*\) .* dport=\([0-9]*\) .*src=\([0-9.]*\) .* sport=\([0-9]*\) .*/\1 \2 \3 \4/p' | sort -u
}

# cut_off forgets the connections that were addressed to $1 (or anywhere, if empty) and the port $2, and sent to a pod.
cut_off() {
  local filter=(--orig-port-dst "$2")
  if [[ $1 ]]; then
    filter+=(--orig-dst "$1")
  fi
  routes "${filter[@]}" | while read -r dialled dialled_port endpoint endpoint_port; do
    # A connection that went where it was addressed only has the same port number as the Service.
    if [[ $endpoint != "$relay" && $endpoint:$endpoint_port != "$dialled:$dialled_port" ]]; then
      conntrack --delete --proto tcp --orig-dst "$dialled" --orig-port-dst "$dialled_port" --reply-src "$endpoint" \
        &>/dev/null || true # They may have just ended.
    fi
  done
}

case $action in
  probe)
    source_port=$((10000 + RANDOM % 20000))
    if socat -t 0 -u /dev/null "TCP4:$service_ip:$port,sourceport=$source_port,connect-timeout=0.3" 2>/dev/null; then
      route=$(routes --orig-dst "$service_ip" --orig-port-dst "$port" --orig-port-src "$source_port")
      if [[ $route == "$service_ip $port $relay "* ]]; then
        echo relay
      else
        echo pod
      fi
    fi
    ;;
  cut)
    for entrance in "$service_ip:$port" "${@:5}"; do
      cut_off "${entrance%:*}" "${entrance##*:}"
    done
    ;;
esac
