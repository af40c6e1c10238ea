# Builds a fake node in the folder $1, and makes that its root. It prints "ready", and exits when its standard input
# is closed.
set -euo pipefail
mount -t tmpfs node "$1"
cd "$1"
mkdir root upper work disk disk/var disk/host
mount -t overlay node -o lowerdir=/,upperdir=upper,workdir=work root
mkdir root/machine
mount --bind disk root/machine
mount --bind disk/var root/var
mount -t tmpfs tmp root/tmp
mount -t tmpfs run root/run
mount --rbind /proc root/proc
mount --rbind /dev root/dev
cd root
pivot_root . mnt
umount --lazy /mnt
cd /
mount --make-rshared /
mkdir -p /var/{cache,lib,log,tmp}

# This process stands in for the kubelet.
sleep infinity &
trap 'kill -KILL $!; wait $! || true' EXIT
# program NAME BODY: installs a bash script as a fake program.
program() {
  rm -f "/usr/local/bin/$1"
  printf '#!/bin/bash\n%s\n' "$2" >"/usr/local/bin/$1"
  chmod 755 "/usr/local/bin/$1"
}
program lz4 'exec cat'
program crictl 'echo "crictl $*" >>/run/calls'
program systemctl 'echo "systemctl $*" >>/run/calls
case $1 in
  show) echo '$!' ;;
  kill) kill -s "$5" '$!' ;;
  is-active) exit 3 ;;
esac'
echo ready
cat >/dev/null
exec 2>/dev/null
