package options

import "slices"

var (
	ContainerDrivers = []string{"docker", "podman"}
	vmDrivers        = []string{"hyperkit", "hyperv", "krunkit", "kvm2", "parallels", "qemu2", "vfkit", "virtualbox", "vmware"}
	sizedDrivers     = append(append([]string{}, ContainerDrivers...), vmDrivers...)
	ninePDrivers     = []string{"hyperkit", "hyperv", "kvm2", "parallels", "qemu2", "ssh", "virtualbox", "vmware"}
)

var clusterRows = []Option{
	{Name: "clusterName", Flag: "profile", Syntax: text(clusterName), InputOnly: true, Chosen: "the resource's name with a suffix",
		Doc: "The name of the minikube profile and of its kubeconfig context. With the `none` driver it is always `minikube`."},
	{Name: "running", Syntax: boolean, Change: Live, Default: "true",
		Doc: "Set to false to stop the cluster and keep its data, and back to true to start it."},
	{Flag: "driver", Syntax: driverName, Field: "Driver", Chosen: "the best one installed",
		Doc: "What the nodes run on: containers, virtual machines or an existing host."},
	{Flag: "container-runtime", Syntax: runtimeName, Field: "KubernetesConfig.ContainerRuntime",
		Chosen: "`containerd`, or `docker` where another input needs it",
		Doc:    "The runtime that runs pods inside each node. These need `docker`: `gpus`, `dockerEnv`, `dockerOpt`, `registryMirror`, a range in `insecureRegistry`, `cni: \"false\"`, `noKubernetes`, a `criSocket` of Docker's, and the `none` and `ssh` drivers. Unsetting it leaves a cluster as it is."},
	{Flag: "nodes", Syntax: integer(1, MaxNodes), Change: Live, InputOnly: true,
		Doc: "How many nodes the cluster has outside node pools, control planes included. With `ha` the default is 3. Nodes are drained before they are removed. A cluster with the `bridge` CNI, the default for one node with the `docker` runtime or in a virtual machine, is replaced to grow."},
	{Flag: "ha", Syntax: boolean, InputOnly: true,
		Doc: "Run three control planes behind one address. On such a cluster, changing `kubernetesVersion`, `extraConfig` or `featureGates` is a replacement."},
	{Flag: "addons", Syntax: nameSet(addonName), Change: Live,
		Doc: "Addons to enable beside minikube's defaults, such as `ingress`. Removing one from the list disables it; addons enabled by hand are left alone."},
	{Name: "addonSettings", Syntax: Syntax{Type: ByAddon, whole: (*Library).parseAddonSettings}, Change: Live,
		Doc: "Each addon's images, registries and own settings, by the addon's name. List the addon in `addons` too."},
	{Name: "loadBalancer", Syntax: boolean, Change: Live, Default: "false",
		Doc: "Give each Service of the type `LoadBalancer` an address on the cluster's network, through the `metallb` addon. Drivers other than docker and podman also need `loadBalancerRange`."},
	{Name: "loadBalancerRange", Syntax: text(addressRange), Change: Live, Chosen: "32 addresses at the top of the cluster's network",
		Doc: "The addresses for such Services, as `FIRST-LAST` or a CIDR range. It turns `loadBalancer` on, unless that is false. With a container driver it must lie in the cluster's network; a new cluster without `subnet` asks for the /24 that holds it."},
	{Name: "files", Syntax: Syntax{Type: FileList, whole: (*Library).parseFiles}, Change: Live, OnNodes: true,
		Doc: "Files for every node, owned by root and put there before Kubernetes starts: at most 100, of 16 MB together. A component whose flag in `extraConfig` names one can read it, and restarts when it changes."},
	{Name: "caCertificates", Syntax: Syntax{Type: List, whole: (*Library).parseCertificates}, Change: Live, OnNodes: true,
		Doc: "Certificate authorities for the nodes and their runtime to trust, each entry one or more in PEM, in at most 1 MB. With the `docker` runtime a change takes a restart."},
	{Name: "registries", Syntax: Syntax{Type: List, parse: registryContainer, ordered: true, distinct: true}, Change: Live, OnNodes: true,
		Doc: "The `name` of each `Registry` that pods can pull from, or that mirrors a remote one. It needs the docker or podman driver."},
	{Name: "fromSnapshot", Syntax: text(anyText), Change: Operation,
		Doc: "The path of a `Snapshot`'s file, or of the folder of a cluster that is set aside, to create the cluster from. It counts only at creation."},
	{Name: "fromSnapshotOptional", Syntax: boolean, Change: Operation,
		Doc: "Create an empty cluster when nothing is at `fromSnapshot`, so that one program serves before and after the first save."},
	{Flag: "no-kubernetes", Syntax: boolean, InputOnly: true,
		Doc: "Make a machine with a container runtime and no Kubernetes. Its `kubeconfig` makes every client fail."},
	{Flag: "keep-context", Syntax: boolean, Change: Live, Field: "KeepContext", Chosen: "select it only when no context is current",
		Doc: "Whether your kubeconfig's current context stays as it is. False selects this cluster; true never does."},
	{Flag: "embed-certs", Syntax: boolean, Change: Live, Field: "EmbedCerts",
		Doc: "Write the certificates themselves into your kubeconfig file, not their paths. The `kubeconfig` output always holds them."},
	{Flag: "namespace", Syntax: text(lowered(matching(dnsLabel, "a namespace name: letters, digits and dashes"))), Change: Live,
		Field: "KubernetesConfig.Namespace",
		Doc:   "The default namespace of the context in your kubeconfig file. The `kubeconfig` output leaves it out, so that a change moves no workload."},
}

