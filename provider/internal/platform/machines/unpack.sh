# This writes beneath the node's mounts, so never into a folder of the host, and leaves what
# the new container has of its own. A worker that comes without its kubelet's kubeconfig gets $2.
set -e
if [[ -e $1 ]]; then
  unshare --mount bash -ec 'root=$(mktemp -d -p /run); mount --bind / "$root"
    tar --extract --file "$1" --xattrs --xattrs-include="*" --numeric-owner --skip-old-files --directory "$root"' bash "$1"
fi
if [[ -n $2 && ! -e /etc/kubernetes/kubelet.conf ]]; then
  mkdir -p /etc/kubernetes/manifests && (umask 077 && echo "$2" >/etc/kubernetes/kubelet.conf)
fi
