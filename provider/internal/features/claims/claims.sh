# Saves and restores the folders of claims on a running node. The first argument names one of the functions.
#
# A folder of the host may be mounted inside a claim. It can be on the same device as the claim, so --one-file-system
# would enter it. Whatever reads or removes a tree therefore goes through without_mounts.
set -euo pipefail

# This file exists while a guard waits. A command outlives a caller that is killed, and must then change nothing more.
guarded=/run/pulumi-minikube-claims.guarded
# This is the mount point for the views of without_mounts and unpack.
view=/run/pulumi-minikube-claims.root
# These flags make tar keep each file's owner and attributes.
faithful=(--xattrs --xattrs-include '*' --numeric-owner --blocking-factor 2048)

# lock_kubelet: until this script ends, no other one freezes or thaws this node's kubelet.
lock_kubelet() { exec 8>/run/pulumi-minikube-claims.lock && flock 8; }

# lock_folders: until this script ends, no other one changes a claim's folders. The lock is on a folder that all nodes
# share, so it holds across them.
lock_folders() { mkdir -p /var/hostpath-provisioner && exec 9</var/hostpath-provisioner && flock 9; }

# wanted: exits unless the guard still waits, which shows that the caller is alive.
wanted() { [[ -e $guarded ]] || { echo "the operation that asked for this has ended" >&2 && exit 1; }; }

kubelet_id() { systemctl show --property MainPID --value kubelet; }

# without_mounts FOLDER COMMAND…: runs the command in the folder, with nothing mounted inside that.
without_mounts() {
  mkdir -p $view
  # shellcheck disable=SC2016
  unshare --mount bash -ec 'mount --bind "$2" "$1"; cd "$1"; shift 2; exec "$@"' bash $view "$@"
}

