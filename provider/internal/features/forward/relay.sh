# Runs in a forward's container, and passes each connection on to a Service. The arguments are the cluster's DNS server,
# the port to listen on, the target as HOST:PORT, the text of reap.sh, and then pairs of an address range and a gateway.
set -e
dns=$1
listen=$2
target=$3
reaper=$4
shift 4

# Each gateway is a node. For a Service's address, that node's kube-proxy picks a pod that is ready.
while (($#)); do
  ip route replace "$1" via "$2"
  shift 2
done

# Short ARP timers make a connection fail at once when the node is down.
ip ntable change name arp_cache dev eth0 base_reachable 200 delay_probe 0 retrans 100 ucast_probes 2 mcast_probes 3
printf 'nameserver %s\noptions timeout:1 attempts:3\n' "$dns" >/etc/resolv.conf

as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
"${as_nobody[@]}" bash -c "$reaper" reaper "$listen" &>/dev/null &

# With -t, a client that has finished sending may wait 15 minutes for an answer. The node's NAT would forget such a
# connection after one minute, so it gets a keepalive every 20 seconds.
exec "${as_nobody[@]}" socat -lf /dev/null -b 65536 -t 900 \
  "TCP4-LISTEN:$listen,fork,reuseaddr,backlog=1024,nodelay,keepalive" \
  "TCP4:$target,nodelay,keepalive,keepidle=20,keepintvl=20,connect-timeout=10"
