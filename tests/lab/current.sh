# shellcheck shell=bash disable=SC2154 # `lab` sources this file, and sets $here and $dir
# The current releases of Pulumi, Docker and Podman.

build_newest_pulumi() { build_pulumi "$dir/pulumi-newest" pulumi-newest; }

build_trixie() {
  rm -rf "$dir/trixie"
  mmdebstrap --quiet --variant=essential --dpkgopt='path-exclude=/usr/share/doc/*' \
    --include=docker.io,docker-cli,podman,netavark,aardvark-dns,crun,iptables,nftables,iproute2,procps,kmod,xz-utils,sudo,curl,openssh-client \
    trixie "$dir/trixie"
}

# Each daemon has a store of its own, and the images are built with the oldest.
build_current_images() {
  local images
  start_docker
  mapfile -t images < <(docker images --format '{{.Repository}}:{{.Tag}}' --filter dangling=false)
  docker save --output "$dir/images.tar" "${images[@]}"
  start_docker current
  docker load --quiet --input "$dir/images.tar"
  rm "$dir/images.tar"
}
