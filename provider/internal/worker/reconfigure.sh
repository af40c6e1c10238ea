# Usage: hold SETTINGS REAPPLY PATH...
#        release SETTINGS
# Keeps the kubelet off while minikube replaces the control plane's manifests. SETTINGS is the file of kubeadm's
# settings. minikube has put the next version of that file beside it, as SETTINGS.new.
settings=$2
held=/run/pulumi-minikube-kubelet-held
drop_in=/run/systemd/system/kubelet.service.d/40-pulumi-minikube.conf

# hold REAPPLY PATH...: stops the kubelet and keeps it from starting, but only if minikube will write new manifests.
hold() {
  local reapply=$1
  shift

  # If one of the paths is missing, minikube starts a new cluster, and there are no old manifests.
  if ! ls "$@" &>/dev/null; then
    return 0
  fi

  # minikube saves the settings before it applies them, and skips settings that it finds saved. So we make them differ.
  if [[ $reapply == true ]]; then
    echo '# not applied yet' >>"$settings"
  fi
  if cmp --silent "$settings" "$settings.new"; then
    return 0
  fi

  # The kubelet can't start while the file $held is newer than SETTINGS.new. Each start writes SETTINGS.new again, so a
  # hold that a killed start has left does not block a later start.
  mkdir -p ${drop_in%/*}
  printf '[Service]\nExecCondition=/usr/bin/test ! %s -nt %s\n' $held "$settings.new" >$drop_in
  touch $held
  systemctl daemon-reload
  systemctl stop kubelet
}

# release: starts the kubelet again.
release() {
  rm -f $held
  systemctl restart --no-block kubelet
}

"$1" "${@:3}"
