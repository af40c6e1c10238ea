# shellcheck shell=sh disable=SC2154 # minikube's manifest for kube-vip sets the variables
# A stand-in for kube-vip: the first control plane whose API server listens holds the shared address.
trap exit TERM
while :; do
  holder=
  for host in 2 3 4; do
    if nc -w 1 "${address%.*}.$host" "$port" -e true 2>/dev/null; then holder=${address%.*}.$host && break; fi
  done
  if ip -o address show "$vip_interface" | grep -qF " $holder/"; then
    ip address add "$address/32" dev "$vip_interface" 2>/dev/null && arping -q -U -c 2 -I "$vip_interface" "$address"
  elif [ -n "$holder" ]; then
    ip address del "$address/32" dev "$vip_interface" 2>/dev/null
  fi
  sleep 2
done
