package linked

// Parts of the messages that minikube shows the user just before it acts. The worker recognises the step by them.
const (
	WillReset       = "will reset cluster"
	WillRecreate    = "will recreate"
	WillInitAgain   = "initialization failed, will try again"
	CreatingMachine = "Creating "
	// StartingMachine is followed by the machine's name and a closing quote.
	StartingMachine    = `Starting "`
	FallbackImage      = "as a fallback image"
	DownloadsBaseImage = "cannot pull kicbase image"
	AwaitsDownload     = "Another minikube instance is downloading"
	// BehindProxy starts a warning about the host's proxy, which names no fix.
	BehindProxy = "You appear to be using a proxy"
)

// Parts of the lines that minikube logs just before it acts.
const (
	LogDialsSSH           = "Using SSH client type"
	LogAsksRuntime        = "for crictl version"
	LogVolumeReady        = "Successfully prepared a "
	LogRestartsContainerd = "restart containerd"
	LogRuns               = "Run: "
	LogDumpsCommand       = "&exec.Cmd"
	LogUnpacksNext        = "updating cluster "
	LogStartsKubelet      = "systemctl start kubelet"
	LogWritesManifests    = "phase etcd local"
	LogAwaitsAPIServer    = "waiting for apiserver process"
	LogAppliesCNI         = "cni.yaml"
)

// Parts of minikube's error messages.
const (
	AddonNotValid  = "running validations"
	MachineMissing = "machine does not exist"
	DomainMissing  = "Domain not found"
)

// The types of minikube's events.
const (
	EventStep     = "io.k8s.sigs.minikube.step"
	EventDownload = "io.k8s.sigs.minikube.download"
	EventProgress = "io.k8s.sigs.minikube.download.progress"
	EventWarning  = "io.k8s.sigs.minikube.warning"
	EventError    = "io.k8s.sigs.minikube.error"
)

// Names, paths and values that minikube uses and does not export.
const (
	// Unpacker is the program of the container that unpacks the preload, which has no name or label.
	Unpacker = "/usr/bin/tar"
	// SidecarSuffix ends the name of the container that prepares a node's volume.
	SidecarSuffix = "-preload-sidecar"
	// PausedFile is the file that `minikube pause` leaves in the SSH user's home.
	PausedFile = "paused"
	// AutoPausePort is the auto-pause addon's port. A request to it wakes a paused cluster, and resets the idle timer.
	AutoPausePort = "8080"
	// ServerCertificate starts the names of the API server's certificates in a profile.
	ServerCertificate = "apiserver.crt"
	// KubeconfigMark is in each cluster entry that minikube writes to a kubeconfig, in the extension that
	// KubeconfigExtension names.
	KubeconfigMark      = "minikube.sigs.k8s.io"
	KubeconfigExtension = "cluster_info"
	// KubeconfigLock, joined to a kubeconfig's path, names the lock on it.
	KubeconfigLock = "settings.Update"
	// MetadataHost is the server that minikube probes at every start, to learn whether it runs in Google's cloud.
	MetadataHost = "metadata.google.internal"
	// BaseImageName is in the name of each of minikube's own base images.
	BaseImageName = "kicbase"
	// NodeUserHome is the home folder of the user that minikube logs in as on a node.
	NodeUserHome = "/home/docker"
	// NvidiaPlugin and AMDPlugin are the addons that gpus enables, unless the profile lists them.
	NvidiaPlugin = "nvidia-device-plugin"
	AMDPlugin    = "amd-gpu-device-plugin"
	// RegistryFolder holds a folder with a hosts.toml for each insecure registry of containerd.
	RegistryFolder = "/etc/containerd/certs.d"
	// KubeletFlags, KubeletConfig and etcd's folder must all exist on a node for minikube to keep its cluster.
	KubeletFlags  = "/var/lib/kubelet/kubeadm-flags.env"
	KubeletConfig = "/var/lib/kubelet/config.yaml"
	// CPUQuotaFile must exist on Linux for minikube to limit a container's CPUs.
	CPUQuotaFile = "/sys/fs/cgroup/cpu/cpu.cfs_quota_us"
	// FewMetrics is the extraConfig entry that disableMetrics stands for.
	FewMetrics = "kubelet.housekeeping-interval=5m"
	// Provisioner names both an addon and its pod.
	Provisioner = "storage-provisioner"
	// BalancerNamespace holds MetalLB's Deployment, DaemonSet and ConfigMap.
	BalancerNamespace  = "metallb-system"
	BalancerController = "controller"
	BalancerSpeaker    = "speaker"
	BalancerConfig     = "config"
	// UnusedCredential is the placeholder in the Secrets of registry-creds for a registry that is not used.
	UnusedCredential = "changeme"
	// DefaultGCR is the Google registry that those Secrets name by default.
	DefaultGCR = "https://gcr.io"
)

// AutomaticSettings are the extraConfig entries and feature gates that minikube adds by itself, to
// suit the host or another option.
var AutomaticSettings = []string{
	"kubelet.cgroups-per-qos=false",
	`kubelet.enforce-node-allocatable=""`,
	FewMetrics,
	"kubelet.localStorageCapacityIsolation=false",
	"kubelet.resolv-conf=/run/systemd/resolve/resolv.conf",
	"KubeletInUserNamespace=true",
}
