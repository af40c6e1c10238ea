# Moves a node's contents to another: the first argument names one of the functions.
set -euo pipefail
staged=/var/pulumi-minikube-staged
resting=/run/pulumi-minikube-resting

# What belongs to one node, or to its system. Every key is among it.
own=(--anchored --wildcards)
for path in bin kind lib sbin usr 'home/docker/.ssh' 'root/.kube' 'var/.pulumi-minikube-*' "${staged#/}" \
  var/{cache,lock,log,run,tmp} var/lib/{apt,calico,cni,dbus,dpkg,kubelet,systemd} var/lib/minikube/{certs,'google_*',images,kubeconfig,pulumi} \
  'var/lib/docker/containers/*/'{'*-json.log*','container-cached.log*',local-logs}; do
  own+=(--exclude "$path")
done
faithful=(--xattrs --xattrs-include '*' --numeric-owner --blocking-factor 2048)
# Of /etc, only the addons' manifests move. minikube needs them to disable an addon.
addons=etc/kubernetes/addons

rest() {
  local unit
  for unit in {cri-docker,docker}.{socket,service} {containerd,crio}.service; do
    ! systemctl is-active --quiet "$unit" || echo "$unit" >>$resting
  done
  xargs --no-run-if-empty systemctl stop <$resting
}

wake() {
  if [[ -s $resting ]]; then
    # systemd allows Docker three starts a minute, and this forgets the earlier ones.
    xargs systemctl reset-failed <$resting || true
    xargs systemctl start <$resting
  fi
  rm -f $resting
  # A runtime's socket comes before its answers.
  timeout 2m bash -c 'until crictl version &>/dev/null; do sleep 0.1; done'
}

# pack PATH…: prints the archive, without those paths. Standard input has the paths that were added outside /var.
# It runs in a container of its own, which has no folder of the host. tar fails if a file changes meanwhile.
pack() {
  local path unwanted=(--no-wildcards)
  for path; do # hostpaths.sh has /tmp in the volume
    unwanted+=(--exclude "${path#/}" --exclude "var/pulumi-minikube-${path#/}")
  done
  # These are in an archive of their own, which hostpaths.sh has made.
  [[ ! -e /var/pulumi-minikube-hostpaths.tar ]] || unwanted+=(--exclude-from /var/pulumi-minikube-hostpaths.list)
  cd /
  members |
    tar --create --sparse "${faithful[@]}" "${own[@]}" "${unwanted[@]}" --verbatim-files-from --files-from - |
    lz4 -q -B5
}

members() {
  local path
  while IFS= read -r path || [[ -n $path ]]; do
    [[ $path/ == /etc/* || ! -e $path && ! -L $path ]] || printf '%s\n' "${path#/}"
  done
  [[ ! -e $addons ]] || echo $addons
  echo var
}

# stage PATH: unpacks the archive. A node that was set aside has its other files in a further one, at that path.
stage() {
  local packed=$staged/root$1
  [[ ! -f /file ]] || exec </file
  rm -rf $staged
  mkdir -m 700 $staged $staged/root
  lz4 -dq | tar --extract --read-full-records "${faithful[@]}" "${own[@]}" --directory $staged/root
  if [[ -f $packed && ! -L $packed ]]; then
    mv "$packed" $staged/packed
    mkdir $staged/outside
    tar --extract --file $staged/packed "${faithful[@]}" "${own[@]}" --directory $staged/outside
  fi
  touch $staged/whole
  echo whole
}

# merge FROM TO: moves what TO lacks. Its folders stay the same ones, since some are mounted elsewhere too.
merge() {
  local entry target
  for entry in "$1"/*; do
    target=$2/${entry##*/}
    if [[ ! -e $target && ! -L $target ]]; then
      mv -T "$entry" "$target"
    elif [[ -d $entry && ! -L $entry && -d $target && ! -L $target ]]; then
      # Elsewhere, tar may have made the folder only to hold another.
      if [[ $target == "$root"/var/* ]]; then chown --reference "$entry" "$target" && chmod --reference "$entry" "$target"; fi
      merge "$entry" "$target"
    fi
  done
}

# adopt: runs with mounts of its own. It writes beneath the node's, so never into a folder of the host.
adopt() {
  local root part
  shopt -s dotglob nullglob
  stat $staged/whole >/dev/null
  root=$(mktemp -d -p /run)
  mount --bind / "$root"
  mount --bind /var "$root/var"
  rm -rf "$root"/var/lib/{containerd,containers,docker}/*
  for part in "$root$staged"/{root,outside}; do
    if [[ -d $part/$addons && $(realpath "$part/$addons") == "$part/$addons" ]]; then
      mkdir -p "$root/$addons"
      merge "$part/$addons" "$root/$addons"
    fi
    rm -rf "${part:?}/etc"
    merge "$part" "$root"
  done
  rm -rf "$root$staged"
}

resume() {
  date --iso-8601=seconds
  wake
  systemctl start kubelet
}

# take_over: has the running node use what was staged. $1 is this script.
take_over() {
  rest
  unshare --mount bash -c "$1" bash adopt
  wake
}

"$@"
