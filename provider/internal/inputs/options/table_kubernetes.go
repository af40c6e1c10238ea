package options

// kubernetesRows are the options that configure Kubernetes and the nodes' container runtime.
var kubernetesRows = []Option{
	{
		Flag:   "kubernetes-version",
		Syntax: text(kubernetesVersion),
		Change: Restart,
		Chosen: "the provider's `kubernetesVersion`, else `stable`",
		Doc: "A release (`1.34.3`), a minor (`1.34`), `stable` or `latest`. Raising it upgrades in place, one minor " +
			"at a time; lowering it replaces the cluster. `stable` and `latest` count only at creation.",
	},
	{
		Flag:    "cni",
		Syntax:  text(cniName),
		Field:   "KubernetesConfig.CNI",
		Default: "auto",
		Zero:    "auto",
		Doc: "The pod network: `auto`, `bridge` (one node only), `calico`, `cilium`, `flannel`, `kindnet`, `false` " +
			"for none, or the path of a manifest.",
	},
	{
		Flag:   "cri-socket",
		Syntax: text(shellWord),
		Field:  "KubernetesConfig.CRISocket",
		Doc:    "Where the kubelet finds the container runtime inside the node, if not in the usual place.",
	},
	{
		Flag:   "extra-config",
		Syntax: extraConfig,
		Change: Restart,
		Field:  "KubernetesConfig.ExtraOptions",
		Doc: "Flags for Kubernetes components, each as `COMPONENT.FLAG=VALUE`, such as `kubelet.max-pods=50`. A " +
			"value can hold no double quote or backslash, and the kubelet's no space. Changing a `kubeadm` entry is " +
			"a replacement.",
	},
	{
		Flag:   "feature-gates",
		Syntax: text(featureGates),
		Change: Restart,
		Field:  "KubernetesConfig.FeatureGates",
		Doc:    "Kubernetes feature gates for all components, as `Gate=true,Other=false`.",
	},
	{
		Flag:   "dns-domain",
		Syntax: text(hostName),
		Field:  "KubernetesConfig.DNSDomain",
		Doc:    "The suffix of Service names inside the cluster.",
	},
	{
		Flag:   "service-cluster-ip-range",
		Syntax: text(serviceRange),
		Field:  "KubernetesConfig.ServiceCIDR",
		Doc:    "The range that Services get their addresses from.",
	},
	{
		Flag:   "apiserver-port",
		Syntax: port,
		Field:  "APIServerPort",
		Doc:    "The port of the API server on its node.",
	},
	{
		Flag:   "apiserver-name",
		Syntax: text(apiServerName),
		Change: Live,
		Field:  "KubernetesConfig.APIServerName",
		Doc: "A host name for the API server. It goes into the certificate and your kubeconfig file, so it must " +
			"resolve on this machine.",
	},
	{
		Flag:   "apiserver-names",
		Syntax: commaSetOf(hostOrAddress),
		Change: Live,
		Field:  "KubernetesConfig.APIServerNames",
		Doc:    "More host names that the API server's certificate is valid for.",
	},
	{
		Flag:   "apiserver-ips",
		Syntax: commaSetOf(ipAddress),
		Change: Live,
		Field:  "KubernetesConfig.APIServerIPs",
		Doc:    "More IP addresses that the API server's certificate is valid for.",
	},
	{
		Flag:   "cert-expiration",
		Syntax: duration,
		Change: Live,
		Field:  "CertExpiration",
		Doc:    "The lifetime of certificates issued from now on, in minutes or as a duration such as `8760h`.",
	},
	{
		Flag:   "auto-pause-interval",
		Syntax: duration,
		Change: Restart,
		Field:  "AutoPauseInterval",
		Doc:    "How long the `auto-pause` addon lets the cluster idle before pausing it, in minutes or as a duration.",
	},
	{
		Flag:   "disable-optimizations",
		Syntax: boolean,
		Field:  "DisableOptimizations",
		Doc: "Keep upstream Kubernetes settings that minikube trims for local use, such as a second " +
			"CoreDNS replica.",
	},
	{
		Flag:   "disable-metrics",
		Syntax: boolean,
		Change: Restart,
		Field:  "DisableMetrics",
		Doc:    "Have the kubelet gather usage figures rarely, which saves CPU.",
	},
	{
		Flag:   "disable-coredns-log",
		Syntax: boolean,
		Change: Live,
		Field:  "DisableCoreDNSLog",
		Doc:    "Stop CoreDNS from logging every query.",
	},
	{
		Flag:   "force-systemd",
		Syntax: boolean,
		Resend: true,
		Doc:    "Have systemd manage the runtime's cgroups, whatever the host uses.",
	},
	{
		Flag:   "image-repository",
		Syntax: text(imageRepository),
		Field:  "KubernetesConfig.ImageRepository",
		Doc:    "A registry to take Kubernetes' own images from, or `auto` to use the first one that answers.",
	},
	{
		Flag:   "image-mirror-country",
		Syntax: text(oneOf("cn", "global")),
		Doc:    "Take Kubernetes' own images from a regional mirror: `cn` for mainland China.",
	},
	{
		Flag:   "binary-mirror",
		Syntax: text(urlWithScheme("https", "http", "file")),
		Change: Live,
		Field:  "BinaryMirror",
		Doc:    "A base URL for later downloads of kubeadm, kubelet and kubectl.",
	},
	{
		Flag:          "insecure-registry",
		Syntax:        commaSetOf(insecureRegistry),
		MachineChange: RuntimeSettings,
		Field:         "InsecureRegistry",
		Doc:           "Registries that nodes may pull from without TLS, each as `HOST`, `HOST:PORT` or a CIDR range.",
	},
	{
		Flag:          "registry-mirror",
		Syntax:        listOf(registryMirror),
		MachineChange: RuntimeSettings,
		Field:         "RegistryMirror",
		Doc:           "Docker Hub mirrors for the `docker` runtime, tried in order.",
	},
	{
		Flag:          "docker-env",
		Syntax:        dockerEnv,
		MachineChange: RuntimeSettings,
		Field:         "DockerEnv",
		Doc: "Variables for the Docker daemon inside each node, each as `NAME=VALUE` with no spaces, quotes or signs " +
			"of the shell.",
	},
	{
		Flag:          "docker-opt",
		Syntax:        dockerOpt,
		MachineChange: RuntimeSettings,
		Field:         "DockerOpt",
		Doc:           "Flags for the Docker daemon inside each node, each as `flag=value` without dashes.",
	},
	{
		Flag:       "network-plugin",
		Syntax:     text(matching(`(?i)cni`, "removed; choose the pod network with cni")),
		Change:     Operation,
		InputOnly:  true,
		Deprecated: "It does nothing; choose the pod network with `cni`.",
		Doc:        "An old way to turn on CNI networking.",
	},
	{
		Flag:       "enable-default-cni",
		Syntax:     boolean,
		Deprecated: "Use `cni: \"bridge\"`, which it stands for.",
		Doc:        "An old way to choose the bridge network.",
	},
}