var kubernetesRows = []Option{
	{Flag: "kubernetes-version", Syntax: text(kubernetesVersion), Change: Restart, Chosen: "the provider's `kubernetesVersion`, else `stable`",
		Doc: "A release (`1.34.3`), a minor (`1.34`), `stable` or `latest`. Raising it upgrades in place, one minor at a time; lowering it replaces the cluster. `stable` and `latest` count only at creation."},
	{Flag: "cni", Syntax: text(cniName), Field: "KubernetesConfig.CNI", Default: "auto", Zero: "auto",
		Doc: "The pod network: `auto`, `bridge` (one node only), `calico`, `cilium`, `flannel`, `kindnet`, `false` for none, or the path of a manifest."},
	{Flag: "cri-socket", Syntax: text(word), Field: "KubernetesConfig.CRISocket",
		Doc: "Where the kubelet finds the container runtime inside the node, if not in the usual place."},
	{Flag: "extra-config", Syntax: extraConfig, Change: Restart, Field: "KubernetesConfig.ExtraOptions",
		Doc: "Flags for Kubernetes components, each as `COMPONENT.FLAG=VALUE`, such as `kubelet.max-pods=50`. A value can hold no double quote or backslash, and the kubelet's no space. Changing a `kubeadm` entry is a replacement."},
	{Flag: "feature-gates", Syntax: text(featureGates), Change: Restart, Field: "KubernetesConfig.FeatureGates",
		Doc: "Kubernetes feature gates for all components, as `Gate=true,Other=false`."},
	{Flag: "dns-domain", Syntax: text(hostName), Field: "KubernetesConfig.DNSDomain",
		Doc: "The suffix of Service names inside the cluster."},
	{Flag: "service-cluster-ip-range", Syntax: text(serviceRange), Field: "KubernetesConfig.ServiceCIDR",
		Doc: "The range that Services get their addresses from."},
	{Flag: "apiserver-port", Syntax: port, Field: "APIServerPort",
		Doc: "The port of the API server on its node."},
	{Flag: "apiserver-name", Syntax: text(apiServerName), Change: Live, Field: "KubernetesConfig.APIServerName",
		Doc: "A host name for the API server. It goes into the certificate and your kubeconfig file, so it must resolve on this machine."},
	{Flag: "apiserver-names", Syntax: nameSet(hostOrAddress), Change: Live, Field: "KubernetesConfig.APIServerNames",
		Doc: "More host names that the API server's certificate is valid for."},
	{Flag: "apiserver-ips", Syntax: nameSet(ipAddress), Change: Live, Field: "KubernetesConfig.APIServerIPs",
		Doc: "More IP addresses that the API server's certificate is valid for."},
	{Flag: "cert-expiration", Syntax: duration, Change: Live, Field: "CertExpiration",
		Doc: "The lifetime of certificates issued from now on, in minutes or as a duration such as `8760h`."},
	{Flag: "auto-pause-interval", Syntax: duration, Change: Restart, Field: "AutoPauseInterval",
		Doc: "How long the `auto-pause` addon lets the cluster idle before pausing it, in minutes or as a duration."},
	{Flag: "disable-optimizations", Syntax: boolean, Field: "DisableOptimizations",
		Doc: "Keep upstream Kubernetes settings that minikube trims for local use, such as a second CoreDNS replica."},
	{Flag: "disable-metrics", Syntax: boolean, Change: Restart, Field: "DisableMetrics",
		Doc: "Have the kubelet gather usage figures rarely, which saves CPU."},
	{Flag: "disable-coredns-log", Syntax: boolean, Change: Live, Field: "DisableCoreDNSLog",
		Doc: "Stop CoreDNS from logging every query."},
	{Flag: "force-systemd", Syntax: boolean, Resend: true,
		Doc: "Have systemd manage the runtime's cgroups, whatever the host uses."},
	{Flag: "image-repository", Syntax: text(repository), Field: "KubernetesConfig.ImageRepository",
		Doc: "A registry to take Kubernetes' own images from, or `auto` to use the first one that answers."},
	{Flag: "image-mirror-country", Syntax: text(oneOf("cn", "global")),
		Doc: "Take Kubernetes' own images from a regional mirror: `cn` for mainland China."},
	{Flag: "binary-mirror", Syntax: text(location("https", "http", "file")), Change: Live, Field: "BinaryMirror",
		Doc: "A base URL for later downloads of kubeadm, kubelet and kubectl."},
	{Flag: "insecure-registry", Syntax: nameSet(registryAddress), MachineChange: RuntimeSettings, Field: "InsecureRegistry",
		Doc: "Registries that nodes may pull from without TLS, each as `HOST`, `HOST:PORT` or a CIDR range."},
	{Flag: "registry-mirror", Syntax: sequence(registryMirror), MachineChange: RuntimeSettings, Field: "RegistryMirror",
		Doc: "Docker Hub mirrors for the `docker` runtime, tried in order."},
	{Flag: "docker-env", Syntax: dockerEnv, MachineChange: RuntimeSettings, Field: "DockerEnv",
		Doc: "Variables for the Docker daemon inside each node, each as `NAME=VALUE` with no spaces, quotes or signs of the shell."},
	{Flag: "docker-opt", Syntax: dockerOpt, MachineChange: RuntimeSettings, Field: "DockerOpt",
		Doc: "Flags for the Docker daemon inside each node, each as `flag=value` without dashes."},
	{Flag: "network-plugin", Syntax: text(matching(`(?i)cni`, "removed; choose the pod network with cni")), Change: Operation, InputOnly: true,
		Deprecated: "It does nothing; choose the pod network with `cni`.", Doc: "An old way to turn on CNI networking."},
	{Flag: "enable-default-cni", Syntax: boolean,
		Deprecated: "Use `cni: \"bridge\"`, which it stands for.", Doc: "An old way to choose the bridge network."},
}

