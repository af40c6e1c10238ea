package options

import "slices"

var (
	// ContainerDrivers lists the drivers whose nodes are containers.
	ContainerDrivers = []string{"docker", "podman"}
	vmDrivers        = []string{
		"hyperkit", "hyperv", "krunkit", "kvm2", "parallels", "qemu2", "vfkit", "virtualbox", "vmware",
	}
	// sizedDrivers create their own machines, and so can choose their size.
	sizedDrivers = slices.Concat(ContainerDrivers, vmDrivers)
	// ninePDrivers share the folder of mountString over the 9p protocol.
	ninePDrivers = []string{"hyperkit", "hyperv", "kvm2", "parallels", "qemu2", "ssh", "virtualbox", "vmware"}
)

// machineRows are the options for the nodes' machines: their size, their network and their shared folders.
var machineRows = []Option{
	{
		Flag:          "cpus",
		Syntax:        cpuCount,
		Drivers:       sizedDrivers,
		MachineChange: NewLimits,
		Field:         "CPUs",
		Zero:          "no-limit",
		Doc: "The number of CPUs for each node. Give a count, `max` for all of the host's CPUs, or `no-limit` with a " +
			"container driver. On Linux with cgroup v2, a container node has a CPU limit only if you set this input.",
	},
	{
		Flag:          "memory",
		Syntax:        size(unlimitedWords...),
		Drivers:       sizedDrivers,
		MachineChange: NewLimits,
		Field:         "Memory",
		Zero:          "no-limit",
		Chosen:        "a share of the host's memory",
		Doc: "The memory for each node. Give a number of megabytes, a size such as `8g`, `max`, or `no-limit` with a " +
			"container driver. A container node still tells Kubernetes that it has all of the host's memory. To " +
			"offer pods less, set `kubelet.system-reserved` in `extraConfig`.",
	},
	{
		Flag:    "disk-size",
		Syntax:  size(),
		Drivers: vmDrivers,
		Field:   "DiskSize",
		Doc:     "The size of each virtual machine's disk, as a number of megabytes or a size such as `40g`.",
	},
	{
		Flag:    "extra-disks",
		Syntax:  integer(0, 64),
		Drivers: []string{"hyperkit", "krunkit", "kvm2", "qemu2", "vfkit"},
		Field:   "ExtraDisks",
		Doc:     "The number of additional empty disks for each virtual machine.",
	},
	{
		Flag:          "base-image",
		Syntax:        text(imageName),
		Drivers:       ContainerDrivers,
		MachineChange: NewContainer,
		Field:         "KicBaseImage",
		Chosen:        "minikube's own",
		Doc:           "The container image that the nodes are created from.",
	},
	{
		Flag:    "iso-url",
		Syntax:  listOf(urlWithScheme("https", "http", "file")),
		Drivers: vmDrivers,
		Chosen:  "minikube's own",
		Doc:     "URLs of the boot image for virtual machines. minikube tries them in order.",
	},
	{
		Flag:    "rootless",
		Syntax:  boolean,
		Drivers: ContainerDrivers,
		Resend:  true,
		Doc:     "Require a rootless Docker engine. You can't use this with the `podman` driver.",
	},
	{
		Flag:          "gpus",
		Syntax:        text(oneOf("all", "amd", "nvidia", "nvidia.com")),
		Drivers:       []string{"docker"},
		MachineChange: NewContainer,
		Field:         "GPUs",
		Doc: "Let pods use the host's GPUs: `all`, `amd`, `nvidia`, or `nvidia.com` to use the Container Device " +
			"Interface (CDI). This needs the `docker` runtime. If you unset it later, the addon with the device " +
			"plugin stays enabled.",
	},
	{
		Flag:    "network",
		Syntax:  text(networkName),
		Drivers: []string{"docker", "kvm2", "qemu2", "vfkit"},
		Field:   "Network",
		Chosen:  "a network that is created for the cluster",
		Doc: "The network that the nodes join. Give its name, or a network mode such as `socket_vmnet` for QEMU or " +
			"`vmnet-shared` for vfkit.",
	},
	{
		Flag:    "subnet",
		Syntax:  text(subnet),
		Drivers: ContainerDrivers,
		Field:   "Subnet",
		Doc: "The private address range of the network that is created for the cluster, such as `192.168.60.0/24`. " +
			"Creating the cluster fails if the range is already in use.",
	},
	{
		Flag:    "static-ip",
		Syntax:  text(staticIP),
		Drivers: []string{"docker"},
		Field:   "StaticIP",
		Doc:     "A fixed private IPv4 address for the node. The cluster can then have only one node.",
	},
	{
		Flag:          "listen-address",
		Syntax:        text(ipAddress),
		Drivers:       ContainerDrivers,
		MachineChange: NewContainer,
		Field:         "ListenAddress",
		Doc: "The host's address on which to publish the nodes' API server and SSH ports. If unset, they are " +
			"published on the loopback address.",
	},
	{
		Flag:          "ports",
		Syntax:        commaSetOf(publishedPort),
		Drivers:       ContainerDrivers,
		MachineChange: NewContainer,
		Field:         "ExposedPorts",
		Doc: "Ports of the nodes to publish on the host. For example, `8080:30080` publishes the node's port 30080 " +
			"as the host's port 8080. If an entry names a host port, the cluster can have only one node.",
	},
	{
		Name:          "mounts",
		Syntax:        Syntax{Type: MountList, parseWhole: (*Library).parseMounts},
		Drivers:       ContainerDrivers,
		MachineChange: NewContainer,
		Doc: "Folders and files of this machine to share with every node, at most 100. To use one in a pod, give the " +
			"pod a `hostPath` volume with its `nodePath`.",
	},
	{
		Flag:          "mount-string",
		Syntax:        text(mountString),
		MachineChange: NewContainer,
		Field:         "MountString",
		Doc: "One folder of this machine to share with the nodes, as `HOST_FOLDER:NODE_FOLDER`. Both paths must be " +
			"absolute, and `HOST_FOLDER` must exist. `NODE_FOLDER` can't be a folder that the node needs, such as " +
			"`/tmp`, `/etc`, `/var` or, on a container node, `/data`.",
	},
	{
		Flag:       "mount",
		Syntax:     boolean,
		Change:     Operation,
		Deprecated: "It has no effect. Setting `mountString` is enough to share a folder.",
		Doc:        "An old switch that turned `mountString` on.",
	},
	{
		Flag:    "mount-9p-version",
		Syntax:  text(oneOf("9p2000", "9p2000.u", "9p2000.L")),
		Change:  Restart,
		Drivers: ninePDrivers,
		Field:   "Mount9PVersion",
		Doc:     "The version of the 9p protocol with which the folder of `mountString` is shared.",
	},
	{
		Flag:    "mount-uid",
		Syntax:  text(shellWord),
		Change:  Restart,
		Drivers: ninePDrivers,
		Field:   "MountUID",
		Doc:     "The user, by name or number, who owns the files of `mountString` on the node.",
	},
	{
		Flag:    "mount-gid",
		Syntax:  text(shellWord),
		Change:  Restart,
		Drivers: ninePDrivers,
		Field:   "MountGID",
		Doc:     "The group, by name or number, that owns the files of `mountString` on the node.",
	},
	{
		Flag:    "mount-ip",
		Syntax:  text(ipAddress),
		Change:  Restart,
		Drivers: ninePDrivers,
		Field:   "MountIP",
		Doc:     "The host's address at which the nodes reach the file server for `mountString`.",
	},
	{
		Flag:    "mount-port",
		Syntax:  integer(0, 65535),
		Change:  Restart,
		Drivers: ninePDrivers,
		Field:   "MountPort",
		Doc:     "The host's port for the file server for `mountString`. With 0, minikube picks a free port.",
	},
	{
		Flag:    "mount-msize",
		Syntax:  integer(4096, 1<<30),
		Change:  Restart,
		Drivers: ninePDrivers,
		Field:   "MountMSize",
		Doc:     "The largest 9p message for `mountString`, in bytes.",
	},
	{
		Flag:    "mount-options",
		Syntax:  setOf(shellWord),
		Change:  Restart,
		Drivers: ninePDrivers,
		Field:   "MountOptions",
		Doc:     "Additional options for the node's command that mounts `mountString`, such as `cache=fscache`.",
	},
	{
		Flag:    "mount-type",
		Syntax:  text(oneOf("9p")),
		Change:  Restart,
		Drivers: ninePDrivers,
		Field:   "MountType",
		Doc:     "The type of file system with which the folder of `mountString` is shared. The only choice is `9p`.",
	},
	{
		Flag:    "disable-driver-mounts",
		Syntax:  boolean,
		Drivers: []string{"parallels", "virtualbox", "vmware"},
		Field:   "DisableDriverMounts",
		Doc:     "Stop the hypervisor from sharing your home folder with the nodes.",
	},
	{
		Flag:       "vm-driver",
		Syntax:     driverName,
		Deprecated: "Use `driver`, which means the same.",
		Doc:        "The old name of `driver`.",
	},
}
