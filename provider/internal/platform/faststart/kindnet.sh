# Writes the CNI configuration that kindnet would write later, unless the file exists.
pod_range=$1
file=/etc/cni/net.d/10-kindnet.conflist

if [[ -e $file ]]; then
  exit 0
fi

template='{"cniVersion": "0.3.1", "name": "kindnet", "plugins": [
  {"type": "ptp", "ipMasq": false, "mtu": %d, "ipam": {
    "type": "host-local", "dataDir": "/run/cni-ipam-state",
    "routes": [{"dst": "0.0.0.0/0"}], "ranges": [[{"subnet": "%s"}]]}},
  {"type": "portmap", "capabilities": {"portMappings": true}}]}\n'
mtu=$(</sys/class/net/eth0/mtu)
# shellcheck disable=SC2059 # the template is a format
printf "$template" "$mtu" "$pod_range" >$file.early || exit
# If kindnet has written its own file meanwhile, that one stays.
mv -n $file.early $file
