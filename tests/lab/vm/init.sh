#!/bin/busybox sh
# shellcheck shell=sh
# The guest's first process. Its root is the host's, under a layer on the guest's own disk.
set -e
/bin/busybox --install -s /bin
mkdir -p /dev /disk /host /root
mount -t devtmpfs dev /dev
while read -r module; do insmod "/modules/$module"; done </modules/order

share() { mkdir -p "$2" && mount -t 9p -o "trans=virtio,version=9p2000.L,msize=524288,$3" "$1" "$2"; }
mount -t ext4 /dev/vda /disk
share host /host ro,cache=loose
mount -t overlay -o lowerdir=/host,upperdir=/disk/upper,workdir=/disk/work root /root
mount --bind /disk/tmp /root/tmp
share folder "/root$(cat /current-folder)" cache=loose
share exchange /root/exchange cache=none
mkdir -p /root/guest-docker /root/usr/lib/modules
mount --bind /disk/docker /root/guest-docker
mount --bind "/host$(cat /module-folder)" /root/usr/lib/modules
mount --move /dev /root/dev
exec switch_root /root /bin/bash "$(cat /guest-script)"
