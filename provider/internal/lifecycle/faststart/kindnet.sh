# This writes the configuration that kindnet will, for the pod range $1.
file=/etc/cni/net.d/10-kindnet.conflist
[[ ! -e $file ]] || exit 0
printf '{"cniVersion": "0.3.1", "name": "kindnet", "plugins": [
  {"type": "ptp", "ipMasq": false, "mtu": %d, "ipam": {
    "type": "host-local", "dataDir": "/run/cni-ipam-state", "routes": [{"dst": "0.0.0.0/0"}], "ranges": [[{"subnet": "%s"}]]}},
  {"type": "portmap", "capabilities": {"portMappings": true}}]}\n' "$(</sys/class/net/eth0/mtu)" "$1" >$file.early && mv -n $file.early $file
