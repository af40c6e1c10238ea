package options

// kubernetesRows are the options that configure Kubernetes and the nodes' container runtime.
var kubernetesRows = []Option{
	{
		Flag:   "kubernetes-version",
		Syntax: text(kubernetesVersion),
		Change: Restart,
		Chosen: "the provider's `kubernetesVersion`, else `stable`",
		Doc: "The version of Kubernetes: a release such as `1.34.3`, a minor version such as `1.34`, `stable` or " +
			"`latest`. Raising it upgrades the cluster in place, by one minor version at a time. Lowering it " +
			"replaces the cluster. `stable` and `latest` choose a release when the cluster is created, and never " +
			"upgrade it.",
	},
	{
		Flag:    "cni",
		Syntax:  text(cniName),
		Field:   "KubernetesConfig.CNI",
		Default: "auto",
		Zero:    "auto",
		Doc: "The network plugin for pods: `auto`, `bridge` (for one node only), `calico`, `cilium`, `flannel`, " +
			"`kindnet`, `false` for none, or the path of a plugin's manifest.",
	},
	{
		Flag:   "cri-socket",
		Syntax: text(shellWord),
		Field:  "KubernetesConfig.CRISocket",
		Doc: "The path of the container runtime's socket on the node. Set it only if the socket is not in its usual " +
			"place.",
	},
	{
		Flag:   "extra-config",
		Syntax: extraConfig,
		Change: Restart,
		Field:  "KubernetesConfig.ExtraOptions",
		Doc: "Flags for Kubernetes components, each as `COMPONENT.FLAG=VALUE`, such as `kubelet.max-pods=50`. " +
			"kube-proxy takes the field names of its configuration file in place of flags, such as " +
			"`kube-proxy.mode=ipvs`. A value can't contain a double quote or a backslash, and a value for the " +
			"kubelet can't contain a space. With docker and podman, most flags of the kubelet, the API " +
			"server, the controller manager and the scheduler are an exception to the restart: they " +
			"restart Kubernetes' own components, and your pods keep running. " +
			"Changing a `kubeadm` entry replaces the cluster.",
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
		Doc:    "The cluster's DNS domain, which ends the full name of each Service.",
	},
	{
		Flag:   "service-cluster-ip-range",
		Syntax: text(serviceRange),
		Field:  "KubernetesConfig.ServiceCIDR",
		Doc:    "The CIDR range from which Services get their cluster IP addresses.",
	},
	{
		Flag:   "apiserver-port",
		Syntax: port,
		Field:  "APIServerPort",
		Doc:    "The port on which the API server listens inside its node.",
	},
	{
		Flag:   "apiserver-name",
		Syntax: text(apiServerName),
		Change: Live,
		Field:  "KubernetesConfig.APIServerName",
		Doc: "A host name for the API server. It is added to the server's certificate, and your kubeconfig file uses " +
			"it, so it must resolve on this machine.",
	},
	{
		Flag:   "apiserver-names",
		Syntax: commaSetOf(hostOrAddress),
		Change: Live,
		Field:  "KubernetesConfig.APIServerNames",
		Doc:    "Additional host names for the API server's certificate.",
	},
	{
		Flag:   "apiserver-ips",
		Syntax: commaSetOf(ipAddress),
		Change: Live,
		Field:  "KubernetesConfig.APIServerIPs",
		Doc:    "Additional IP addresses for the API server's certificate.",
	},
	{
		Flag:   "cert-expiration",
		Syntax: duration,
		Change: Live,
		Field:  "CertExpiration",
		Doc: "How long newly issued certificates are valid, as a number of minutes or a duration such as `8760h`. " +
			"Existing certificates keep their lifetime.",
	},
	{
		Flag:   "auto-pause-interval",
		Syntax: duration,
		Change: Restart,
		Field:  "AutoPauseInterval",
		Doc: "How long the cluster must be idle before the `auto-pause` addon pauses it, as a number of minutes or a " +
			"duration such as `90s`.",
	},
	{
		Flag:   "disable-optimizations",
		Syntax: boolean,
		Field:  "DisableOptimizations",
		Doc: "Turn off minikube's tuning for local use, and keep Kubernetes' own defaults, such as a second CoreDNS " +
			"replica.",
	},
	{
		Flag:   "disable-metrics",
		Syntax: boolean,
		Change: Restart,
		Field:  "DisableMetrics",
		Doc:    "Make the kubelet collect usage metrics less often, which saves CPU.",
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
		Doc:    "Make the container runtime use systemd to manage cgroups, whatever the host uses.",
	},
	{
		Flag:   "image-repository",
		Syntax: text(imageRepository),
		Field:  "KubernetesConfig.ImageRepository",
		Doc: "The registry to pull Kubernetes' own images from. With `auto`, minikube uses the first of its known " +
			"registries that answers.",
	},
	{
		Flag:   "image-mirror-country",
		Syntax: text(oneOf("cn", "global")),
		Doc:    "Pull Kubernetes' own images from a regional mirror. Use `cn` for mainland China.",
	},
	{
		Flag:   "binary-mirror",
		Syntax: text(urlWithScheme("https", "http", "file")),
		Change: Live,
		Field:  "BinaryMirror",
		Doc: "The base URL from which to download kubeadm, kubelet and kubectl. A change affects only later " +
			"downloads.",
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
		Doc:           "Mirrors of Docker Hub for the `docker` runtime, which tries them in order.",
	},
	{
		Flag:          "docker-env",
		Syntax:        dockerEnv,
		MachineChange: RuntimeSettings,
		Field:         "DockerEnv",
		Doc: "Environment variables for the Docker daemon inside each node, each as `NAME=VALUE`. An entry can't " +
			"contain spaces, quotes or characters that are special to a shell.",
	},
	{
		Flag:          "docker-opt",
		Syntax:        dockerOpt,
		MachineChange: RuntimeSettings,
		Field:         "DockerOpt",
		Doc:           "Flags for the Docker daemon inside each node, each as `flag=value` without the leading dashes.",
	},
	{
		Flag:               "network-plugin",
		Syntax:             text(matching(`(?i)cni`, "removed; choose the pod network with cni")),
		Change:             Operation,
		IgnoresEnvironment: true,
		Deprecated:         "It has no effect. Choose the pod network with `cni`.",
		Doc:                "An old way to turn on CNI networking.",
	},
	{
		Flag:       "enable-default-cni",
		Syntax:     boolean,
		Deprecated: "Use `cni: \"bridge\"`, which means the same.",
		Doc:        "An old way to choose the bridge network.",
	},
}