var operationRows = []Option{
	{Flag: "wait", Syntax: waitComponents, Change: Operation, Chosen: "until the cluster is usable",
		Doc: "What `pulumi up` waits for. Unset, it waits until nodes are Ready, DNS answers and the default service account exists. `all` adds every system pod and the workloads of listed addons. Any other list waits for those parts alone; use one when your program installs the CNI."},
	{Flag: "wait-timeout", Syntax: duration, Change: Operation, Resend: true,
		Doc: "How long each wait may take, in minutes or as a duration such as `90s`. Downloads don't count."},
	{Flag: "force", Syntax: boolean, Change: Operation, Resend: true,
		Doc: "Waive minikube's safety checks, such as minimum sizes and its refusal to run as root."},
	{Flag: "install-addons", Syntax: boolean, Change: Operation, Resend: true,
		Doc: "Whether minikube's default addons, which provide storage, are installed. Those in `addons` always are."},
	{Flag: "cache-images", Syntax: boolean, Change: Operation, Resend: true,
		Doc: "Keep Kubernetes' images on the host and copy them into nodes, when no preload is used."},
	{Flag: "preload", Syntax: boolean, Change: Operation, Resend: true,
		Doc: "Fill new nodes from one cached archive of images, which is much faster than pulling them."},
	{Flag: "preload-source", Syntax: text(oneOf("auto", "gcs", "github")), Change: Operation, Resend: true,
		Doc: "Where the preload archive is downloaded from: `gcs`, `github`, or `auto` for whichever has it."},
	{Flag: "native-ssh", Syntax: boolean, Change: Operation, Resend: true,
		Doc: "Reach nodes with the built-in SSH client. False uses the `ssh` program."},
	{Flag: "auto-update-drivers", Syntax: boolean, Change: Operation, Resend: true,
		Doc: "Let minikube download a newer helper program for a driver that needs one."},
	{Flag: "trace", Syntax: text(oneOf("gcp")), Change: Operation, Resend: true,
		Doc: "Export timings of each start to a tracing service. Only `gcp` exists."},
	{Flag: "vm", Syntax: boolean, Change: Operation,
		Doc: "When no `driver` is named, choose among virtual machine drivers only."},
	{Flag: "delete-on-failure", Syntax: boolean, Change: Operation, InputOnly: true,
		Doc: "If creation fails, let minikube remove what it made and try once more. It never applies to an existing cluster."},
	{Flag: "download-only", Syntax: boolean, InputOnly: true,
		Doc: "Fill minikube's cache for these options and create no cluster; `status` is `downloaded`. It is refused on a resource that has a cluster."},
	{Flag: "dry-run", Syntax: boolean, InputOnly: true,
		Doc: "Have minikube validate these options against this machine and create no cluster; `status` is `validated`. It is refused on a resource that has a cluster."},
	{Flag: "interactive", Syntax: boolean, Change: Operation, InputOnly: true,
		Deprecated: "It does nothing, since nothing ever prompts; remove it.", Doc: "Whether minikube may ask questions."},
	{Flag: "output", Syntax: text(oneOf("text", "json")), Change: Operation, InputOnly: true,
		Deprecated: "It does nothing; use `pulumi up --json` for machine-readable progress.", Doc: "The format of minikube's messages."},
}

