# Adds or drops NAT rules that make the API's Service work on the first node before kube-proxy has written its rules.
# A pod that dials the Service too early otherwise hangs for 30 seconds. kube-proxy puts its own rules ahead of
# these, and a restart of the node drops them.
action=$1
service_ip=$2
api_server=$3

rule=(-t nat -p tcp -d "$service_ip" --dport 443 -j DNAT --to-destination "$api_server")
for chain in PREROUTING OUTPUT; do
  case $action in
    add)
      if ! iptables -w -C $chain "${rule[@]}"; then
        iptables -w -A $chain "${rule[@]}" || exit
      fi
      ;;
    drop)
      if iptables -w -C $chain "${rule[@]}"; then
        iptables -w -D $chain "${rule[@]}" || exit
      fi
      ;;
  esac
done
