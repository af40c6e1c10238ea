# Prepares a node other than the first, between the set-up of its runtime and the start of its kubelet.
# $1 is where the node has mounted the first node's claims, and $2 is DEVICE:INODE of that folder on the first node.
# $3 is not empty if the node's container was recreated. The script prints "unshared" if it can't share the claims.
set -euo pipefail
shared=$1 identity=$2 remade=$3

# The node's own folder of claims becomes a link to the first node's. That is done only before the node has joined,
# since afterwards it may have data of its own.
own=/var/hostpath-provisioner used=/tmp/hostpath-provisioner
if [[ -L $own ]]; then
  # The link exists. Without the mount behind it, the node's pods would find their claims empty.
  [[ -d $shared ]] || {
    echo "its container lacks the first node's claims; remove that container, and run up again" >&2 && exit 1
  }
elif [[ ! -L /var/lib/kubelet/pki/kubelet-client-current.pem ]]; then
  systemctl start minikube-automount || true
  if mountpoint -q $own; then
    : # The user has mounted a folder of the host there, which all the nodes share already.
  elif [[ $used -ef $own && -z $(ls -A $own) && -d $shared && $(stat -c %d:%i "$shared") == "$identity" ]]; then
    umount $used
    rmdir $own
    ln -s "$shared" $own
    mount --bind $own $used
  else
    echo unshared
  fi
fi

# A kubelet that came with the old container's files may have started before the runtime was set up.
# It would keep that runtime's cgroup driver, and so would its pods.
if [[ -n $remade ]] && systemctl is-active --quiet kubelet; then
  systemctl stop kubelet
  crictl --timeout 1m ps -q | xargs -r -n1 -P0 crictl --timeout 1m stop --timeout 30 >&2
  crictl --timeout 1m rmp --all --force >&2
fi
