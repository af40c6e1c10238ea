# shellcheck disable=SC2016
# Gives the node's containerd the named images of the preload on standard input. A second containerd serves them.
# A preload has no layer blobs, so each image goes over as one layer, made from its unpacked files.
set -euo pipefail
folder=/var/tmp/minikube/pulumi-preload

theirs() { ctr --address $folder/socket -n k8s.io "$@"; }

clean_up() {
  jobs -p | xargs -r kill || true
  wait
  rm -rf $folder
}

# config_of DIGEST: prints an image's configuration. Of an index, the store has only this machine's manifest.
config_of() {
  local document next
  document=$(theirs content get "$1" 2>/dev/null) || return
  if [[ $document == *'"diff_ids"'* ]]; then
    echo "$document"
    return
  fi
  while read -r next; do
    ! config_of "$next" || return 0
  done < <(grep -oE 'sha256:[0-9a-f]{64}' <<<"$document")
  return 1
}

# snapshot_of: prints the name that containerd gives the files of the configuration on standard input.
snapshot_of() {
  local layer chain=
  for layer in $(tr -d '\n' | grep -oE '"diff_ids":\s*\[[^]]*' | grep -oE 'sha256:[0-9a-f]{64}'); do
    if [[ -z $chain ]]; then chain=$layer; else chain=sha256:$(printf '%s %s' "$chain" "$layer" | sha256sum | cut -d' ' -f1); fi
  done
  echo "$chain"
}

bring() {
  local config layer
  config=$(config_of "$(theirs images list "name==$1" | awk 'NR == 2 {print $3}')")
  layer=$(theirs snapshots diff --media-type application/vnd.oci.image.layer.v1.tar empty "$(snapshot_of <<<"$config")" |
    tee $folder/image/layer.tar | sha256sum)
  sed -zE "s/\"diff_ids\":\s*\[[^]]*\]/\"diff_ids\":[\"sha256:${layer%% *}\"]/" <<<"$config" >$folder/image/config.json
  printf '[{"Config": "config.json", "RepoTags": ["%s"], "Layers": ["layer.tar"]}]' "$1" >$folder/image/manifest.json
  tar --create --directory $folder/image config.json layer.tar manifest.json | ctr -n k8s.io images import -
  # The CRI side learns of an import a moment after it.
  timeout 30 bash -c 'until crictl inspecti "$0" &>/dev/null; do sleep 0.1; done' "$1"
}

clean_up
trap clean_up EXIT
mkdir -p $folder/image /var/lib/minikube
tar --extract --use-compress-program lz4 --read-full-records --xattrs --xattrs-include '*' --numeric-owner --directory $folder
cp -aln $folder/lib/minikube/binaries /var/lib/minikube/ || true
printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.nri.v1.nri"]\n' >$folder/config.toml
timeout 30m containerd --config $folder/config.toml --root $folder/lib/containerd --state $folder/state --address $folder/socket &>/dev/null &
timeout 30 bash -c 'until [[ -S $0 ]]; do sleep 0.1; done' $folder/socket
theirs snapshots prepare empty
# A failure leaves the other images their turn.
for image; do
  bring "$image" &
  wait $! || failed=1
done
exit "${failed:-0}"
