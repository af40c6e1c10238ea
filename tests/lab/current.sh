# shellcheck shell=bash disable=SC2154 # `lab` sources this file, and sets $here and $dir
# The current releases of Pulumi, Docker and Podman.

build_newest_pulumi() { build_pulumi "$dir/pulumi-newest" pulumi-newest; }

build_newest_docker_client() { micromamba create -qy -p "$dir/conda/docker-client" -c conda-forge docker-cli="$1"; }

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

# Only the guest may have Podman, since lab-runc does not guard its nodes. All programs are then Debian 13's.
start_podman() {
  in_guest || { echo "lab: Podman runs only in the virtual machine" >&2 && return 1; }
  ip netns add "$netns"
  ip -n "$netns" link set lo up
  cp -a "$dir"/trixie/etc/{containers,pam.d,sudoers} /etc/
  echo "$user ALL=(root) NOPASSWD: /usr/bin/podman" >>/etc/sudoers
  echo "127.0.0.1 $(hostname)" >>/etc/hosts
  printf '[storage]\ndriver = "overlay"\ngraphroot = "/guest-docker/podman"\nrunroot = "/run/containers"\n' >/etc/containers/storage.conf
  printf '[engine]\ncgroup_manager = "cgroupfs"\nevents_logger = "file"\n' >/etc/containers/containers.conf
  mkdir -p "$dir/trixie/usr/lib/modules"
  mount --bind /usr/lib/modules "$dir/trixie/usr/lib/modules"
  mount --rbind "$dir/trixie/usr" /usr
}
