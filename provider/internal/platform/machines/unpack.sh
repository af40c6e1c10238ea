# Extracts the archive $1, if it exists, into a node's new container, and overwrites none of that container's files.
# It writes through a bind mount that has no mounts inside it, so it never writes into a folder of the host.
# $2, unless empty, is a kubeconfig for the kubelet of a worker node that has lost its own.
set -e
if [[ -e $1 ]]; then
  unshare --mount bash -ec 'root=$(mktemp -d -p /run); mount --bind / "$root"
    tar --extract --file "$1" --xattrs --xattrs-include="*" --numeric-owner --skip-old-files \
      --directory "$root"' bash "$1"
fi
if [[ -n $2 && ! -e /etc/kubernetes/kubelet.conf ]]; then
  mkdir -p /etc/kubernetes/manifests && (umask 077 && echo "$2" >/etc/kubernetes/kubelet.conf)
fi
