package options

// The table of options is in this file and the other table_*.go files, one for each group of rows. Option describes a
// row's fields. After changing a row, run `make schema sdks`.

// clusterRows are the options that say which cluster this is, and what it has.
var clusterRows = []Option{
	{
		Name:               "clusterName",
		Flag:               "profile",
		Syntax:             text(clusterName),
		IgnoresEnvironment: true,
		Chosen:             "the resource's name with a suffix",
		Doc: "The name of the cluster's minikube profile, and of its context in your kubeconfig. With the `none` " +
			"driver, the name is always `minikube`.",
	},
	{
		Name:    "running",
		Syntax:  boolean,
		Change:  Live,
		Default: "true",
		Doc: "Whether the cluster runs. Set it to false to stop the cluster and keep its data. Set it back to true " +
			"to start the cluster again.",
	},
	{
		Flag:   "driver",
		Syntax: driverName,
		Field:  "Driver",
		Chosen: "the best driver that is installed",
		Doc: "The minikube driver, which decides whether the nodes are containers, virtual machines or an existing " +
			"host.",
	},
	{
		Flag:   "container-runtime",
		Syntax: runtimeName,
		Field:  "KubernetesConfig.ContainerRuntime",
		Chosen: "`containerd`, or `docker` where another input needs it",
		Doc: "The container runtime that runs the pods on each node. These inputs need the `docker` runtime: `gpus`, " +
			"`dockerEnv`, `dockerOpt`, `registryMirror`, a CIDR range in `insecureRegistry`, `cni: \"false\"`, " +
			"`noKubernetes`, a `criSocket` that belongs to Docker, and the `none` and `ssh` drivers. If you unset " +
			"this input, an existing cluster keeps its runtime.",
	},
	{
		Flag:               "nodes",
		Syntax:             integer(1, MaxNodes),
		Change:             Live,
		IgnoresEnvironment: true,
		Doc: "The number of nodes, including control planes but not the nodes of node pools. With `ha`, the default " +
			"is 3. When you lower the number, each node is drained before it is removed. Adding a node replaces the " +
			"cluster if it has the `bridge` CNI, which a one-node cluster gets by default with the `docker` runtime " +
			"or in a virtual machine.",
	},
	{
		Flag:               "ha",
		Syntax:             boolean,
		IgnoresEnvironment: true,
		Doc: "Run three control planes behind one address, for high availability. Changing `kubernetesVersion`, " +
			"`extraConfig` or `featureGates` replaces such a cluster.",
	},
	{
		Flag:   "addons",
		Syntax: commaSetOf(addonName),
		Change: Live,
		Doc: "The addons to enable in addition to minikube's default ones, such as `ingress`. Removing an addon from " +
			"the list disables it. Addons that you enabled with the minikube CLI are left alone.",
	},
	{
		Name:   "addonSettings",
		Syntax: Syntax{Type: ByAddon, parseWhole: (*Library).parseAddonSettings},
		Change: Live,
		Doc: "Settings for addons, by the addon's name. For each addon you can set its images, their registries, and " +
			"the settings that only that addon has. Also list the addon in `addons`.",
	},
	{
		Name:    "loadBalancer",
		Syntax:  boolean,
		Change:  Live,
		Default: "false",
		Doc: "Give each Service of type `LoadBalancer` an address on the cluster's network. This enables the " +
			"`metallb` addon. With a driver other than docker or podman, also set `loadBalancerRange`.",
	},
	{
		Name:   "loadBalancerRange",
		Syntax: text(addressRange),
		Change: Live,
		Chosen: "32 addresses at the top of the cluster's network",
		Doc: "The addresses to give to Services of type `LoadBalancer`, as `FIRST-LAST` or a CIDR range. Setting it " +
			"turns `loadBalancer` on, unless you set that to false. With a container driver, the range must lie in " +
			"the cluster's network. A new cluster that has no `subnet` asks for the /24 network that holds the range.",
	},
	{
		Name:    "files",
		Syntax:  Syntax{Type: FileList, parseWhole: (*Library).parseFiles},
		Change:  Live,
		OnNodes: true,
		Doc: "Files to put on every node before Kubernetes starts. They are owned by root. You can give at most 100 " +
			"files, with 16 MB in total. If a flag in `extraConfig` names one of the files, that flag's component " +
			"can read the file, and restarts when the file changes.",
	},
	{
		Name:    "caCertificates",
		Syntax:  Syntax{Type: List, parseWhole: (*Library).parseCertificates},
		Change:  Live,
		OnNodes: true,
		Doc: "CA certificates for the nodes and their container runtime to trust. Each entry is PEM text of at most " +
			"1 MB, with one or more certificates. With the `docker` runtime, a change restarts the cluster.",
	},
	{
		Name:    "registries",
		Syntax:  Syntax{Type: List, parse: registriesEntry, ordered: true, distinct: true},
		Change:  Live,
		OnNodes: true,
		Doc: "The registries that the cluster uses, each given by the `name` of a `Registry`. Pods can pull from " +
			"them, and a registry that mirrors a remote one serves the pulls from that remote. This needs the docker " +
			"or podman driver.",
	},
	{
		Name:   "registryLogins",
		Syntax: commaSetOf(loginHost),
		Change: Live,
		Doc: "The registries whose login the nodes get, each as `HOST` or `HOST:PORT`, such as `ghcr.io` or " +
			"`docker.io`. Every pod can then pull from them, with no `imagePullSecrets`. Each `pulumi up` reads the " +
			"logins from this machine's Docker configuration and its credential helpers, so run `docker login` " +
			"first. The logins are never stored in the state or in a snapshot.",
	},
	{
		Name:   "fromSnapshot",
		Syntax: text(anyText),
		Change: Operation,
		Doc: "Create the cluster from saved data. Give the path of a `Snapshot`'s file, or of the folder of a " +
			"cluster that is set aside. It has an effect only when the cluster is created.",
	},
	{
		Name:   "fromSnapshotOptional",
		Syntax: boolean,
		Change: Operation,
		Doc: "Create an empty cluster, and do not fail, when the path in `fromSnapshot` does not exist. The same " +
			"program then works before and after the first snapshot is saved.",
	},
	{
		Name:   "fromSnapshotPassphrase",
		Syntax: Syntax{Type: String, parseWhole: (*Library).parseSnapshotPassphrase},
		Change: Operation,
		Secret: true,
		Doc: "The `passphrase` that the file in `fromSnapshot` was saved with. A file that is not encrypted opens " +
			"with or without it. It is always secret.",
	},
	{
		Flag:               "no-kubernetes",
		Syntax:             boolean,
		IgnoresEnvironment: true,
		Doc: "Create a machine that has a container runtime but no Kubernetes. Any client that uses its `kubeconfig` " +
			"output fails.",
	},
	{
		Flag:   "keep-context",
		Syntax: boolean,
		Change: Live,
		Field:  "KeepContext",
		Chosen: "the cluster becomes the current context only if there is none",
		Doc: "Whether to leave the current context of your kubeconfig unchanged. If false, this cluster becomes the " +
			"current context. If true, it never does.",
	},
	{
		Flag:   "embed-certs",
		Syntax: boolean,
		Change: Live,
		Field:  "EmbedCerts",
		Doc: "Write the certificates' contents into your kubeconfig file, in place of their paths. The `kubeconfig` " +
			"output always has the contents.",
	},
	{
		Flag:   "namespace",
		Syntax: text(namespaceName),
		Change: Live,
		Field:  "KubernetesConfig.Namespace",
		Doc: "The default namespace of the cluster's context in your kubeconfig file. The `kubeconfig` output does " +
			"not include it, so changing it does not move any workload.",
	},
}
