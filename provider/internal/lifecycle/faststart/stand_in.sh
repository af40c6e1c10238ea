# Makes the API's Service, $2, work on the first node before kube-proxy has written its rules.
# A pod that dials it too early otherwise hangs for 30 seconds. kube-proxy puts its own rules ahead of
# these, and a restart of the node drops them.
rule=(-t nat -p tcp -d "$2" --dport 443 -j DNAT --to-destination "$3")
for chain in PREROUTING OUTPUT; do
  case $1 in
    add) iptables -w -C $chain "${rule[@]}" || iptables -w -A $chain "${rule[@]}" ;;
    drop) ! iptables -w -C $chain "${rule[@]}" || iptables -w -D $chain "${rule[@]}" ;;
  esac || exit
done
