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
		Doc: "CPUs for each node: a count, `max` for all of the host's, or `no-limit` with a container driver. Under " +
			"Linux with cgroup v2, a container has a limit only when this is given.",
	},
	{
		Flag:          "memory",
		Syntax:        size(unlimitedWords...),
		Drivers:       sizedDrivers,
		MachineChange: NewLimits,
		Field:         "Memory",
		Zero:          "no-limit",
		Chosen:        "by the host's memory",
		Doc: "Memory for each node: megabytes, a size such as `8g`, `max`, or `no-limit` with a container driver. A " +
			"container node still offers pods all of the host's memory; `kubelet.system-reserved` in `extraConfig` " +
			"lowers that.",
	},
	{
		Flag:    "disk-size",
		Syntax:  size(),
		Drivers: vmDrivers,
		Field:   "DiskSize",
		Doc:     "The disk of each virtual machine: megabytes, or a size such as `40g`.",
	},
	{
		Flag:    "extra-disks",
		Syntax:  integer(0, 64),
		Drivers: []string{"hyperkit", "krunkit", "kvm2", "qemu2", "vfkit"},
		Field:   "ExtraDisks",
		Doc:     "How many empty disks each virtual machine gets beside its own.",
	},
	{
		Flag:          "base-image",
		Syntax:        text(imageName),
		Drivers:       ContainerDrivers,
		MachineChange: NewContainer,
		Field:         "KicBaseImage",
		Chosen:        "minikube's own",
		Doc:           "The image that node containers are made from.",
	},
	{
		Flag:    "iso-url",
		Syntax:  listOf(urlWithScheme("https", "http", "file")),
		Drivers: vmDrivers,
		Chosen:  "minikube's own",
		Doc:     "URLs of the boot image for virtual machines, tried in order.",
	},
	{
		Flag:    "rootless",
		Syntax:  boolean,
		Drivers: ContainerDrivers,
		Resend:  true,
		Doc:     "Insist on a Docker engine that runs without root. It is refused with the `podman` driver.",
	},
	{
		Flag:          "gpus",
		Syntax:        text(oneOf("all", "amd", "nvidia", "nvidia.com")),
		Drivers:       []string{"docker"},
		MachineChange: NewContainer,
		Field:         "GPUs",
		Doc: "Give pods the host's GPUs: `all`, `amd`, `nvidia`, or `nvidia.com` for CDI. It needs the `docker` " +
			"runtime. Unsetting it leaves the device plugin's addon enabled.",
	},
	{
		Flag:    "network",
		Syntax:  text(networkName),
		Drivers: []string{"docker", "kvm2", "qemu2", "vfkit"},
		Field:   "Network",
		Chosen:  "one made for the cluster",
		Doc: "The network that nodes join: its name, or a mode such as `socket_vmnet` for QEMU and `vmnet-shared` " +
			"for vfkit.",
	},
	{
		Flag:    "subnet",
		Syntax:  text(subnet),
		Drivers: ContainerDrivers,
		Field:   "Subnet",
		Doc: "The private range of the network made for the cluster, such as `192.168.60.0/24`. A range that is " +
			"taken is an error.",
	},
	{
		Flag:    "static-ip",
		Syntax:  text(staticIP),
		Drivers: []string{"docker"},
		Field:   "StaticIP",
		Doc:     "A fixed private IPv4 address for a cluster of one node.",
	},
	{
		Flag:          "listen-address",
		Syntax:        text(ipAddress),
		Drivers:       ContainerDrivers,
		MachineChange: NewContainer,
		Field:         "ListenAddress",
		Doc:           "The host address on which the nodes' API and SSH ports are published, in place of loopback.",
	},
	{
		Flag:          "ports",
		Syntax:        commaSetOf(publishedPort),
		Drivers:       ContainerDrivers,
		MachineChange: NewContainer,
		Field:         "ExposedPorts",
		Doc: "Node ports to publish on the host, such as `8080:30080`. A fixed host port limits the cluster to one " +
			"node.",
	},
	{
		Name:          "mounts",
		Syntax:        Syntax{Type: MountList, parseWhole: (*Library).parseMounts},
		Drivers:       ContainerDrivers,
		MachineChange: NewContainer,
		Doc: "Folders and files of this machine to share with every node, at most 100. A pod reaches one through a " +
			"`hostPath` volume.",
	},
	{
		Flag:          "mount-string",
		Syntax:        text(mountString),
		MachineChange: NewContainer,
		Field:         "MountString",
		Doc: "A host folder to share with the nodes, as `HOST_FOLDER:NODE_FOLDER`. Both are absolute, and the first " +
			"must exist. The second can't be one that the node needs, such as `/tmp`, `/etc`, `/var` or, in a " +
			"container, `/data`.",
	},
	{
		Flag:       "mount",
		Syntax:     boolean,
		Change:     Operation,
		Deprecated: "It does nothing; `mountString` alone shares a folder.",
		Doc:        "An old switch for `mountString`.",
	},
	{
		Flag:    "mount-9p-version",
		Syntax:  text(oneOf("9p2000", "9p2000.u", "9p2000.L")),
		Change:  Restart,
		Drivers: ninePDrivers,
		Field:   "Mount9PVersion",
		Doc:     "The dialect of 9p that carries the shared folder.",
	},
	{
		Flag:    "mount-uid",
		Syntax:  text(shellWord),
		Change:  Restart,
		Drivers: ninePDrivers,
		Field:   "MountUID",
		Doc:     "The user, by name or number, who owns the shared files in the node.",
	},
	{
		Flag:    "mount-gid",
		Syntax:  text(shellWord),
		Change:  Restart,
		Drivers: ninePDrivers,
		Field:   "MountGID",
		Doc:     "The group, by name or number, that owns the shared files in the node.",
	},
	{
		Flag:    "mount-ip",
		Syntax:  text(ipAddress),
		Change:  Restart,
		Drivers: ninePDrivers,
		Field:   "MountIP",
		Doc:     "The host address at which nodes reach the file server.",
	},
	{
		Flag:    "mount-port",
		Syntax:  integer(0, 65535),
		Change:  Restart,
		Drivers: ninePDrivers,
		Field:   "MountPort",
		Doc:     "The host port of the file server; 0 takes a free one.",
	},
	{
		Flag:    "mount-msize",
		Syntax:  integer(4096, 1<<30),
		Change:  Restart,
		Drivers: ninePDrivers,
		Field:   "MountMSize",
		Doc:     "The largest 9p message, in bytes.",
	},
	{
		Flag:    "mount-options",
		Syntax:  setOf(shellWord),
		Change:  Restart,
		Drivers: ninePDrivers,
		Field:   "MountOptions",
		Doc:     "More options for the node's mount command, such as `cache=fscache`.",
	},
	{
		Flag:    "mount-type",
		Syntax:  text(oneOf("9p")),
		Change:  Restart,
		Drivers: ninePDrivers,
		Field:   "MountType",
		Doc:     "The file system that carries the shared folder. Only `9p` exists.",
	},
	{
		Flag:    "disable-driver-mounts",
		Syntax:  boolean,
		Drivers: []string{"parallels", "virtualbox", "vmware"},
		Field:   "DisableDriverMounts",
		Doc:     "Keep the hypervisor from sharing your home folder with the nodes.",
	},
	{
		Flag:       "vm-driver",
		Syntax:     driverName,
		Deprecated: "Use `driver`, which it stands for.",
		Doc:        "The old name of `driver`.",
	},
}
