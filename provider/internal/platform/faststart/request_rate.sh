# Lets a new controller manager send more than 20 requests a second, unless extraConfig sets a rate. It needs to send
# hundreds before the first pod can start.
#
# The flags are not passed through minikube, so its settings stay the user's and it sees no change. Instead, a drop-in
# for the kubelet's unit edits the manifest once kubeadm has written it, and then removes itself.
manifest=/etc/kubernetes/manifests/kube-controller-manager.yaml
edit=/run/pulumi-minikube-request-rate
drop_in=/run/systemd/system/kubelet.service.d/30-pulumi-minikube.conf

if [[ -e $manifest ]]; then
  exit 0 # the controller manager may run already
fi

cat >$edit <<SCRIPT
[ -e $manifest ] || exit 0
if ! grep -qE -e '--kube-api-(qps|burst)' $manifest; then
  sed -i 's/^\( *- \)kube-controller-manager$/&\n\1--kube-api-qps=200\n\1--kube-api-burst=300/' $manifest
fi
rm $edit $drop_in
SCRIPT
mkdir -p ${drop_in%/*}
printf '[Service]\nExecStartPre=-/bin/sh %s\n' $edit >$drop_in
