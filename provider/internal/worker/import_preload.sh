# shellcheck shell=bash disable=SC2016
# Gives the node's containerd the named images of the preload on standard input. A second containerd serves them.
# A preload has no layer blobs, so each image goes over as one layer, made from its unpacked files.
set -euo pipefail
folder=/var/tmp/pulumi-preload

theirs() { ctr --address $folder/socket -n k8s.io "$@"; }

clean_up() {
  umount $folder/mounted 2>/dev/null || true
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

bring() {
  local digest layer
  digest=$(theirs images list "name==$1" | awk 'NR == 2 {print $3}')
  theirs images mount "$1" $folder/mounted >/dev/null
  layer=$(tar --create --xattrs --xattrs-include 'security.*' --numeric-owner --directory $folder/mounted . | tee $folder/image/layer.tar | sha256sum)
  theirs images unmount --rm $folder/mounted >/dev/null
  config_of "$digest" | sed -zE "s/\"diff_ids\":\s*\[[^]]*\]/\"diff_ids\":[\"sha256:${layer%% *}\"]/" >$folder/image/config.json
  printf '[{"Config": "config.json", "RepoTags": ["%s"], "Layers": ["layer.tar"]}]' "$1" >$folder/image/manifest.json
  tar --create --directory $folder/image config.json layer.tar manifest.json | ctr -n k8s.io images import -
  # The CRI side learns of an import a moment after it.
  timeout 30 bash -c 'until crictl inspecti "$0" &>/dev/null; do sleep 0.1; done' "$1"
}

clean_up
trap clean_up EXIT
mkdir -p $folder/{image,mounted} /var/lib/minikube
tar --extract --use-compress-program lz4 --read-full-records --xattrs --xattrs-include '*' --numeric-owner --directory $folder
cp -aln $folder/lib/minikube/binaries /var/lib/minikube/ || true
printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.nri.v1.nri"]\n' >$folder/config.toml
timeout 30m containerd --config $folder/config.toml --root $folder/lib/containerd --state $folder/state --address $folder/socket &>/dev/null &
timeout 30 bash -c 'until [[ -S $0 ]]; do sleep 0.1; done' $folder/socket
for image; do bring "$image"; done
