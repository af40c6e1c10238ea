# This resumes the containers that `minikube pause` froze, for each runtime's runc.
[[ -d /sys/fs/cgroup/freezer ]] || exit 0
for root in /run/containerd/runc/k8s.io /run/docker/runtime-runc/moby /run/runc; do
  [[ ! -d $root ]] || runc --root $root list | awk '$3 == "paused" {print $1}' | xargs -rn1 runc --root $root resume
done
