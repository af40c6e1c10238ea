package options

// Settings lists every addon's own settings. No two have the same name.
var Settings = []Setting{
	{
		Addon: AutoPauseAddon,
		Name:  "interval",
		parse: duration.parse,
		Doc:   "How long the cluster must be idle before it is paused. This is another way to set `autoPauseInterval`.",
	},
	{
		Addon: "ingress",
		Name:  "customCert",
		parse: lowerCased(matching(dnsLabel+`/[a-z0-9][a-z0-9.-]*`, "NAMESPACE/SECRET")),
		Doc:   "The TLS Secret to use for Ingress hosts that name no Secret of their own, as `NAMESPACE/SECRET`.",
	},
	{
		Addon: BalancerAddon,
		Name:  "startIp",
		parse: ipAddress,
		Doc:   "The first address to give to Services. With `endIp`, this is another way to set `loadBalancerRange`.",
	},
	{
		Addon: BalancerAddon,
		Name:  "endIp",
		parse: ipAddress,
		Doc:   "The last address to give to Services. Set it together with `startIp`.",
	},
	{
		Addon: "registry-aliases",
		Name:  "aliases",
		List:  true,
		parse: hostNames,
		Doc: "Host names that resolve to the registry of the `registry` addon. If you remove a name, it stays on " +
			"each node until that node restarts.",
	},
	{
		Addon:  CredentialsAddon,
		Name:   "awsAccessKeyId",
		Secret: true,
		parse:  anyText,
		Doc:    "The ID of an AWS access key for Amazon ECR.",
	},
	{
		Addon:  CredentialsAddon,
		Name:   "awsSecretAccessKey",
		Secret: true,
		parse:  anyText,
		Doc:    "The secret of the AWS access key.",
	},
	{
		Addon:  CredentialsAddon,
		Name:   "awsSessionToken",
		Secret: true,
		parse:  anyText,
		Doc:    "The session token, if the AWS access key is a temporary one.",
	},
	{
		Addon: CredentialsAddon,
		Name:  "awsRegion",
		parse: lowerCased(anyText),
		Doc:   "The AWS region of the ECR registries.",
	},
	{
		Addon: CredentialsAddon,
		Name:  "awsAccount",
		parse: accountIDs,
		Doc:   "The IDs of the AWS accounts that own the ECR registries, separated by commas.",
	},
	{
		Addon: CredentialsAddon,
		Name:  "awsRole",
		parse: anyText,
		Doc:   "The ARN of an AWS role to assume.",
	},
	{
		Addon:  CredentialsAddon,
		Name:   "gcrCredentials",
		Secret: true,
		parse:  jsonObject,
		Doc:    "The content of a Google credentials file, which is JSON.",
	},
	{
		Addon: CredentialsAddon,
		Name:  "gcrUrl",
		parse: urlWithScheme("https"),
		Doc:   "The URL of the Google registry. Set it only if you don't use the global one.",
	},
	{
		Addon: CredentialsAddon,
		Name:  "dockerServer",
		parse: anyText,
		Doc:   "The address of a private registry that takes a user name and a password.",
	},
	{
		Addon: CredentialsAddon,
		Name:  "dockerUser",
		parse: anyText,
		Doc:   "The user name for `dockerServer`.",
	},
	{
		Addon:  CredentialsAddon,
		Name:   "dockerPassword",
		Secret: true,
		parse:  anyText,
		Doc:    "The password for `dockerServer`.",
	},
	{
		Addon: CredentialsAddon,
		Name:  "acrUrl",
		parse: anyText,
		Doc:   "The URL of an Azure container registry.",
	},
	{
		Addon: CredentialsAddon,
		Name:  "acrClientId",
		parse: anyText,
		Doc:   "The client ID of a service principal that may pull from the Azure registry.",
	},
	{
		Addon:  CredentialsAddon,
		Name:   "acrPassword",
		Secret: true,
		parse:  anyText,
		Doc:    "The password of the Azure service principal.",
	},
}
