# Usage: KUBEADM SETTINGS COMPONENT…
# Replaces the pods of those control plane components. SETTINGS is the file of kubeadm's settings.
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

  # Removing the pod's folder is the kubelet's last step.
  while [[ -d /var/lib/kubelet/pods/$uid ]] && ((SECONDS < 40)); do
    sleep 0.2
    # These components have nothing to flush, and would spend their grace period waiting for their clients. A kubelet
    # that has not seen the removal yet starts another container, so one stop is not enough.
    crictl ps --quiet --label "io.kubernetes.pod.uid=$uid" | xargs --no-run-if-empty crictl stop --timeout 0 || true
  done
}

# Whatever becomes of an old pod, each component gets its new manifest.
for component; do
  remove_pod "kube-$component" &
done
wait

for component; do
  # kubeadm would copy the container's proxy variables into the manifest.
  env --ignore-environment PATH="$PATH" "$kubeadm" init phase control-plane "$component" --config "$settings"
done
