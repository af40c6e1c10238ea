package options

// operationRows are the options that say how an operation runs.
var operationRows = []Option{
	{
		Flag:   "wait",
		Syntax: waitComponents,
		Change: Operation,
		Chosen: "wait until the cluster is usable",
		Doc: "What `pulumi up` waits for before it returns. If unset, it waits until the nodes are Ready, DNS " +
			"answers and the default service account exists. With `all`, it also waits for every system pod and for " +
			"the workloads of the listed addons. With any other list, it waits only for the listed parts. Use such a " +
			"list when your program installs the CNI.",
	},
	{
		Flag:   "wait-timeout",
		Syntax: duration,
		Change: Operation,
		Resend: true,
		Doc: "The time limit of each wait, as a number of minutes or a duration such as `90s`. Time spent on " +
			"downloads does not count.",
	},
	{
		Flag:   "force",
		Syntax: boolean,
		Change: Operation,
		Resend: true,
		Doc:    "Skip minikube's safety checks, such as its minimum sizes and its refusal to run as root.",
	},
	{
		Flag:   "install-addons",
		Syntax: boolean,
		Change: Operation,
		Resend: true,
		Doc: "Whether to install minikube's default addons, which provide storage. The addons that you list in " +
			"`addons` are always installed.",
	},
	{
		Flag:   "cache-images",
		Syntax: boolean,
		Change: Operation,
		Resend: true,
		Doc: "Cache Kubernetes' images on this machine, and copy them into the nodes. This applies only when no " +
			"preload is used.",
	},
	{
		Flag:   "preload",
		Syntax: boolean,
		Change: Operation,
		Resend: true,
		Doc: "Give new nodes Kubernetes' images from one cached archive, the preload. That is much faster than " +
			"pulling each image.",
	},
	{
		Flag:   "preload-source",
		Syntax: text(oneOf("auto", "gcs", "github")),
		Change: Operation,
		Resend: true,
		Doc:    "Where to download the preload archive from: `gcs`, `github`, or `auto` for whichever has it.",
	},
	{
		Flag:   "native-ssh",
		Syntax: boolean,
		Change: Operation,
		Resend: true,
		Doc:    "Connect to nodes with minikube's built-in SSH client. If false, minikube runs the `ssh` program.",
	},
	{
		Flag:   "auto-update-drivers",
		Syntax: boolean,
		Change: Operation,
		Resend: true,
		Doc:    "Let minikube download a newer version of a driver's helper program, for drivers that have one.",
	},
	{
		Flag:   "trace",
		Syntax: text(oneOf("gcp")),
		Change: Operation,
		Resend: true,
		Doc:    "Send the timings of each start to a tracing service. The only choice is `gcp`.",
	},
	{
		Flag:   "vm",
		Syntax: boolean,
		Change: Operation,
		Doc:    "When `driver` is not set, let minikube choose only among the virtual machine drivers.",
	},
	{
		Flag:               "delete-on-failure",
		Syntax:             boolean,
		Change:             Operation,
		IgnoresEnvironment: true,
		Doc: "If creating the cluster fails, let minikube delete what it created and try once more. An existing " +
			"cluster is never deleted for this.",
	},
	{
		Flag:               "download-only",
		Syntax:             boolean,
		IgnoresEnvironment: true,
		Doc: "Only download what these inputs need into minikube's cache, and create no cluster. The `status` output " +
			"is then `downloaded`. You can't set this on a resource that already has a cluster.",
	},
	{
		Flag:               "dry-run",
		Syntax:             boolean,
		IgnoresEnvironment: true,
		Doc: "Only have minikube validate these inputs against this machine, and create no cluster. The `status` " +
			"output is then `validated`. You can't set this on a resource that already has a cluster.",
	},
	{
		Flag:               "interactive",
		Syntax:             boolean,
		Change:             Operation,
		IgnoresEnvironment: true,
		Deprecated:         "It has no effect, because the provider never prompts. Remove it.",
		Doc:                "Whether minikube may ask questions.",
	},
	{
		Flag:               "output",
		Syntax:             text(oneOf("text", "json")),
		Change:             Operation,
		IgnoresEnvironment: true,
		Deprecated:         "It has no effect. For machine-readable progress, run `pulumi up --json`.",
		Doc:                "The format of minikube's messages.",
	},
}
