# shellcheck shell=bash disable=SC2154,SC2034 # `lab` sources this file, sets $here and $dir, and reads $recipe
# The host's side of `lab vm`: a QEMU guest with Debian's kernel and no network device.

vm=$dir/vm

build_vm() {
  DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends qemu-system-x86 cpio kmod e2fsprogs faketime
  rm -rf "$vm" && mkdir -p "$vm"
  # Unpacked, not installed: the host's own boot files stay as they are.
  (cd "$vm" && apt-get download -q "$(apt-cache depends linux-image-amd64 | sed -n 's/ *Depends: //p')" && dpkg -x ./*.deb kernel && rm ./*.deb)
  depmod --basedir "$vm/kernel" "$(basename "$vm"/kernel/lib/modules/*)"
}

# A node for HA brings a stand-in for kube-vip's image along, since it can't pull one.
build_ha_node() {
  local image=ghcr.io/kube-vip/kube-vip:v1.0.4
  start_docker
  tar -c -C "$here/vm/kube-vip" . -C /bin busybox | docker_build $image
  docker save --output "$dir/guest/kube-vip.tar" $image
  tar -c -C "$here/vm/ha-node" Dockerfile -C "$dir/guest" kube-vip.tar | docker_build lab/ha-node:1
}

# The guest's disk starts with the layers of the lab's images; loading them there would take minutes.
build_vm_disk() {
  local tree=$vm/tree
  rm -rf "$tree" "$vm/disk"
  mkdir -p "$tree"/{docker,upper,work,tmp}
  cp -ax "$dir"/docker/{image,overlay2} "$tree/docker/"
  start_docker
  docker save lab/node:1 | "$here/in-trixie" "$dir/trixie" podman --root "$tree/docker/podman" --runroot "$tree/tmp/run" --tmpdir "$tree/tmp/pod" \
    --storage-driver overlay --events-backend none load --quiet --signature-policy "$dir/trixie/etc/containers/policy.json"
  # Its database holds the paths, which differ in the guest.
  rm -rf "$tree"/docker/podman/{db.sql,libpod} "$tree"/tmp/*
  mkfs.ext4 -q -O ^has_journal -d "$tree" "$vm/disk" 60G >/dev/null
  rm -rf "$tree"
}

# The first file system: busybox, and the modules that reach the disk and the host's files.
make_initrd() {
  local tree=$1/initrd release
  release=$(basename "$vm"/kernel/lib/modules/*)
  mkdir -p "$tree"/{bin,modules}
  cp /bin/busybox "$tree/bin/"
  install "$here/vm/init.sh" "$tree/init"
  modprobe --dirname "$vm/kernel" --set-version "$release" --show-depends --all virtio_pci virtio_blk virtio_console 9pnet_virtio 9p overlay crc32c_generic ext4 |
    awk '$1 == "insmod" && !seen[$2]++ {print $2}' | while read -r module; do
    cp "$module" "$tree/modules/" && basename "$module" >>"$tree/modules/order"
  done
  printf '%s\n' "$PWD" >"$tree/current-folder"
  printf '%s\n' "$vm/kernel/lib/modules" >"$tree/module-folder"
  printf '%s\n' "$here/vm/guest.sh" >"$tree/guest-script"
  (cd "$tree" && find . | cpio --quiet -o -H newc) >"$1/initrd.cpio"
}

vm() {
  setup all
  once vm
  once trixie
  local recipe
  recipe=$(node_recipe)
  once ha_node
  once vm_disk with-podman
  dismiss_user # the guest can't change a folder that has an access control list
  local accelerator=${LAB_VM_ACCEL:-tcg} cpu=host clock=() status=1
  if [[ $accelerator != kvm ]]; then
    # Without wide vectors and string instructions, which emulate far slower than the plain ones.
    cpu=qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+bmi1,+bmi2,+adx,+rdtscp,+rdrand
    # A slow clock stretches the limits that no setting reaches, and an idle cluster then does less.
    clock=(env NO_FAKE_STAT=1 faketime -m -f "+0 x${LAB_VM_CLOCK_RATE:-0.25}")
  fi
  session=$(mktemp -d "$vm/run.XXXXXX")
  trap 'rm -rf "$session"' EXIT
  make_initrd "$session"
  mkdir "$session/exchange"
  {
    printf 'export %s=%q\n' PATH "$PATH" HOME "$HOME" LAB_DIR "$dir" TEST_TIME_SCALE 2 \
      LAB_AS_USER "${LAB_AS_USER-yes}" LAB_ENGINE "${LAB_ENGINE:-docker}" LAB_SHAPE "${LAB_SHAPE:-}" \
      EXAMPLES "${EXAMPLES:-$HOME/.cache/pulumi-minikube/examples}"
    printf 'cd %q &&' "$PWD" && printf ' %q' "$here/lab" run "$@"
  } >"$session/exchange/command"

  # The guest sees the host's files read-only, and the current folder as its own.
  local share=security_model=passthrough,multidevs=remap
  # Fixed addresses let the emulator reuse its translations, and the TSC spares it a timer device.
  local kernel_options='console=ttyS0 panic=-1 mitigations=off norandmaps init_on_alloc=0 tsc=reliable no_timer_check apparmor=0 audit=0 nowatchdog'
  # Nothing here uses these controllers, and each costs the emulator time.
  kernel_options+=' cgroup_disable=hugetlb,net_cls,net_prio,perf_event,rdma,misc'
  TMPDIR=$session "${clock[@]}" qemu-system-x86_64 -accel "$accelerator" -cpu $cpu -smp "$(nproc)" -m "${LAB_VM_MEMORY:-8G}" \
    -nodefaults -nic none -display none -no-reboot \
    -kernel "$vm"/kernel/boot/vmlinuz-* -initrd "$session/initrd.cpio" \
    -append "$kernel_options" -serial "file:$vm/console.log" \
    -drive "file=$vm/disk,format=raw,snapshot=on,if=virtio,cache=unsafe" \
    -virtfs "local,path=/,mount_tag=host,readonly=on,$share" \
    -virtfs "local,path=${PWD//,/,,},mount_tag=folder,$share" \
    -virtfs "local,path=$session/exchange,mount_tag=exchange,$share" \
    -device virtio-serial -chardev file,id=output,path=/dev/stdout -device virtserialport,chardev=output,nr=1 | cat
  if [[ -s $session/exchange/status ]]; then
    status=$(<"$session/exchange/status")
  else
    echo "lab: the guest ended before the command did; see $vm/console.log" >&2
  fi
  return "$status"
}
