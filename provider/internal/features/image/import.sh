# Imports the archive on standard input into containerd.

# Without --all-platforms, ctr drops an image for another CPU, even where the node can emulate that.
flags=(--all-platforms)

# Without --local, containerd 2 passes the archive to its daemon in small messages, which takes twice as long.
# containerd 1.6 has no such flag, and needs none.
if [[ $(ctr images import --help) == *--local* ]]; then
  flags+=(--local)
fi

ctr -n k8s.io images import "${flags[@]}" -
