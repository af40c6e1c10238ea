package options

// The table of options is in this file and the other table_*.go files, one for each group of rows. Option describes a
// row's fields. After changing a row, run `make schema sdks`.

// clusterRows are the options that say which cluster this is, and what it has.
var clusterRows = []Option{
	{
		Name:      "clusterName",
		Flag:      "profile",
		Syntax:    text(clusterName),
		InputOnly: true,
		Chosen:    "the resource's name with a suffix",
		Doc: "The name of the minikube profile and of its kubeconfig context. With the `none` driver it is always " +
			"`minikube`.",
	},
	{
		Name:    "running",
		Syntax:  boolean,
		Change:  Live,
		Default: "true",
		Doc:     "Set to false to stop the cluster and keep its data, and back to true to start it.",
	},
	{
		Flag:   "driver",
		Syntax: driverName,
		Field:  "Driver",
		Chosen: "the best one installed",
		Doc:    "What the nodes run on: containers, virtual machines or an existing host.",
	},
	{
		Flag:   "container-runtime",
		Syntax: runtimeName,
		Field:  "KubernetesConfig.ContainerRuntime",
		Chosen: "`containerd`, or `docker` where another input needs it",
		Doc: "The runtime that runs pods inside each node. These need `docker`: `gpus`, `dockerEnv`, `dockerOpt`, " +
			"`registryMirror`, a range in `insecureRegistry`, `cni: \"false\"`, `noKubernetes`, a `criSocket` of " +
			"Docker's, and the `none` and `ssh` drivers. Unsetting it leaves a cluster as it is.",
	},
	{
		Flag:      "nodes",
		Syntax:    integer(1, MaxNodes),
		Change:    Live,
		InputOnly: true,
		Doc: "How many nodes the cluster has outside node pools, control planes included. With `ha` the default is " +
			"3. Nodes are drained before they are removed. A cluster with the `bridge` CNI, the default for one node " +
			"with the `docker` runtime or in a virtual machine, is replaced to grow.",
	},
	{
		Flag:      "ha",
		Syntax:    boolean,
		InputOnly: true,
		Doc: "Run three control planes behind one address. On such a cluster, changing `kubernetesVersion`, " +
			"`extraConfig` or `featureGates` is a replacement.",
	},
	{
		Flag:   "addons",
		Syntax: commaSetOf(addonName),
		Change: Live,
		Doc: "Addons to enable beside minikube's defaults, such as `ingress`. Removing one from the list disables " +
			"it; addons enabled by hand are left alone.",
	},
	{
		Name:   "addonSettings",
		Syntax: Syntax{Type: ByAddon, parseWhole: (*Library).parseAddonSettings},
		Change: Live,
		Doc: "Each addon's images, registries and own settings, by the addon's name. List the addon in " +
			"`addons` too.",
	},
	{
		Name:    "loadBalancer",
		Syntax:  boolean,
		Change:  Live,
		Default: "false",
		Doc: "Give each Service of the type `LoadBalancer` an address on the cluster's network, through the " +
			"`metallb` addon. Drivers other than docker and podman also need `loadBalancerRange`.",
	},
	{
		Name:   "loadBalancerRange",
		Syntax: text(addressRange),
		Change: Live,
		Chosen: "32 addresses at the top of the cluster's network",
		Doc: "The addresses for such Services, as `FIRST-LAST` or a CIDR range. It turns `loadBalancer` on, unless " +
			"that is false. With a container driver it must lie in the cluster's network; a new cluster without " +
			"`subnet` asks for the /24 that holds it.",
	},
	{
		Name:    "files",
		Syntax:  Syntax{Type: FileList, parseWhole: (*Library).parseFiles},
		Change:  Live,
		OnNodes: true,
		Doc: "Files for every node, owned by root and put there before Kubernetes starts: at most 100, of 16 MB " +
			"together. A component whose flag in `extraConfig` names one can read it, and restarts when it changes.",
	},
	{
		Name:    "caCertificates",
		Syntax:  Syntax{Type: List, parseWhole: (*Library).parseCertificates},
		Change:  Live,
		OnNodes: true,
		Doc: "Certificate authorities for the nodes and their runtime to trust, each entry one or more in PEM, in at " +
			"most 1 MB. With the `docker` runtime a change takes a restart.",
	},
	{
		Name:    "registries",
		Syntax:  Syntax{Type: List, parse: registriesEntry, ordered: true, distinct: true},
		Change:  Live,
		OnNodes: true,
		Doc: "The `name` of each `Registry` that pods can pull from, or that mirrors a remote one. It needs the " +
			"docker or podman driver.",
	},
	{
		Name:   "fromSnapshot",
		Syntax: text(anyText),
		Change: Operation,
		Doc: "The path of a `Snapshot`'s file, or of the folder of a cluster that is set aside, to create the " +
			"cluster from. It counts only at creation.",
	},
	{
		Name:   "fromSnapshotOptional",
		Syntax: boolean,
		Change: Operation,
		Doc: "Create an empty cluster when nothing is at `fromSnapshot`, so that one program serves before and after " +
			"the first save.",
	},
	{
		Flag:      "no-kubernetes",
		Syntax:    boolean,
		InputOnly: true,
		Doc: "Make a machine with a container runtime and no Kubernetes. Its `kubeconfig` makes every " +
			"client fail.",
	},
	{
		Flag:   "keep-context",
		Syntax: boolean,
		Change: Live,
		Field:  "KeepContext",
		Chosen: "select it only when no context is current",
		Doc: "Whether your kubeconfig's current context stays as it is. False selects this cluster; " +
			"true never does.",
	},
	{
		Flag:   "embed-certs",
		Syntax: boolean,
		Change: Live,
		Field:  "EmbedCerts",
		Doc: "Write the certificates themselves into your kubeconfig file, not their paths. The `kubeconfig` output " +
			"always holds them.",
	},
	{
		Flag:   "namespace",
		Syntax: text(namespaceName),
		Change: Live,
		Field:  "KubernetesConfig.Namespace",
		Doc: "The default namespace of the context in your kubeconfig file. The `kubeconfig` output leaves it out, " +
			"so that a change moves no workload.",
	},
}
