# Lets a new controller manager send more than 20 requests a second, unless extraConfig sets a rate. It needs hundreds
# before the first pod. The kubelet's unit edits the manifest once, so minikube's settings stay the user's, and it sees no change.
manifest=/etc/kubernetes/manifests/kube-controller-manager.yaml
edit=/run/pulumi-minikube-request-rate
drop_in=/run/systemd/system/kubelet.service.d/30-pulumi-minikube.conf
[[ ! -e $manifest ]] || exit 0 # it may run already
cat >$edit <<EOF
[ -e $manifest ] || exit 0
grep -qE -e '--kube-api-(qps|burst)' $manifest ||
  sed -i 's/^\( *- \)kube-controller-manager$/&\n\1--kube-api-qps=200\n\1--kube-api-burst=300/' $manifest
rm $edit $drop_in
EOF
mkdir -p ${drop_in%/*}
printf '[Service]\nExecStartPre=-/bin/sh %s\n' $edit >$drop_in
