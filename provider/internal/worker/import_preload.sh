# shellcheck disable=SC2016
# Usage: IMAGE...
# Copies each IMAGE from the preload on standard input into the node's containerd.
#
# A preload is an archive of containerd's folder, so we unpack it and run a second containerd on it. A preload has no
# layer blobs, so each image is copied as a single layer, which is made from its unpacked files.
set -euo pipefail
folder=/var/tmp/minikube/pulumi-preload

# preload_ctr ARGUMENT...: runs ctr against the second containerd.
preload_ctr() {
  ctr --address $folder/socket -n k8s.io "$@"
}

# clean_up: ends the second containerd and removes its folder.
clean_up() {
  jobs -p | xargs -r kill || true
  wait
  rm -rf $folder
}

# config_of DIGEST: prints an image's configuration. DIGEST may name an index, a manifest or the configuration itself.
# It follows each digest in the document until one leads to a configuration. That finds the right platform, because
# the preload has only this machine's manifest of an index.
config_of() {
  local document next
  document=$(preload_ctr content get "$1" 2>/dev/null) || return
  if [[ $document == *'"diff_ids"'* ]]; then
    echo "$document"
    return
  fi
  while read -r next; do
    if config_of "$next"; then
      return 0
    fi
  done < <(grep -oE 'sha256:[0-9a-f]{64}' <<<"$document")
  return 1
}

# snapshot_of: reads an image's configuration on standard input, and prints the name of the containerd snapshot that
# has its files. That name is the chain ID of the image's layers.
snapshot_of() {
  local layer chain=
  for layer in $(tr -d '\n' | grep -oE '"diff_ids":\s*\[[^]]*' | grep -oE 'sha256:[0-9a-f]{64}'); do
    if [[ -z $chain ]]; then
      chain=$layer
    else
      chain=sha256:$(printf '%s %s' "$chain" "$layer" | sha256sum | cut -d' ' -f1)
    fi
  done
  echo "$chain"
}

# copy_image IMAGE: builds an archive of the image with one layer, and imports it into the node's containerd.
copy_image() {
  local image=$1 config layer_sum
  config=$(config_of "$(preload_ctr images list "name==$image" | awk 'NR == 2 {print $3}')")

  layer_sum=$(
    preload_ctr snapshots diff --media-type application/vnd.oci.image.layer.v1.tar empty \
      "$(snapshot_of <<<"$config")" | tee $folder/image/layer.tar | sha256sum
  )
  sed -zE "s/\"diff_ids\":\s*\[[^]]*\]/\"diff_ids\":[\"sha256:${layer_sum%% *}\"]/" <<<"$config" \
    >$folder/image/config.json
  printf '[{"Config": "config.json", "RepoTags": ["%s"], "Layers": ["layer.tar"]}]' "$image" \
    >$folder/image/manifest.json

  tar --create --directory $folder/image config.json layer.tar manifest.json | ctr -n k8s.io images import -
  # containerd's CRI plugin learns of an import a moment after it.
  timeout 30 bash -c 'until crictl inspecti "$0" &>/dev/null; do sleep 0.1; done' "$image"
}

clean_up
trap clean_up EXIT

# Unpack the preload, and link the Kubernetes programs that the node lacks into place.
mkdir -p $folder/image /var/lib/minikube
tar --extract --use-compress-program lz4 --read-full-records --xattrs --xattrs-include '*' --numeric-owner \
  --directory $folder
cp -aln $folder/lib/minikube/binaries /var/lib/minikube/ || true

# Start the second containerd, with an empty snapshot to compare each image's files with.
printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.nri.v1.nri"]\n' \
  >$folder/config.toml
timeout 30m containerd --config $folder/config.toml --root $folder/lib/containerd --state $folder/state \
  --address $folder/socket &>/dev/null &
timeout 30 bash -c 'until [[ -S $0 ]]; do sleep 0.1; done' $folder/socket
preload_ctr snapshots prepare empty

# Each copy is a background job, so that `set -e` ends only that job, and the other images are still copied.
for image in "$@"; do
  copy_image "$image" &
  wait $! || failed=1
done
exit "${failed:-0}"
