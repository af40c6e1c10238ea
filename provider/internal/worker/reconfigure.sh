# Keeps the kubelet off while minikube replaces the control plane's manifests. The first argument names a function,
# and the second is the file of kubeadm's settings, whose next version minikube has put beside it.
settings=$2
held=/run/pulumi-minikube-kubelet-held
drop_in=/run/systemd/system/kubelet.service.d/40-pulumi-minikube.conf

# hold REAPPLY PATH…: does nothing unless minikube will write the manifests anew. Without one of the paths, it starts from nothing.
hold() {
  ls "${@:2}" &>/dev/null || return 0
  # minikube saves the settings before it applies them, and skips those that it finds saved.
  [[ $1 != true ]] || echo '# not applied yet' >>"$settings"
  ! cmp --silent "$settings" "$settings.new" || return 0
  # Each start writes the next settings again, so a hold that a kill has left binds no later one.
  mkdir -p ${drop_in%/*}
  printf '[Service]\nExecCondition=/usr/bin/test ! %s -nt %s\n' $held "$settings.new" >$drop_in
  touch $held
  systemctl daemon-reload
  systemctl stop kubelet
}

release() {
  rm -f $held
  systemctl restart --no-block kubelet
}

"$1" "${@:3}"
