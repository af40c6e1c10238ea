# shellcheck shell=bash disable=SC2154 # `lab` sources this file, and sets $here, $dir and $kindnet
# kind, which the benchmarks compare the provider with, and a stand-in for its node image.

# build_kind RELEASE
build_kind() {
  local source scratch=$dir/kind programs=$dir/conda/$1/bin
  go_build kind -ldflags='-s -w' -o "$dir/baseline/" sigs.k8s.io/kind
  source=$(go -C "$here/tools/kind" list -m -f '{{.Dir}}' sigs.k8s.io/kind)

  # kind's own build makes containerd's base spec and the CNI's manifest in the same way.
  mkdir -p "$scratch"
  "$dir/guest/ctr" oci spec |
    jq 'del(.process.rlimits) | .hooks.createContainer = [{path: "/kind/bin/mount-product-files.sh"}]' >"$scratch/cri-base.json"
  sed -e '1,/^const defaultCNIManifest/d' -e '$d' -e "s|image: .*|image: $kindnet|" \
    "$source/pkg/build/nodeimage/const_cni.go" >"$scratch/default-cni.yaml"

  start_docker
  tar -c -h -C "$here/kind" Dockerfile hugetlb.conf -C "$source/images/base" files -C "$programs" kubeadm kubelet kubectl \
    -C "$scratch" cri-base.json default-cni.yaml -C /usr/bin jq -C /usr/lib/x86_64-linux-gnu libjq.so.1 libonig.so.5 |
    docker_build lab/kind-base:1
  add_images_to_kind "$1"
}

# kind's node image has Kubernetes' images in containerd's store, not yet unpacked. The container that imports
# them is no node: it runs only containerd, with no kubelet, systemd or network.
add_images_to_kind() {
  local images
  mapfile -t images < <("$dir/conda/$1/bin/kubeadm" config images list --kubernetes-version "v$1")
  docker rm --force lab-kind-build &>/dev/null
  docker save "${images[@]}" "$kindnet" lab/web:1 |
    docker run -i --name lab-kind-build --privileged --network none --entrypoint bash lab/kind-base:1 -ec '
      containerd &>/dev/null &
      timeout 60 bash -c "until ctr version &>/dev/null; do sleep 0.2; done"
      ctr -n k8s.io images import --local --no-unpack -
      kill %1; wait'
  docker commit --change 'ENTRYPOINT ["/usr/local/bin/entrypoint", "/sbin/init"]' --change 'CMD []' lab-kind-build lab/kind:1
  docker rm lab-kind-build
}
