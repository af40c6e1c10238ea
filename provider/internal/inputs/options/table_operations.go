package options

// operationRows are the options that say how an operation runs.
var operationRows = []Option{
	{
		Flag:   "wait",
		Syntax: waitComponents,
		Change: Operation,
		Chosen: "until the cluster is usable",
		Doc: "What `pulumi up` waits for. Unset, it waits until nodes are Ready, DNS answers and the default service " +
			"account exists. `all` adds every system pod and the workloads of listed addons. Any other list waits " +
			"for those parts alone; use one when your program installs the CNI.",
	},
	{
		Flag:   "wait-timeout",
		Syntax: duration,
		Change: Operation,
		Resend: true,
		Doc:    "How long each wait may take, in minutes or as a duration such as `90s`. Downloads don't count.",
	},
	{
		Flag:   "force",
		Syntax: boolean,
		Change: Operation,
		Resend: true,
		Doc:    "Waive minikube's safety checks, such as minimum sizes and its refusal to run as root.",
	},
	{
		Flag:   "install-addons",
		Syntax: boolean,
		Change: Operation,
		Resend: true,
		Doc: "Whether minikube's default addons, which provide storage, are installed. Those in " +
			"`addons` always are.",
	},
	{
		Flag:   "cache-images",
		Syntax: boolean,
		Change: Operation,
		Resend: true,
		Doc:    "Keep Kubernetes' images on the host and copy them into nodes, when no preload is used.",
	},
	{
		Flag:   "preload",
		Syntax: boolean,
		Change: Operation,
		Resend: true,
		Doc:    "Fill new nodes from one cached archive of images, which is much faster than pulling them.",
	},
	{
		Flag:   "preload-source",
		Syntax: text(oneOf("auto", "gcs", "github")),
		Change: Operation,
		Resend: true,
		Doc:    "Where the preload archive is downloaded from: `gcs`, `github`, or `auto` for whichever has it.",
	},
	{
		Flag:   "native-ssh",
		Syntax: boolean,
		Change: Operation,
		Resend: true,
		Doc:    "Reach nodes with the built-in SSH client. False uses the `ssh` program.",
	},
	{
		Flag:   "auto-update-drivers",
		Syntax: boolean,
		Change: Operation,
		Resend: true,
		Doc:    "Let minikube download a newer helper program for a driver that needs one.",
	},
	{
		Flag:   "trace",
		Syntax: text(oneOf("gcp")),
		Change: Operation,
		Resend: true,
		Doc:    "Export timings of each start to a tracing service. Only `gcp` exists.",
	},
	{
		Flag:   "vm",
		Syntax: boolean,
		Change: Operation,
		Doc:    "When no `driver` is named, choose among virtual machine drivers only.",
	},
	{
		Flag:      "delete-on-failure",
		Syntax:    boolean,
		Change:    Operation,
		InputOnly: true,
		Doc: "If creation fails, let minikube remove what it made and try once more. It never applies to an existing " +
			"cluster.",
	},
	{
		Flag:      "download-only",
		Syntax:    boolean,
		InputOnly: true,
		Doc: "Fill minikube's cache for these options and create no cluster; `status` is `downloaded`. It is refused " +
			"on a resource that has a cluster.",
	},
	{
		Flag:      "dry-run",
		Syntax:    boolean,
		InputOnly: true,
		Doc: "Have minikube validate these options against this machine and create no cluster; `status` is " +
			"`validated`. It is refused on a resource that has a cluster.",
	},
	{
		Flag:       "interactive",
		Syntax:     boolean,
		Change:     Operation,
		InputOnly:  true,
		Deprecated: "It does nothing, since nothing ever prompts; remove it.",
		Doc:        "Whether minikube may ask questions.",
	},
	{
		Flag:       "output",
		Syntax:     text(oneOf("text", "json")),
		Change:     Operation,
		InputOnly:  true,
		Deprecated: "It does nothing; use `pulumi up --json` for machine-readable progress.",
		Doc:        "The format of minikube's messages.",
	},
}
