package options

var machineRows = []Option{
	{Flag: "cpus", Syntax: cpuCount, Drivers: sizedDrivers, MachineChange: NewLimits, Field: "CPUs", Zero: "no-limit",
		Doc: "CPUs for each node: a count, `max` for all of the host's, or `no-limit` with a container driver. Under Linux with cgroup v2, a container has a limit only when this is given."},
	{Flag: "memory", Syntax: size(unlimitedWords...), Drivers: sizedDrivers, MachineChange: NewLimits, Field: "Memory", Zero: "no-limit", Chosen: "by the host's memory",
		Doc: "Memory for each node: megabytes, a size such as `8g`, `max`, or `no-limit` with a container driver. " +
			"A container node still offers pods all of the host's memory; `kubelet.system-reserved` in `extraConfig` lowers that."},
	{Flag: "disk-size", Syntax: size(), Drivers: vmDrivers, Field: "DiskSize",
		Doc: "The disk of each virtual machine: megabytes, or a size such as `40g`."},
	{Flag: "extra-disks", Syntax: integer(0, 64), Drivers: []string{"hyperkit", "krunkit", "kvm2", "qemu2", "vfkit"}, Field: "ExtraDisks",
		Doc: "How many empty disks each virtual machine gets beside its own."},
	{Flag: "base-image", Syntax: text(imageName), Drivers: ContainerDrivers, MachineChange: NewContainer, Field: "KicBaseImage", Chosen: "minikube's own",
		Doc: "The image that node containers are made from."},
	{Flag: "iso-url", Syntax: sequence(location("https", "http", "file")), Drivers: vmDrivers, Chosen: "minikube's own",
		Doc: "URLs of the boot image for virtual machines, tried in order."},
	{Flag: "rootless", Syntax: boolean, Drivers: ContainerDrivers, Resend: true,
		Doc: "Insist on a Docker engine that runs without root. It is refused with the `podman` driver."},
	{Flag: "gpus", Syntax: text(oneOf("all", "amd", "nvidia", "nvidia.com")), Drivers: []string{"docker"}, MachineChange: NewContainer, Field: "GPUs",
		Doc: "Give pods the host's GPUs: `all`, `amd`, `nvidia`, or `nvidia.com` for CDI. It needs the `docker` runtime. Unsetting it leaves the device plugin's addon enabled."},
	{Flag: "network", Syntax: text(matching(`\w[\w.-]*`, "a network name: letters, digits and _.-")),
		Drivers: []string{"docker", "kvm2", "qemu2", "vfkit"}, Field: "Network", Chosen: "one made for the cluster",
		Doc: "The network that nodes join: its name, or a mode such as `socket_vmnet` for QEMU and `vmnet-shared` for vfkit."},
	{Flag: "subnet", Syntax: text(subnet), Drivers: ContainerDrivers, Field: "Subnet",
		Doc: "The private range of the network made for the cluster, such as `192.168.60.0/24`. A range that is taken is an error."},
	{Flag: "static-ip", Syntax: text(staticIP), Drivers: []string{"docker"}, Field: "StaticIP",
		Doc: "A fixed private IPv4 address for a cluster of one node."},
	{Flag: "listen-address", Syntax: text(ipAddress), Drivers: ContainerDrivers, MachineChange: NewContainer, Field: "ListenAddress",
		Doc: "The host address on which the nodes' API and SSH ports are published, in place of loopback."},
	{Flag: "ports", Syntax: nameSet(publishedPort), Drivers: ContainerDrivers, MachineChange: NewContainer, Field: "ExposedPorts",
		Doc: "Node ports to publish on the host, such as `8080:30080`. A fixed host port limits the cluster to one node."},

	{Name: "mounts", Syntax: Syntax{Type: MountList, whole: (*Library).parseMounts}, Drivers: ContainerDrivers, MachineChange: NewContainer,
		Doc: "Folders and files of this machine to share with every node, at most 100. A pod reaches one through a `hostPath` volume."},
	{Flag: "mount-string", Syntax: text(mountString), MachineChange: NewContainer, Field: "MountString",
		Doc: "A host folder to share with the nodes, as `HOST_FOLDER:NODE_FOLDER`. Both are absolute, and the first must exist. The second can't be one that the node needs, such as `/tmp`, `/etc`, `/var` or, in a container, `/data`."},
	{Flag: "mount", Syntax: boolean, Change: Operation,
		Deprecated: "It does nothing; `mountString` alone shares a folder.", Doc: "An old switch for `mountString`."},
	{Flag: "mount-9p-version", Syntax: text(oneOf("9p2000", "9p2000.u", "9p2000.L")), Change: Restart, Drivers: ninePDrivers, Field: "Mount9PVersion",
		Doc: "The dialect of 9p that carries the shared folder."},
	{Flag: "mount-uid", Syntax: text(word), Change: Restart, Drivers: ninePDrivers, Field: "MountUID",
		Doc: "The user, by name or number, who owns the shared files in the node."},
	{Flag: "mount-gid", Syntax: text(word), Change: Restart, Drivers: ninePDrivers, Field: "MountGID",
		Doc: "The group, by name or number, that owns the shared files in the node."},
	{Flag: "mount-ip", Syntax: text(ipAddress), Change: Restart, Drivers: ninePDrivers, Field: "MountIP",
		Doc: "The host address at which nodes reach the file server."},
	{Flag: "mount-port", Syntax: integer(0, 65535), Change: Restart, Drivers: ninePDrivers, Field: "MountPort",
		Doc: "The host port of the file server; 0 takes a free one."},
	{Flag: "mount-msize", Syntax: integer(4096, 1<<30), Change: Restart, Drivers: ninePDrivers, Field: "MountMSize",
		Doc: "The largest 9p message, in bytes."},
	{Flag: "mount-options", Syntax: set(word), Change: Restart, Drivers: ninePDrivers, Field: "MountOptions",
		Doc: "More options for the node's mount command, such as `cache=fscache`."},
	{Flag: "mount-type", Syntax: text(oneOf("9p")), Change: Restart, Drivers: ninePDrivers, Field: "MountType",
		Doc: "The file system that carries the shared folder. Only `9p` exists."},
	{Flag: "disable-driver-mounts", Syntax: boolean, Drivers: []string{"parallels", "virtualbox", "vmware"}, Field: "DisableDriverMounts",
		Doc: "Keep the hypervisor from sharing your home folder with the nodes."},
	{Flag: "vm-driver", Syntax: driverName,
		Deprecated: "Use `driver`, which it stands for.", Doc: "The old name of `driver`."},
}

