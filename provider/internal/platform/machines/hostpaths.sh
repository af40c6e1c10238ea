# Keeps what pods write outside the node's volume: the first argument names one of the functions.
# /tmp becomes a folder of the volume, and so outlives a kill. The rest goes through an archive.
# The archive is made once the pods have stopped, and is used up before a kubelet starts any again.
set -euo pipefail
archive=/var/pulumi-minikube-hostpaths.tar
list=/var/pulumi-minikube-hostpaths.list
kept_tmp=/var/pulumi-minikube-tmp
installed=/usr/local/lib/pulumi-minikube
faithful=(--xattrs --xattrs-include '*' --numeric-owner --anchored --no-wildcards --exclude-from "$installed/skipped")

# without_mounts COMMAND…: runs it in the node's own /, /tmp and /var, where no folder of the host is mounted.
without_mounts() {
  local root=/run/pulumi-minikube-hostpaths.root
  mkdir -p $root
  # shellcheck disable=SC2016
  unshare --mount bash -ec 'for mount in / /tmp /var; do mount --bind $mount "$1$mount"; done; exec chroot "$@"' bash $root "$@"
}

# changes FILE: writes standard input there, and fails if that was its content already.
changes() {
  local content
  content=$(cat)
  [[ ! -e $1 || $(<"$1") != "$content" ]] && mkdir -p "${1%/*}" && echo "$content" >"$1"
}

# guard SCRIPT PATH…: has the node do both by itself, whoever stops and starts it. The paths are never kept.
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
  # In a new container, systemd may have yet to start. It then reads these by itself.
  [[ -S /run/systemd/private ]] || return 0
  [[ -z $stale ]] || systemctl daemon-reload
  systemctl start $unit
  ! systemctl is-active --quiet kubelet || keep_tmp
}

# keep_tmp: lays that folder over /tmp, with the mounts in it. It waits for a start at which no pod holds the old one.
keep_tmp() {
  local old mount
  [[ ! /tmp -ef $kept_tmp && $'\n'$(mounted --state running | at_risk) != *$'\ntmp'* ]] || return 0
  install -d -m 1777 $kept_tmp
  without_mounts cp -au /tmp/. $kept_tmp/ || true
  old=$(mktemp -d -p /run)
  mount --rbind /tmp "$old" && mount --make-rprivate "$old"
  # As a peer of /var it would show its mounts there too.
  mount --bind $kept_tmp /tmp && mount --make-private /tmp && mount --make-shared /tmp
  findmnt --submounts --list --noheadings --output TARGET "$old" | tail -n +2 | while IFS= read -r mount; do
    mount --bind "$mount" "/tmp${mount#"$old"}"
  done
  umount --lazy "$old" && rmdir "$old"
}

# at_risk: passes those of the paths on standard input that neither the volume nor the host holds.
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

# workloads [FLAG…]: prints the containers outside kube-system, stopped ones too.
workloads() { comm -23 <(crictl ps -aq "$@" | sort) <(crictl ps -aq --label io.kubernetes.pod.namespace=kube-system | sort); }

# mounted [FLAG…]: prints the paths that those can write to. It asks the runtime, since no API server need answer.
mounted() {
  local path kind origin
  workloads "$@" | xargs -r -n1 -P8 crictl inspect -o go-template \
    --template '{{range .status.mounts}}{{if not (index . "readonly")}}{{println .hostPath}}{{end}}{{end}}' |
    while IFS= read -r path; do
      # The kubelet hands a subPath and a local volume on through a mount of its own.
      if [[ $path == /var/lib/kubelet/* ]] && read -r kind origin < <(findmnt -no MAJ:MIN,FSROOT --mountpoint "$path"); then
        if [[ $kind == $(mountpoint -d /tmp) ]]; then echo "/tmp$origin"; elif [[ $kind == $(mountpoint -d /) ]]; then echo "$origin"; fi
      else
        echo "$path"
      fi
    done || true
}

# save PATH…: adds those of the containers.
save() {
  [[ ! -e $archive ]] || return 0
  { printf '%s\n' "$@" && mounted; } | at_risk >$list
  [[ -s $list ]] || { rm $list && return; }
  umask 077
  # 1 is for a file that the system wrote to meanwhile.
  without_mounts tar --create --file $archive.new --sparse "${faithful[@]}" --verbatim-files-from --files-from $list || (($? == 1))
  sync $archive.new
  mv $archive.new $archive
}

shut_down() {
  local paths
  [[ ! -e $archive ]] || return 0
  mapfile -t paths < <(mounted | at_risk)
  ((${#paths[@]})) || return 0
  # Docker gives a node ten seconds in all.
  workloads | xargs -n1 -P0 crictl stop --timeout 4 || true
  save "${paths[@]/#//}"
}

put_back() {
  keep_tmp
  [[ -e $archive ]] || return 0
  without_mounts tar --extract --file $archive "${faithful[@]}"
  sync --file-system /
  rm -f $archive $list
}

"$@"
