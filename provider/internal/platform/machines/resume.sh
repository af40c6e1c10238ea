# Resumes the containers that `minikube pause` has frozen. Each runtime has its own root folder for runc.
# Only cgroup v1, which has a freezer folder, needs this.
[[ -d /sys/fs/cgroup/freezer ]] || exit 0
for root in /run/containerd/runc/k8s.io /run/docker/runtime-runc/moby /run/runc; do
  [[ ! -d $root ]] || runc --root $root list | awk '$3 == "paused" {print $1}' | xargs -rn1 runc --root $root resume
done
