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
# In these folders of /var, a file never changes once its container has ended. Hard links keep them, to be read while new ones run.
settled=(lib/minikube/binaries lib/containerd/io.containerd.{content.v1.content/blobs,snapshotter.v1.overlayfs/snapshots})
links=var/.pulumi-minikube-links
linked=pulumi-minikube-linked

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

drop_links() { rm -rf --one-file-system "/${links:?}"; }

make_links() {
  local folder
  drop_links
  mkdir -m 700 /$links /$links/$linked
  cd /var
  for folder in "${settled[@]}"; do
    [[ ! -d $folder ]] || cp --archive --preserve=xattr --link --one-file-system --parents "$folder" /$links/$linked || { drop_links && return 1; }
  done
}

# pack CUE PATH…: delivers the archive, without those paths. Standard input has the paths that were added outside /var.
# Unless the cue is empty, the links are read in place of their folders, and last. It is said once only they are left.
pack() {
  local cue=$1 path before unwanted=(--no-wildcards) last=()
  shift
  for path; do # hostpaths.sh has /tmp in the volume
    unwanted+=(--exclude "${path#/}" --exclude "var/pulumi-minikube-${path#/}" --exclude "$linked${path#/var}")
  done
  # These are in an archive of their own, which hostpaths.sh has made.
  [[ ! -e /var/pulumi-minikube-hostpaths.tar ]] || unwanted+=(--exclude-from /var/pulumi-minikube-hostpaths.list)
  cd /
  for path in "${settled[@]}"; do
    if [[ -n $cue && -d $links/$linked/$path ]]; then unwanted+=(--exclude "var/$path") last+=("$linked/$path"); fi
  done
  ((${#last[@]} == 0)) || last=(--transform "s,^$linked/,var/,S" --directory "$PWD/$links" "${last[@]}")
  before=$([[ -z $cue ]] || state_of_links)
  {
    members | {
      tar --create --verbose --sparse "${faithful[@]}" "${own[@]}" "${unwanted[@]}" --verbatim-files-from --files-from - "${last[@]}" 2>&1 >&3 || (($? == 1))
    } | follow "$cue" >&2
  } 3>&1 | lz4 -q -B5 | deliver
  [[ -z $cue || $(state_of_links) == "$before" ]] || { echo "a container outside Kubernetes, or a build, wrote to its files meanwhile; stop it first" >&2 && return 1; }
}

# deliver: adds its input to the sink if that can be written, or else prints it.
deliver() {
  local sink=/run/sink
  if [[ -f $sink ]] && true 2>/dev/null >>$sink; then
    cat >>$sink
    sync $sink
  else
    cat
  fi
}

state_of_links() { find $links -type f -printf '%T@ %s\n' | cksum; }

members() {
  local path
  while IFS= read -r path || [[ -n $path ]]; do
    [[ $path/ == /etc/* || ! -e $path && ! -L $path ]] || printf '%s\n' "${path#/}"
  done
  [[ ! -e $addons ]] || echo $addons
  echo var
}

# follow CUE: reads tar's listing and complaints. A file that changed is a failure, unless it is a link: tar takes the loss of its other name for a change.
follow() {
  # shellcheck disable=SC2016
  perl -ne 'BEGIN { ($cue, $linked) = splice @ARGV; $| = 1 }
    if (m,^$linked/,) { print "$cue\n" unless $cued++ } elsif (/^tar: /) { print; $changed ||= /shrank|before we read it/ || !$cued && /as we read it/ }
    END { $? = $changed ? 1 : 0 }' "$1" $linked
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
  rm -rf $staged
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
