# shellcheck shell=sh disable=SC2154 # minikube's manifest for kube-vip sets the variables
# A stand-in for kube-vip. When nobody has the shared address, the first control plane whose API server listens takes it.
trap exit TERM
has() { ip -o address show "$vip_interface" | grep -qF " $1/"; }
while sleep 2; do
  if has "$address" || ! arping -q -D -c 2 -w 2 -I "$vip_interface" "$address"; then continue; fi
  for host in 2 3 4; do
    nc -w 1 "${address%.*}.$host" "$port" -e true 2>/dev/null || continue
    has "${address%.*}.$host" && ip address add "$address/32" dev "$vip_interface" && arping -q -U -c 2 -I "$vip_interface" "$address"
    break
  done
done
