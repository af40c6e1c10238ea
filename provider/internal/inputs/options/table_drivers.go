package options

var (
	kvmOnly        = []string{"kvm2"}
	virtualBoxOnly = []string{"virtualbox"}
	hyperKitOnly   = []string{"hyperkit"}
	hyperVOnly     = []string{"hyperv"}
	qemuOnly       = []string{"qemu2"}
	sshOnly        = []string{"ssh"}

	nicType          = text(oneOf("Am79C970A", "Am79C973", "82540EM", "82543GC", "82545EM", "virtio"))
	powerShellQuoted = text(without("$`\"';", "a PowerShell command"))
	uuid             = lowerCased(matching(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`, "a UUID with dashes"))
)

// driverRows are the options that only one driver uses.
var driverRows = []Option{
	{
		Flag:    "kvm-network",
		Syntax:  text(shellWord),
		Drivers: kvmOnly,
		Field:   "KVMNetwork",
		Doc:     "The libvirt network through which nodes reach the outside.",
	},
	{
		Flag:    "kvm-qemu-uri",
		Syntax:  text(anyText),
		Drivers: kvmOnly,
		Field:   "KVMQemuURI",
		Resend:  true,
		Doc:     "The libvirt daemon to connect to.",
	},
	{
		Flag:    "kvm-gpu",
		Syntax:  boolean,
		Drivers: kvmOnly,
		Field:   "KVMGPU",
		Doc:     "Pass the host's spare NVIDIA GPUs through to the node.",
	},
	{
		Flag:    "kvm-hidden",
		Syntax:  boolean,
		Drivers: kvmOnly,
		Field:   "KVMHidden",
		Doc:     "Keep the guest from seeing that it runs under KVM, as some GPU drivers require.",
	},
	{
		Flag:    "kvm-numa-count",
		Syntax:  integer(1, 8),
		Drivers: kvmOnly,
		Field:   "KVMNUMACount",
		Doc:     "How many NUMA cells each virtual machine appears to have.",
	},
	{
		Flag:    "host-only-cidr",
		Syntax:  text(cidr),
		Drivers: virtualBoxOnly,
		Field:   "HostOnlyCIDR",
		Doc:     "The host's address and prefix on the network that it shares with the nodes.",
	},
	{
		Flag:    "host-only-nic-type",
		Syntax:  nicType,
		Drivers: virtualBoxOnly,
		Field:   "HostOnlyNicType",
		Doc:     "The emulated network card that faces the host.",
	},
	{
		Flag:    "nat-nic-type",
		Syntax:  nicType,
		Drivers: virtualBoxOnly,
		Field:   "NatNicType",
		Doc:     "The emulated network card that faces the outside.",
	},
	{
		Flag:    "dns-proxy",
		Syntax:  boolean,
		Drivers: virtualBoxOnly,
		Field:   "DNSProxy",
		Doc:     "Have VirtualBox relay the nodes' DNS queries to the host's name servers.",
	},
	{
		Flag:    "host-dns-resolver",
		Syntax:  boolean,
		Drivers: virtualBoxOnly,
		Field:   "HostDNSResolver",
		Doc:     "Have the host's own resolver answer the nodes' DNS queries.",
	},
	{
		Flag:    "no-vtx-check",
		Syntax:  boolean,
		Change:  Operation,
		Drivers: virtualBoxOnly,
		Resend:  true,
		Doc:     "Start without first testing that the CPU can run virtual machines.",
	},
	{
		Flag:    "hyperkit-vpnkit-sock",
		Syntax:  text(anyText),
		Drivers: hyperKitOnly,
		Field:   "HyperkitVpnKitSock",
		Doc:     "The path of a VPNKit socket to route traffic through, or `auto` for Docker Desktop's.",
	},
	{
		Flag:    "hyperkit-vsock-ports",
		Syntax:  setOf(between(1, 1<<31-1)),
		Drivers: hyperKitOnly,
		Field:   "HyperkitVSockPorts",
		Doc:     "VSock ports of the guest that get a socket file on the host.",
	},
	{
		Flag:    "uuid",
		Syntax:  text(uuid),
		Drivers: hyperKitOnly,
		Field:   "UUID",
		Doc:     "A fixed identity for the virtual machine, which decides its MAC address.",
	},
	{
		Flag:    "nfs-share",
		Syntax:  setOf(shellWord),
		Drivers: hyperKitOnly,
		Field:   "NFSShare",
		Doc:     "Host folders that the node mounts over NFS.",
	},
	{
		Flag:    "nfs-shares-root",
		Syntax:  text(shellWord),
		Drivers: hyperKitOnly,
		Field:   "NFSSharesRoot",
		Doc:     "The node's folder under which `nfsShare` folders appear.",
	},
	{
		Flag:    "hyperv-virtual-switch",
		Syntax:  powerShellQuoted,
		Drivers: hyperVOnly,
		Field:   "HypervVirtualSwitch",
		Doc:     "The virtual switch that nodes connect to.",
	},
	{
		Flag:    "hyperv-use-external-switch",
		Syntax:  boolean,
		Drivers: hyperVOnly,
		Field:   "HypervUseExternalSwitch",
		Doc:     "When no switch is named, prefer an external one.",
	},
	{
		Flag:    "hyperv-external-adapter",
		Syntax:  powerShellQuoted,
		Drivers: hyperVOnly,
		Field:   "HypervExternalAdapter",
		Doc:     "The host's network adapter for an external switch that has to be made.",
	},
	{
		Flag:    "qemu-firmware-path",
		Syntax:  text(anyText),
		Drivers: qemuOnly,
		Field:   "CustomQemuFirmwarePath",
		Resend:  true,
		Doc:     "The UEFI firmware file, if QEMU's is in an unusual place.",
	},
	{
		Flag:    "socket-vmnet-client-path",
		Syntax:  text(anyText),
		Drivers: qemuOnly,
		Field:   "SocketVMnetClientPath",
		Chosen:  "found on the host",
		Doc:     "Where the `socket_vmnet_client` program is installed.",
	},
	{
		Flag:    "socket-vmnet-path",
		Syntax:  text(anyText),
		Drivers: qemuOnly,
		Field:   "SocketVMnetPath",
		Chosen:  "found on the host",
		Doc:     "Where the `socket_vmnet` service listens.",
	},
	{
		Flag:    "rosetta",
		Syntax:  boolean,
		Drivers: []string{"vfkit"},
		Field:   "Rosetta",
		Doc:     "Let nodes on Apple silicon run amd64 images.",
	},
	{
		Flag:    "ssh-ip-address",
		Syntax:  text(hostOrAddress),
		Drivers: sshOnly,
		Field:   "SSHIPAddress",
		Resend:  true,
		Doc:     "The address of the existing machine that becomes the node.",
	},
	{
		Flag:    "ssh-user",
		Syntax:  text(shellWord),
		Drivers: sshOnly,
		Field:   "SSHUser",
		Doc:     "The account on that machine. It needs sudo without a password.",
	},
	{
		Flag:    "ssh-key",
		Syntax:  text(anyText),
		Drivers: sshOnly,
		Field:   "SSHKey",
		Doc:     "The path of the private key for that account.",
	},
	{
		Flag:    "ssh-port",
		Syntax:  port,
		Drivers: sshOnly,
		Field:   "SSHPort",
		Doc:     "The port of that machine's SSH server.",
	},
}
