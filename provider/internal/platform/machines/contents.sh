# Exports a node's files for a snapshot, and unpacks them into a new node. The first argument names the function to run.
set -euo pipefail
staged=/var/pulumi-minikube-staged
# This file lists the runtime's units that rest has stopped.
resting=/run/pulumi-minikube-resting

# These tar flags exclude what belongs to one node or to its system, which includes every key.
own=(--anchored --wildcards)
for path in bin kind lib sbin usr 'home/docker/.ssh' 'root/.kube' 'var/.pulumi-minikube-*' "${staged#/}" \
  var/{cache,lock,log,run,tmp} var/lib/{apt,calico,cni,dbus,dpkg,kubelet,systemd} \
  var/lib/minikube/{certs,'google_*',images,kubeconfig,pulumi} \
  'var/lib/docker/containers/*/'{'*-json.log*','container-cached.log*',local-logs}; do
  own+=(--exclude "$path")
done
# These tar flags preserve extended attributes and owners.
faithful=(--xattrs --xattrs-include '*' --numeric-owner --blocking-factor 2048)
# Of /etc, only the addons' manifests are exported. minikube needs them to disable an addon.
addons=etc/kubernetes/addons

# rest: stops the container runtime, and notes which of its units were active.
rest() {
  local unit
  for unit in {cri-docker,docker}.{socket,service} {containerd,crio}.service; do
    ! systemctl is-active --quiet "$unit" || echo "$unit" >>$resting
  done
  xargs --no-run-if-empty systemctl stop <$resting
}

# wake: starts the units that rest has stopped, and waits until the runtime answers.
wake() {
  if [[ -s $resting ]]; then
    # systemd allows Docker three starts a minute. reset-failed makes it forget the earlier starts.
    xargs systemctl reset-failed <$resting || true
    xargs systemctl start <$resting
  fi
  rm -f $resting
  # A runtime opens its socket some time before it answers.
  timeout 2m bash -c 'until crictl version &>/dev/null; do sleep 0.1; done'
}

# pack PATH…: prints the archive, without those paths. Standard input lists the paths that were added outside /var.
# It runs in a container of its own, which has no folder of the host. tar fails if a file changes meanwhile.
pack() {
  local path unwanted=(--no-wildcards)
  # The second pattern covers paths under /tmp, which hostpaths.sh keeps in /var/pulumi-minikube-tmp.
  for path; do
    unwanted+=(--exclude "${path#/}" --exclude "var/pulumi-minikube-${path#/}")
  done
  # The listed paths are already in the archive that hostpaths.sh has made.
  [[ ! -e /var/pulumi-minikube-hostpaths.tar ]] || unwanted+=(--exclude-from /var/pulumi-minikube-hostpaths.list)
  cd /
  members |
    tar --create --sparse "${faithful[@]}" "${own[@]}" "${unwanted[@]}" --verbatim-files-from --files-from - |
    lz4 -q -B5
}

# members: prints what to export. That is each path on standard input that exists outside /etc, the addons and /var.
members() {
  local path
  while IFS= read -r path || [[ -n $path ]]; do
    [[ $path/ == /etc/* || ! -e $path && ! -L $path ]] || printf '%s\n' "${path#/}"
  done
  [[ ! -e $addons ]] || echo $addons
  echo var
}

# stage PATH: unpacks the archive on standard input into the staging folder. The export of a node that was
# set aside has its files from outside /var in an inner archive at PATH, which is unpacked too.
stage() {
  local packed=$staged/root$1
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

# merge FROM TO: moves the entries of FROM that TO lacks. It never replaces a folder of TO, since some of those are
# mounted elsewhere too.
merge() {
  local entry target
  for entry in "$1"/*; do
    target=$2/${entry##*/}
    if [[ ! -e $target && ! -L $target ]]; then
      mv -T "$entry" "$target"
    elif [[ -d $entry && ! -L $entry && -d $target && ! -L $target ]]; then
      # Outside /var, tar may have made the folder only as a parent, so its owner and mode are not the saved ones.
      if [[ $target == "$root"/var/* ]]; then
        chown --reference "$entry" "$target" && chmod --reference "$entry" "$target"
      fi
      merge "$entry" "$target"
    fi
  done
}

# adopt: moves the staged files into place. It runs in a mount namespace of its own, and writes through bind mounts
# that have no mounts inside them, so it never writes into a folder of the host.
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

# resume: prints the time, and starts the runtime and the kubelet.
resume() {
  date --iso-8601=seconds
  wake
  systemctl start kubelet
}

# take_over SCRIPT: runs adopt while the runtime is stopped. SCRIPT is the text of this script.
take_over() {
  rest
  unshare --mount bash -c "$1" bash adopt
  wake
}

"$@"
