# shellcheck disable=SC2154
# Installs the bundle that is on standard input. It records each step in $store before it takes it, so that the next
# run finishes what a killed one began. $store has:
#   list        a line for each file that is ours: its mode, the actions that follow a change of it, and its path
#   files/      a copy of each of those files, which the control plane mounts
#   originals/  the node's own files that ours have replaced
#   folders     the folders that this script has made
#   due         the actions that have yet to be taken, such as a restart
#   digest      the digest of the bundle, once all of it is in effect
new=$store/new
rm -rf "$new" "$store/digest"
mkdir -p "$new"
chmod 700 "$store"
trap 'rm -rf "$new"' EXIT
tar -xpf - -C "$new"
touch "$store/list" "$store/due" "$store/folders"

# listed LIST PATH: whether the list has a line for the path.
listed() { cut -d' ' -f3- "$1" | grep -xF -- "$2" >/dev/null; }

# due ACTIONS: records actions, separated by commas, for the end of this script.
due() { tr , '\n' <<<"$1" >>"$store/due"; }

# on_host PATH: whether the path leads into a folder that the host has mounted on the node.
mapfile -t host_mounts <"$new/host-mounts"
on_host() {
  local ancestor mount
  ancestor=$(realpath -m "$root$1")
  while [[ -n $ancestor ]]; do
    for mount in "${host_mounts[@]}"; do
      [[ ! $ancestor -ef $root$mount ]] || return 0
    done
    ancestor=${ancestor%/*}
  done
  return 1
}

# put FROM TO: replaces a file in one step, so that a reader sees the old file or the new one.
put() {
  mkdir -p "${2%/*}/"
  rm -f "$2.pulumi-new"
  cp -p "$1" "$2.pulumi-new"
  touch "$2.pulumi-new"
  mv -f "$2.pulumi-new" "$2"
}

# Remove the files that the new bundle lacks, and put back what they had replaced.
while read -r _ follow path; do
  ! listed "$new/list" "$path" || continue
  due "$follow"
  [[ $follow != units || ! -e $root$path ]] || systemctl stop "${path##*/}"
  if on_host "$path"; then
    : # A mount has covered our file since, and what is there now is the host's.
  elif [[ -e $store/originals$path || -L $store/originals$path ]]; then
    rm -f "$root$path"
    cp -a "$store/originals$path" "$root$path"
  elif [[ -e $store/files$path ]]; then
    rm -f "$root$path"
  fi
  rm -f "$store/files$path" "$store/originals$path"
done <"$store/list"

# Remove the folders of ours that are empty now, the innermost first.
sort -ru "$store/folders" | while read -r folder; do
  on_host "$folder" || rmdir "$root$folder" 2>/dev/null || true
done
find "$store/files" "$store/originals" -depth -type d -exec rmdir {} + 2>/dev/null || true

# Install the files of the new bundle.
while read -r mode follow path; do
  if [[ -d $root$path ]]; then
    echo "$path is a folder on the node" >&2
    exit 1
  fi
  if on_host "$path"; then
    echo "$path lies in a folder of the host, which is never written to; mount that folder elsewhere" >&2
    exit 1
  fi
  if ! listed "$store/list" "$path"; then
    if [[ -e $root$path || -L $root$path ]]; then
      mkdir -p "$store/originals${path%/*}"
      cp -a "$root$path" "$store/originals$path"
    fi
    echo "$mode $follow $path" >>"$store/list"
  fi
  # Record each folder on the way to the file that does not exist yet.
  for ((folder_end = ${#path}; folder_end > 0; folder_end--)); do
    [[ ${path:folder_end:1} != / || -e $root${path::folder_end} ]] || echo "${path::folder_end}" >>"$store/folders"
  done
  for copy in "$store/files$path" "$root$path"; do
    same "$mode" "$new/files$path" "$copy" || {
      due "$follow"
      put "$new/files$path" "$copy"
    }
  done
done <"$new/list"

# Update the two files of which only a part is ours: the trust store, and Docker's settings.
runtime=$(<"$new/runtime")
if ! has_authorities "$new"; then
  due runtime
  trusting "$new" >"$new/trusted"
  chmod 644 "$new/trusted"
  put "$new/trusted" "$trusted"
fi
if ! has_mirrors "$new"; then
  due reload
  mirroring "$new" >"$new/settings"
  put "$new/settings" "$docker_settings"
fi
for part in list runtime authorities mirrors; do mv -f "$new/$part" "$store/"; done

# Take the actions that are due.
is_due() { grep -qx "$1" "$store/due"; }
! is_due units || systemctl daemon-reload
while read -r _ follow path; do
  [[ $follow != units ]] || ! is_due units || systemctl restart "${path##*/}"
done <"$store/list"
# Docker keeps its mirrors through a reload when its settings no longer name any, so that case needs a restart.
if is_due runtime || { is_due reload && [[ $runtime == docker && ! -s $store/mirrors ]]; }; then
  systemctl reset-failed "$runtime" 2>/dev/null || true
  systemctl restart "$runtime"
elif is_due reload; then
  systemctl reload "$runtime"
fi
! is_due kubelet || systemctl try-restart kubelet 2>/dev/null || true
for component in apiserver controller-manager scheduler; do
  is_due $component || continue
  # With no dead container left, the kubelet starts another without a pause.
  for id in $(crictl --timeout 1m ps -aq --name "^kube-$component\$"); do
    crictl --timeout 1m rm --force "$id" || ! crictl inspect "$id" &>/dev/null
  done
done
: >"$store/due"
mv -f "$new/digest" "$store/"
sync "$store"