var (
	kvm        = []string{"kvm2"}
	virtualBox = []string{"virtualbox"}
	hyperKit   = []string{"hyperkit"}
	hyperV     = []string{"hyperv"}
	qemu       = []string{"qemu2"}
	ssh        = []string{"ssh"}

	nicType          = text(oneOf("Am79C970A", "Am79C973", "82540EM", "82543GC", "82545EM", "virtio"))
	powerShellQuoted = text(without("$`\"';", "a PowerShell command"))
)

var driverRows = []Option{
	{Flag: "kvm-network", Syntax: text(word), Drivers: kvm, Field: "KVMNetwork",
		Doc: "The libvirt network through which nodes reach the outside."},
	{Flag: "kvm-qemu-uri", Syntax: text(anyText), Drivers: kvm, Field: "KVMQemuURI", Resend: true,
		Doc: "The libvirt daemon to connect to."},
	{Flag: "kvm-gpu", Syntax: boolean, Drivers: kvm, Field: "KVMGPU",
		Doc: "Pass the host's spare NVIDIA GPUs through to the node."},
	{Flag: "kvm-hidden", Syntax: boolean, Drivers: kvm, Field: "KVMHidden",
		Doc: "Keep the guest from seeing that it runs under KVM, as some GPU drivers require."},
	{Flag: "kvm-numa-count", Syntax: integer(1, 8), Drivers: kvm, Field: "KVMNUMACount",
		Doc: "How many NUMA cells each virtual machine appears to have."},

	{Flag: "host-only-cidr", Syntax: text(cidr), Drivers: virtualBox, Field: "HostOnlyCIDR",
		Doc: "The host's address and prefix on the network that it shares with the nodes."},
	{Flag: "host-only-nic-type", Syntax: nicType, Drivers: virtualBox, Field: "HostOnlyNicType",
		Doc: "The emulated network card that faces the host."},
	{Flag: "nat-nic-type", Syntax: nicType, Drivers: virtualBox, Field: "NatNicType",
		Doc: "The emulated network card that faces the outside."},
	{Flag: "dns-proxy", Syntax: boolean, Drivers: virtualBox, Field: "DNSProxy",
		Doc: "Have VirtualBox relay the nodes' DNS queries to the host's name servers."},
	{Flag: "host-dns-resolver", Syntax: boolean, Drivers: virtualBox, Field: "HostDNSResolver",
		Doc: "Have the host's own resolver answer the nodes' DNS queries."},
	{Flag: "no-vtx-check", Syntax: boolean, Change: Operation, Drivers: virtualBox, Resend: true,
		Doc: "Start without first testing that the CPU can run virtual machines."},

	{Flag: "hyperkit-vpnkit-sock", Syntax: text(anyText), Drivers: hyperKit, Field: "HyperkitVpnKitSock",
		Doc: "The path of a VPNKit socket to route traffic through, or `auto` for Docker Desktop's."},
	{Flag: "hyperkit-vsock-ports", Syntax: set(between(1, 1<<31-1)), Drivers: hyperKit, Field: "HyperkitVSockPorts",
		Doc: "VSock ports of the guest that get a socket file on the host."},
	{Flag: "uuid", Syntax: text(lowered(matching(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`, "a UUID with dashes"))), Drivers: hyperKit, Field: "UUID",
		Doc: "A fixed identity for the virtual machine, which decides its MAC address."},
	{Flag: "nfs-share", Syntax: set(word), Drivers: hyperKit, Field: "NFSShare",
		Doc: "Host folders that the node mounts over NFS."},
	{Flag: "nfs-shares-root", Syntax: text(word), Drivers: hyperKit, Field: "NFSSharesRoot",
		Doc: "The node's folder under which `nfsShare` folders appear."},

	{Flag: "hyperv-virtual-switch", Syntax: powerShellQuoted, Drivers: hyperV, Field: "HypervVirtualSwitch",
		Doc: "The virtual switch that nodes connect to."},
	{Flag: "hyperv-use-external-switch", Syntax: boolean, Drivers: hyperV, Field: "HypervUseExternalSwitch",
		Doc: "When no switch is named, prefer an external one."},
	{Flag: "hyperv-external-adapter", Syntax: powerShellQuoted, Drivers: hyperV, Field: "HypervExternalAdapter",
		Doc: "The host's network adapter for an external switch that has to be made."},

	{Flag: "qemu-firmware-path", Syntax: text(anyText), Drivers: qemu, Field: "CustomQemuFirmwarePath", Resend: true,
		Doc: "The UEFI firmware file, if QEMU's is in an unusual place."},
	{Flag: "socket-vmnet-client-path", Syntax: text(anyText), Drivers: qemu, Field: "SocketVMnetClientPath", Chosen: "found on the host",
		Doc: "Where the `socket_vmnet_client` program is installed."},
	{Flag: "socket-vmnet-path", Syntax: text(anyText), Drivers: qemu, Field: "SocketVMnetPath", Chosen: "found on the host",
		Doc: "Where the `socket_vmnet` service listens."},
	{Flag: "rosetta", Syntax: boolean, Drivers: []string{"vfkit"}, Field: "Rosetta",
		Doc: "Let nodes on Apple silicon run amd64 images."},

	{Flag: "ssh-ip-address", Syntax: text(hostOrAddress), Drivers: ssh, Field: "SSHIPAddress", Resend: true,
		Doc: "The address of the existing machine that becomes the node."},
	{Flag: "ssh-user", Syntax: text(word), Drivers: ssh, Field: "SSHUser",
		Doc: "The account on that machine. It needs sudo without a password."},
	{Flag: "ssh-key", Syntax: text(anyText), Drivers: ssh, Field: "SSHKey",
		Doc: "The path of the private key for that account."},
	{Flag: "ssh-port", Syntax: port, Drivers: ssh, Field: "SSHPort",
		Doc: "The port of that machine's SSH server."},
}
