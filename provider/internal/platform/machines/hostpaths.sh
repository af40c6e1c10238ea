# Preserves what pods write outside the node's volume. The first argument names the function to run.
# /tmp becomes a folder of the volume, and so survives even a kill. All other paths go through an archive, which is made
# after the pods have stopped, and is extracted and deleted before the kubelet starts any pod again.
set -euo pipefail
archive=/var/pulumi-minikube-hostpaths.tar
list=/var/pulumi-minikube-hostpaths.list
kept_tmp=/var/pulumi-minikube-tmp
installed=/usr/local/lib/pulumi-minikube
# These tar flags preserve extended attributes and owners, and leave out the paths that guard was told to skip.
faithful=(--xattrs --xattrs-include '*' --numeric-owner --anchored --no-wildcards --exclude-from "$installed/skipped")

# without_mounts COMMAND…: runs the command on the node's own /, /tmp and /var, with no folder of the host mounted.
# /mnt is covered only in the command's own mount namespace.
without_mounts() {
  # shellcheck disable=SC2016
  unshare --mount bash -ec 'for mount in / /tmp /var; do mount --bind $mount "/mnt$mount"; done; exec chroot /mnt "$@"' \
    bash "$@"
}

# changes FILE: writes standard input to the file. It returns false if the file already had that content.
changes() {
  local content
  content=$(cat)
  [[ ! -e $1 || $(<"$1") != "$content" ]] && mkdir -p "${1%/*}" && echo "$content" >"$1"
}

# guard SCRIPT PATH…: installs SCRIPT, which is the text of this script, with systemd units that run shut_down and
# put_back whoever stops and starts the node. The given paths are never preserved.
guard() {
  local unit=pulumi-minikube-hostpaths.service stale=
  changes $installed/hostpaths <<<"$1" || true
  shift
  printf '%s\n' "${@#/}" >$installed/skipped
  changes /etc/systemd/system/$unit <<UNIT && stale=yes
[Unit]
After=containerd.service cri-docker.service crio.service docker.service
RequiresMountsFor=/tmp /var
[Service]
RemainAfterExit=yes
ExecStart=/bin/true
ExecStop=/bin/bash $installed/hostpaths shut_down
UNIT
  changes /etc/systemd/system/kubelet.service.d/20-pulumi-minikube.conf <<UNIT && stale=yes
[Unit]
Wants=$unit
After=$unit minikube-automount.service
[Service]
TimeoutStartSec=infinity
ExecStartPre=/bin/bash $installed/hostpaths put_back
UNIT
  # In a new container, systemd may have yet to start. It then reads these units by itself.
  [[ -S /run/systemd/private ]] || return 0
  [[ -z $stale ]] || systemctl daemon-reload
  systemctl start $unit
  ! systemctl is-active --quiet kubelet || keep_tmp
}

# keep_tmp: mounts the volume's folder over /tmp, and carries over the files and mounts in /tmp. If a running pod uses
# the old /tmp, it does nothing, and a later start does the work.
keep_tmp() {
  local old new mount
  [[ ! /tmp -ef $kept_tmp && $'\n'$(mounted --state running | at_risk) != *$'\ntmp'* ]] || return 0
  install -d -m 1777 $kept_tmp
  without_mounts cp -au /tmp/. $kept_tmp/ || true
  old=$(mktemp -d -p /run)
  mount --rbind /tmp "$old" && mount --make-rprivate "$old"

  # The new tree is built aside, and laid over /tmp in one step. A storage provisioner that started in between would
  # never see the claims' folder, and pods would then get folders to which only root can write.
  new=$(mktemp -d -p /run)
  # It gets a peer group of its own. As a peer of /var, it would show the mounts inside it there too.
  mount --bind $kept_tmp "$new" && mount --make-private "$new"
  findmnt --submounts --list --noheadings --output TARGET "$old" | tail -n +2 | while IFS= read -r mount; do
    mount --bind "$mount" "$new${mount#"$old"}"
  done
  mount --rbind "$new" /tmp && mount --make-rshared /tmp
  umount --lazy "$old" "$new" && rmdir "$old" "$new"
}

# at_risk: reads paths from standard input, and prints those that neither the volume nor the host would preserve.
at_risk() {
  local path skipped
  while IFS= read -r path; do
    [[ $path == /* && -e $path ]] || continue
    path=$(realpath "$path")
    [[ ! $path =~ ^/(etc|usr)?$ ]] || continue
    while IFS= read -r skipped; do [[ $path/ != /"$skipped"/* ]] || continue 2; done <$installed/skipped
    case $(findmnt --noheadings --output TARGET --target "$path" | tail -n 1) in
      /) echo "${path#/}" ;;
      /tmp) [[ /tmp -ef $kept_tmp ]] || echo "${path#/}" ;;
      # A snapshot leaves these folders of the volume out.
      /var) [[ ! $path/ =~ ^/var/(cache|log|tmp)/ ]] || echo "${path#/}" ;;
    esac
  done | sort -u
}

# workloads [FLAG…]: prints the IDs of the containers outside kube-system, stopped ones too. The flags go to crictl ps.
workloads() {
  comm -23 <(crictl ps -aq "$@" | sort) <(crictl ps -aq --label io.kubernetes.pod.namespace=kube-system | sort)
}

# mounted [FLAG…]: prints the node's paths that those containers can write to. It asks the runtime, since the API
# server may be down.
mounted() {
  local path kind origin
  workloads "$@" | xargs -r -n1 -P8 crictl inspect -o go-template \
    --template '{{range .status.mounts}}{{if not (index . "readonly")}}{{println .hostPath}}{{end}}{{end}}' |
    while IFS= read -r path; do
      # The kubelet passes a subPath or a local volume through a mount of its own, so look up that mount's source.
      if [[ $path == /var/lib/kubelet/* ]] &&
        read -r kind origin < <(findmnt -no MAJ:MIN,FSROOT --mountpoint "$path"); then
        if [[ $kind == $(mountpoint -d /tmp) ]]; then
          echo "/tmp$origin"
        elif [[ $kind == $(mountpoint -d /) ]]; then
          echo "$origin"
        fi
      else
        echo "$path"
      fi
    done || true
}

# save PATH…: makes the archive, unless it exists, of the given paths and of those that the containers have mounted.
save() {
  [[ ! -e $archive ]] || return 0
  { printf '%s\n' "$@" && mounted; } | at_risk >$list
  [[ -s $list ]] || { rm $list && return; }
  umask 077
  # tar exits with 1 if the system wrote to a file meanwhile, which is acceptable.
  without_mounts tar --create --file $archive.new --sparse "${faithful[@]}" \
    --verbatim-files-from --files-from $list || (($? == 1))
  sync $archive.new
  mv $archive.new $archive
}

# shut_down: stops the workloads and saves their paths. systemd runs it when the node shuts down.
shut_down() {
  local paths
  [[ ! -e $archive ]] || return 0
  mapfile -t paths < <(mounted | at_risk)
  ((${#paths[@]})) || return 0
  # Docker gives a node ten seconds in all.
  workloads | xargs -n1 -P0 crictl stop --timeout 4 || true
  save "${paths[@]/#//}"
}

# put_back: extracts the archive and deletes it. systemd runs it before the kubelet starts.
put_back() {
  keep_tmp
  [[ -e $archive ]] || return 0
  without_mounts tar --extract --file $archive "${faithful[@]}"
  sync --file-system /
  rm -f $archive $list
}

"$@"
