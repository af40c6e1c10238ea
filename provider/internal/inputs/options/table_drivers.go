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
		Doc:     "The libvirt network through which the nodes reach the outside world.",
	},
	{
		Flag:    "kvm-qemu-uri",
		Syntax:  text(anyText),
		Drivers: kvmOnly,
		Field:   "KVMQemuURI",
		Resend:  true,
		Doc:     "The URI of the libvirt daemon to connect to.",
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
		Doc:     "Hide from the virtual machine that it runs under KVM. Some GPU drivers require this.",
	},
	{
		Flag:    "kvm-numa-count",
		Syntax:  integer(1, 8),
		Drivers: kvmOnly,
		Field:   "KVMNUMACount",
		Doc:     "The number of NUMA cells to simulate in each virtual machine.",
	},
	{
		Flag:    "host-only-cidr",
		Syntax:  text(cidr),
		Drivers: virtualBoxOnly,
		Field:   "HostOnlyCIDR",
		Doc: "The host's address and prefix length, in CIDR form, on the host-only network that it shares with the " +
			"nodes.",
	},
	{
		Flag:    "host-only-nic-type",
		Syntax:  nicType,
		Drivers: virtualBoxOnly,
		Field:   "HostOnlyNicType",
		Doc:     "The type of network card to emulate for the host-only network, which connects the nodes to the host.",
	},
	{
		Flag:    "nat-nic-type",
		Syntax:  nicType,
		Drivers: virtualBoxOnly,
		Field:   "NatNicType",
		Doc: "The type of network card to emulate for the NAT network, which connects the nodes to the " +
			"outside world.",
	},
	{
		Flag:    "dns-proxy",
		Syntax:  boolean,
		Drivers: virtualBoxOnly,
		Field:   "DNSProxy",
		Doc:     "Make VirtualBox forward the nodes' DNS queries to the host's name servers.",
	},
	{
		Flag:    "host-dns-resolver",
		Syntax:  boolean,
		Drivers: virtualBoxOnly,
		Field:   "HostDNSResolver",
		Doc:     "Answer the nodes' DNS queries with the host's own resolver.",
	},
	{
		Flag:    "no-vtx-check",
		Syntax:  boolean,
		Change:  Operation,
		Drivers: virtualBoxOnly,
		Resend:  true,
		Doc:     "Skip the check that the CPU supports hardware virtualization.",
	},
	{
		Flag:    "hyperkit-vpnkit-sock",
		Syntax:  text(anyText),
		Drivers: hyperKitOnly,
		Field:   "HyperkitVpnKitSock",
		Doc: "The path of a VPNKit socket to route the node's traffic through, or `auto` to use Docker Desktop's " +
			"socket.",
	},
	{
		Flag:    "hyperkit-vsock-ports",
		Syntax:  setOf(between(1, 1<<31-1)),
		Drivers: hyperKitOnly,
		Field:   "HyperkitVSockPorts",
		Doc:     "The virtual machine's VSock ports to expose as socket files on the host.",
	},
	{
		Flag:    "uuid",
		Syntax:  text(uuid),
		Drivers: hyperKitOnly,
		Field:   "UUID",
		Doc:     "A fixed UUID for the virtual machine. Its MAC address is derived from it.",
	},
	{
		Flag:    "nfs-share",
		Syntax:  setOf(shellWord),
		Drivers: hyperKitOnly,
		Field:   "NFSShare",
		Doc:     "Folders of this machine for the node to mount over NFS.",
	},
	{
		Flag:    "nfs-shares-root",
		Syntax:  text(shellWord),
		Drivers: hyperKitOnly,
		Field:   "NFSSharesRoot",
		Doc:     "The folder on the node under which the `nfsShare` folders are mounted.",
	},
	{
		Flag:    "hyperv-virtual-switch",
		Syntax:  powerShellQuoted,
		Drivers: hyperVOnly,
		Field:   "HypervVirtualSwitch",
		Doc:     "The name of the Hyper-V virtual switch that the nodes connect to.",
	},
	{
		Flag:    "hyperv-use-external-switch",
		Syntax:  boolean,
		Drivers: hyperVOnly,
		Field:   "HypervUseExternalSwitch",
		Doc:     "Prefer an external virtual switch when `hypervVirtualSwitch` is not set.",
	},
	{
		Flag:    "hyperv-external-adapter",
		Syntax:  powerShellQuoted,
		Drivers: hyperVOnly,
		Field:   "HypervExternalAdapter",
		Doc:     "The host's network adapter to use if minikube has to create an external virtual switch.",
	},
	{
		Flag:    "qemu-firmware-path",
		Syntax:  text(anyText),
		Drivers: qemuOnly,
		Field:   "CustomQemuFirmwarePath",
		Resend:  true,
		Doc:     "The path of QEMU's UEFI firmware file. Set it only if the file is not in its usual place.",
	},
	{
		Flag:    "socket-vmnet-client-path",
		Syntax:  text(anyText),
		Drivers: qemuOnly,
		Field:   "SocketVMnetClientPath",
		Chosen:  "found on the host",
		Doc:     "The path of the `socket_vmnet_client` program.",
	},
	{
		Flag:    "socket-vmnet-path",
		Syntax:  text(anyText),
		Drivers: qemuOnly,
		Field:   "SocketVMnetPath",
		Chosen:  "found on the host",
		Doc:     "The path of the socket on which the `socket_vmnet` service listens.",
	},
	{
		Flag:    "rosetta",
		Syntax:  boolean,
		Drivers: []string{"vfkit"},
		Field:   "Rosetta",
		Doc:     "Use Rosetta so that nodes on Apple silicon can run amd64 images.",
	},
	{
		Flag:    "ssh-ip-address",
		Syntax:  text(hostOrAddress),
		Drivers: sshOnly,
		Field:   "SSHIPAddress",
		Resend:  true,
		Doc:     "The address of the existing machine that the `ssh` driver turns into the node.",
	},
	{
		Flag:    "ssh-user",
		Syntax:  text(shellWord),
		Drivers: sshOnly,
		Field:   "SSHUser",
		Doc: "The user to log in as on the machine at `sshIpAddress`. The user must be able to run `sudo` without a " +
			"password.",
	},
	{
		Flag:    "ssh-key",
		Syntax:  text(anyText),
		Drivers: sshOnly,
		Field:   "SSHKey",
		Doc:     "The path of the private SSH key for `sshUser`.",
	},
	{
		Flag:    "ssh-port",
		Syntax:  port,
		Drivers: sshOnly,
		Field:   "SSHPort",
		Doc:     "The port of the SSH server on the machine at `sshIpAddress`.",
	},
}
