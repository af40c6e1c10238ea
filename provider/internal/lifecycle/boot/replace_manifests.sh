# Usage: KUBEADM SETTINGS COMPONENT…
# Replaces the pods of those control plane components. SETTINGS is the file of kubeadm's settings. If apiserver is one
# of the components, it must come first.
set -euo pipefail
kubeadm=$1
settings=$2
shift 2

# remove_pod NAME: removes a static pod, and returns once the kubelet has forgotten it. A manifest that came any sooner
# would have to wait for the kubelet's next try, ten seconds later.
remove_pod() {
  local sandbox uid
  sandbox=$(crictl pods --quiet --latest --namespace kube-system --label "component=$1")
  uid=$(crictl inspectp --output go-template --template '{{.status.metadata.uid}}' "$sandbox")
  rm -f "/etc/kubernetes/manifests/$1.yaml"

  # The kubelet stops the sandbox once the containers have ended.
  while [[ -n $(crictl pods --quiet --id "$sandbox" --state ready) ]] && ((SECONDS < 40)); do
    sleep 0.2
    # These components have nothing to flush, and would spend their grace period waiting for their clients. A kubelet
    # that has not seen the removal yet starts another container, so one stop is not enough.
    crictl ps --quiet --label "io.kubernetes.pod.uid=$uid" | xargs --no-run-if-empty crictl stop --timeout 0 || true
  done

  # It forgets the pod when it next lists the containers, which it does every second. Nothing on the node shows that.
  # Even the pod's folder may go sooner.
  sleep 1.3
}

# exited_api_servers: prints the IDs of the API server's containers that have exited.
exited_api_servers() {
  crictl ps --quiet --state exited --name '^kube-apiserver$'
}

# await_api OLD_IDS: returns once the API server gives any answer, or a container that is not among the old ones has
# exited. The other components would exit if they started without an API server.
await_api() {
  local endpoint
  endpoint=$(sed -n 's/.*advertise-address.endpoint: //p' /etc/kubernetes/manifests/kube-apiserver.yaml)
  until curl --silent --insecure --noproxy '*' --max-time 5 --output /dev/null "https://$endpoint/livez"; do
    if exited_api_servers | grep -qvxF -e "$1" || ((SECONDS >= 90)); then
      return
    fi
    sleep 0.2
  done
}

# Whatever becomes of an old pod, each component gets its new manifest.
for component; do
  remove_pod "kube-$component" &
done
wait
old_api_servers=$(exited_api_servers) || true

for component; do
  # kubeadm would copy the container's proxy variables into the manifest.
  env --ignore-environment PATH="$PATH" "$kubeadm" init phase control-plane "$component" --config "$settings"
  if [[ $component == apiserver ]]; then
    await_api "$old_api_servers"
  fi
done
