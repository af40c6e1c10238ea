# "start" takes stand_in.sh and its two addresses, the host's address, the certificates' folder and two names for /etc/hosts.
started=/run/pulumi-minikube-early
if [[ $1 == await ]]; then
  # The kubelet would wait 10 seconds after a restart of containerd has cut a pod's start short.
  rm $started 2>/dev/null || exit 0
  exec timeout 5 bash -c 'until (($(crictl ps --quiet | wc -l) >= 4)); do sleep 0.1; done'
fi
stand_in=$2 service=$3 server=$4 host=$5 certificates=$6 host_name=$7 server_name=$8
address=${server%:*}
# The manifests must be for the node's present address, and no certificate may be due for renewal.
[[ " $(hostname -I) " == *" $address "* ]] && ! systemctl is-active --quiet kubelet &&
  grep -qF "//$address:" /etc/kubernetes/manifests/etcd.yaml && grep -q containerd.sock /etc/crictl.yaml || exit 0
for name in apiserver apiserver-kubelet-client; do
  openssl x509 -noout -checkend 86400 -in "$certificates/$name.crt" || exit 0
done
# Pods may start before the plugin stands in for kube-proxy. They also take a copy of /etc/hosts, which the engine writes anew at each boot.
bash -c "$stand_in" bash add "$service" "$server" || exit
printf '%s\t%s\n' "$host" "$host_name" "$address" "$server_name" >>/etc/hosts
touch $started
systemd-run --quiet --no-block bash -c 'systemctl start containerd && systemctl start kubelet'
