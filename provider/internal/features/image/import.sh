# Imports the archive on standard input into containerd. The first argument is the temporary name that the image has in
# the archive, and the others are the names to give it.
#
# ctr names an image before it unpacks it, and keeps that name if the unpacking fails. So the image gets its real names
# only once it is whole, and until then they stay with the image that had them.
temporary=$1
names=("${@:2}")

images() { ctr -n k8s.io images "$@"; }

# Without --all-platforms, ctr drops an image for another CPU, even where the node can emulate that.
flags=(--all-platforms)

# Without --local, containerd 2 passes the archive to its daemon in small messages, which takes twice as long.
# containerd 1.6 has no such flag, and needs none.
if [[ $(ctr images import --help) == *--local* ]]; then
  flags+=(--local)
fi

# remove_abandoned: removes the temporary names of imports that no longer run, because the node went down.
remove_abandoned() {
  local name
  for name in $(images list --quiet | grep -F "${temporary%:*}:"); do
    pgrep -f "$name" >/dev/null || images remove "$name"
  done
}

# remove_broken: frees the space of an image that could not be unpacked. crictl removes an image with all its names, so
# one that has another is left alone.
remove_broken() {
  local count
  count=$(crictl inspecti --output go-template --template '{{len .status.repoTags}}' "$temporary")
  if [[ $count == 1 ]]; then
    crictl --timeout 1m rmi "$temporary"
  fi
}

# The caller may be killed, which must not end this script before it has cleaned up.
trap '' HUP PIPE
trap 'images remove "$temporary" &>/dev/null' EXIT

remove_abandoned &>/dev/null
if ! images import "${flags[@]}" - >/dev/null; then
  remove_broken &>/dev/null
  exit 1
fi
images tag --force "$temporary" "${names[@]}" >/dev/null