var replacementReasons = map[string][]string{
	"a node's identity and certificates hold the name":          {ClusterName},
	"a node's data can't move to another kind of machine":       {Driver, VmDriver, Rootless},
	"images and containers belong to the runtime":               {ContainerRuntime, CriSocket},
	"every node and client is set up for the API's one address": {Ha, ApiserverPort},
	"minikube can't add or remove Kubernetes on a used node":    {NoKubernetes},
	"pods keep their addresses and the old network's rules":     {Cni, EnableDefaultCni},
	"Services, certificates and pods' resolvers hold it":        {DnsDomain, ServiceClusterIpRange},
	"it decides several settings that are written only once":    {DisableOptimizations},
	"further nodes would keep the old cgroup driver":            {ForceSystemd},
	"the nodes' images are named after the registry":            {ImageRepository, ImageMirrorCountry},
	"etcd's members and the certificates hold the addresses":    {Network, Subnet, StaticIp},
	"it decides whether there is a cluster at all":              {DownloadOnly, DryRun},
	"it says which machine the node is":                         {SshIpAddress, SshUser, SshKey, SshPort},
}

func whyReplaced(o *Option) string {
	for reason, names := range replacementReasons {
		if slices.Contains(names, o.Name) {
			return reason
		}
	}
	if o.Change == Replace && (o.MachineChange != 0 || o.Drivers != nil && !o.UsedBy("docker")) {
		return "minikube sets it only when it makes the machine"
	}
	return ""
}
