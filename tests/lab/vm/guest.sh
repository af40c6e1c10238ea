#!/bin/bash
# The guest's init once it has a root: prepares the kernel for Docker, runs the command, powers off.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin

mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t tmpfs run /run
chmod 1777 /tmp
mkdir -p /dev/pts /dev/shm
mount -t devpts pts /dev/pts
mount -t tmpfs shm /dev/shm
ln -s /proc/self/fd /dev/fd
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount --make-rshared /
hostname lab-guest
ip link set lo up
modprobe --all br_netfilter veth nf_conntrack nf_conntrack_netlink nf_tables nft_compat nft_chain_nat
# This kernel is the guest's own, so its settings are ours to change.
sysctl -q fs.inotify.max_user_instances=8192 fs.inotify.max_user_watches=1048576
# Go programs sleep for microseconds at a time, and each wake-up is dear to an emulator.
echo 2000000 >/proc/$$/timerslack_ns

# lab and lab-runc take this file as leave to run several nodes. Only a guest has it.
touch /run/minikube-lab-guest
cp /bin/busybox /run/ # Podman's tests hide the host's programs
output=(/dev/vport*p1)
setsid bash /exchange/command </dev/null &>"${output[0]}"
echo $? >/exchange/status
sync
/run/busybox poweroff -f