# find_mounts FOLDER: sets the array "mounts" to the outermost mount points inside the folder, relative to it.
find_mounts() {
  local table line target outer
  mounts=()
  table=$(findmnt --raw --noheadings --output TARGET | LC_ALL=C sort)
  while IFS= read -r line; do
    printf -v target %b "$line"
    [[ $target == "$1"/* ]] || continue
    for outer in "${mounts[@]}"; do
      [[ $target/ != "$1/$outer"/* ]] || continue 2
    done
    mounts+=("${target#"$1"/}")
  done <<<"$table"
}

# remove PATH: removes a tree, and only unmounts what is mounted in it.
remove() {
  local mounts mount
  [[ -e $1 || -L $1 ]] || return 0
  find_mounts "$1"
  for mount in "${mounts[@]}"; do
    # Otherwise the mounts inside this one would also vanish from its copies.
    mount --make-rprivate "$1/$mount"
    umount --lazy "$1/$mount"
  done
  without_mounts "${1%/*}/" rm -rf -- "${1##*/}"
}

# locate HOST_MOUNT… -- PATH…: prints a line for each path. It is "none", or else has these fields, between tabs: the
# folder's identity, whether it is a mount point, and its real path. For a folder in a host mount, that mount and the
# folder's path within it follow.
locate() {
  local host_mounts=() path is_mount_point
  while [[ $1 != -- ]]; do
    host_mounts+=("$1")
    shift
  done
  for path in "${@:2}"; do
    [[ -d $path ]] || { echo none && continue; }
    path=$(realpath "$path")
    if mountpoint -q "$path"; then is_mount_point=true; else is_mount_point=false; fi
    printf '%s\t%s\t%s\t%s\n' \
      "$(stat -c %d:%i "$path")" $is_mount_point "$path" "$(enclosing "$path" "${host_mounts[@]}")"
  done
}

# enclosing PATH HOST_MOUNT…: prints the host mount that the path lies in, if any, and the path within that mount.
# It compares folders and not their names, since the node has some folders under two names.
enclosing() {
  local ancestor=$1 mount
  while [[ -n $ancestor ]]; do
    for mount in "${@:2}"; do
      if [[ $ancestor -ef $mount ]]; then
        printf '%s\t.%s' "$mount" "${1#"$ancestor"}"
        return
      fi
    done
    ancestor=${ancestor%/*}
  done
}

# guard FOLDER…: waits until its input ends, which it also does when the caller is killed, and then calls tidy.
guard() {
  trap '' HUP PIPE
  touch $guarded
  echo guarding
  cat >/dev/null || true
  tidy "$@"
}

# tidy FOLDER…: thaws the kubelet, and removes the staging folders.
tidy() {
  local folder
  thaw
  lock_folders
  for folder; do remove "$folder"; done
}

# thaw: lets the kubelet run again. A command of the operation that is still under way then changes nothing more.
thaw() {
  lock_kubelet
  rm -f $guarded
  systemctl kill --kill-who main --signal CONT kubelet || true
}

# freeze: keeps the kubelet from starting anything, and lists the containers that run.
# Stopping the kubelet would do too, but every pod would then be unready until its next probe.
freeze() {
  lock_kubelet
  wanted
  systemctl kill --kill-who main --signal STOP kubelet
  crictl --timeout 1m ps --output json
}

# frozen: exits unless the kubelet is still frozen.
frozen() {
  grep -q '^State:.T' "/proc/$(kubelet_id)/status" ||
    { echo "the kubelet has started again, and so may the pods" >&2 && exit 1; }
}

# halt SECONDS:UID…: ends those pods. With their containers gone, the kubelet starts them afresh and with no back-off.
halt() {
  local pod job jobs=()
  for pod; do
    halt_one "${pod%:*}" "io.kubernetes.pod.uid=${pod#*:}" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job"; done
}

# halt_one SECONDS LABEL: ends one pod. It tries several times, since the runtime may still be starting a container
# that the kubelet asked for just before it was frozen.
halt_one() {
  local sandboxes containers
  for _ in 1 2 3 4 5; do
    sandboxes=$(crictl --timeout 1m pods --quiet --label "$2")
    containers=$(crictl --timeout 1m ps --quiet --label "$2")
    [[ -n $sandboxes ]] || return 0
    wanted
    xargs -r -n1 -P0 crictl --timeout 1m stop --timeout "$1" <<<"$containers" >/dev/null || true
    xargs crictl --timeout 1m rmp --force <<<"$sandboxes" >/dev/null || sleep 1
  done
  echo "the pod with $2 does not end" >&2
  return 1
}

# pack FOLDER MEMBER: writes an archive that has the folder under that name.
pack() {
  without_mounts "$1" tar --create --sparse "${faithful[@]}" --transform "s,^\.,$2,S" . | lz4 -q -B5
  frozen
}

# exchange A B: swaps two folders in one step, for which the node has no command.
exchange() {
  local -A renameat2=([x86_64]=316 [aarch64]=276 [ppc64le]=357 [s390x]=347)
  # -100 is AT_FDCWD, and 2 is RENAME_EXCHANGE.
  # shellcheck disable=SC2016
  perl -e 'syscall(0 + shift, -100, $ARGV[0], -100, $ARGV[1], 2) == 0
    or die "swapping $ARGV[1] for its saved copy: $!\n"' "${renameat2[$(uname -m)]}" "$1" "$2"
}

# stage SCRIPT [MEMBER STAGING]…: unpacks each member of the archive on standard input into its staging folder.
# SCRIPT is the text of this script.
stage() {
  local script=$1 i
  shift
  lock_folders
  wanted
  for ((i = 2; i <= $#; i += 2)); do
    remove "${!i}"
    mkdir -m 700 "${!i}" "${!i}/data" "${!i}/trial"
    # A file system that can't do this must fail before any claim has changed.
    exchange "${!i}/trial" "${!i}/data"
  done
  lz4 -dq | unshare --mount bash -c "$script" bash unpack "$@"
  for ((i = 2; i <= $#; i += 2)); do sync --file-system "${!i}"; done
}

# unpack [MEMBER STAGING]…: runs tar in a root where nothing but the staging folders can be written. The caller gives it
# a mount namespace of its own.
unpack() {
  local root=$view members=()
  mkdir -p $root
  mount --bind / $root
  mount -o remount,bind,ro $root
  mount -t tmpfs claims $root/mnt
  while (($#)); do
    members+=("$1")
    mkdir -p "$root/mnt/$1"
    mount --bind "$2/data" "$root/mnt/$1"
    shift 2
  done
  mount -o remount,bind,ro $root/mnt
  exec chroot $root tar --extract --read-full-records --ignore-zeros "${faithful[@]}" --same-permissions \
    --directory /mnt --anchored --no-wildcards -- "${members[@]}"
}

# swap [STAGING FOLDER]…: gives each folder its saved data. After a failure, it swaps back those that it has swapped.
swap() {
  local pairs=("$@") i
  lock_kubelet
  lock_folders
  wanted
  frozen
  for ((i = 0; i < $#; i += 2)); do copy_mounts "${pairs[i + 1]}" "${pairs[i]}/data"; done
  trap '' HUP PIPE
  for ((i = 0; i < $#; i += 2)); do
    swap_one "${pairs[@]:i:2}" && continue
    for ((i -= 2; i >= 0; i -= 2)); do swap_one "${pairs[@]:i:2}"; done
    return 1
  done
}

# copy_mounts FROM TO: mounts in TO what is mounted in FROM. Mounts move with their folder, so the claim has its mounts
# before the swap and after it.
copy_mounts() {
  local mounts mount
  find_mounts "$1"
  for mount in "${mounts[@]}"; do
    make_mount_point "$2" "$mount" "$1/$mount"
    mount --rbind "$1/$mount" "$2/$mount"
  done
}

# make_mount_point FOLDER PATH SOURCE: makes PATH in FOLDER a file or a folder, as SOURCE is. It replaces whatever else
# the saved data has on the way there, such as a link that leads elsewhere.
make_mount_point() {
  local path=$1 rest=$2/
  while [[ -n $rest ]]; do
    path+=/${rest%%/*}
    rest=${rest#*/}
    if [[ -z $rest && ! -d $3 ]]; then
      remove "$path"
      touch "$path"
    elif [[ ! -d $path || -L $path ]]; then
      remove "$path"
      mkdir "$path"
    fi
  done
}

# swap_one STAGING FOLDER: swaps one claim's folder. A second call undoes the first.
swap_one() { exchange "$1/data" "$2" && rebind "$1/data" "$2"; }

# rebind OLD NEW: moves the kubelet's mounts of a local volume from the old folder to the new one, since a mount follows
# a folder and not its name. The kubelet renews the mounts of a subPath by itself.
rebind() {
  local mount
  for mount in /var/lib/kubelet/pods/*/volumes/kubernetes.io~local-volume/*; do
    if [[ $mount -ef $1 ]]; then umount --lazy "$mount" && mount --bind "$2" "$mount"; fi
  done
}

"$@"
