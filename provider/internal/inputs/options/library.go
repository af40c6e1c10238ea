package options

// Library is what the linked minikube knows, together with this machine's minikube settings. The package linked fills
// it in, so that this package need not import minikube.
type Library struct {
	// Drivers lists the drivers that this build can use on this system; nil means all.
	Drivers []string
	Addons  []string
	// DefaultAddons lists the addons that minikube enables by itself.
	DefaultAddons []string
	// AddonImages holds, by addon, the names that the addon has for its images.
	AddonImages map[string][]string
	// FixedImages lists the images, as ADDON.NAME, that minikube can't take from another registry.
	FixedImages []string
	// RenamedAddons maps a retired addon to its successor, or to "" when it has none.
	RenamedAddons map[string]string
	// WaitComponents lists the parts of a cluster that minikube can wait for.
	WaitComponents []string
	// Components lists the components that extraConfig can name, and KubeadmKeys the flags that it can give kubeadm.
	Components  []string
	KubeadmKeys []string
	// OwnedPaths lists the files and folders of a node that minikube, Kubernetes or the system write.
	OwnedPaths []string
	// NeededPaths lists the paths of a node that neither mountString nor mounts may hide.
	NeededPaths []string
	// SystemPaths lists further paths of a node that the option mounts must keep clear of.
	SystemPaths []string
	// Versions holds the supported Kubernetes releases, newest first, each with its "v".
	Versions []string

	// Covers returns the folder that a base image mounts over a path of the node, or "".
	Covers func(baseImage, path string) string
	// WritesFile reports whether minikube or kubeadm gives the control plane a file at that path.
	WritesFile func(path string) bool

	// These are minikube's own parsers and checks.
	SizeInMB         func(size string) (int, error)
	ValidatePort     func(spec string) error
	ValidateSubnet   func(subnet string) error
	ValidateStaticIP func(ip string) error
	ValidateMount    func(spec string) error

	// FlagDefault returns a flag's built-in default.
	FlagDefault func(flag string) []string
	// Ambient returns the value that a MINIKUBE_* variable or `minikube config` gives a flag, or nil.
	Ambient func(flag string) []string
}

// BuiltinDefault returns the option's default on a machine with no minikube settings.
func (l *Library) BuiltinDefault(o *Option) Value {
	if o.Default != "" {
		return Value{o.Default}
	}
	if o.Flag == "" {
		return nil
	}
	return l.Normalize(o, l.FlagDefault(o.Flag))
}

// HostDefault returns the value that minikube uses on this machine when the option is not given.
func (l *Library) HostDefault(o *Option) Value {
	if o.IgnoresEnvironment || o.Flag == "" {
		return l.BuiltinDefault(o)
	}
	if ambient := l.Ambient(o.Flag); ambient != nil {
		return l.Normalize(o, ambient)
	}
	return l.BuiltinDefault(o)
}

// Effective returns the option's value among the values, or else the one that a new cluster would get.
func (l *Library) Effective(values Values, name string) Value {
	if value, given := values[name]; given {
		return value
	}
	unset := l.HostDefault(Named(name))
	if name == ContainerRuntime && unset == nil {
		return l.chooseRuntime(values)
	}
	return unset
}

// Known returns the option's effective value, or nil when a preview does not know it yet.
func (l *Library) Known(parsed *Parsed, name string) Value {
	if parsed.Unknown[name] {
		return nil
	}
	if name == ContainerRuntime && l.runtimeDependsOnUnknown(parsed) {
		return nil
	}
	return l.Effective(parsed.Values, name)
}

// IsSet reports whether the values or this machine's minikube settings give the option a value.
func (l *Library) IsSet(values Values, name string) bool {
	return values[name] != nil || l.Ambient(Named(name).Flag) != nil
}

// Normalize returns the canonical form of texts that came from minikube, and not from a program. A text that our checks
// would refuse is kept as it is, since minikube has already accepted it.
func (l *Library) Normalize(o *Option, texts []string) Value {
	var value Value
	for _, text := range texts {
		if canonical, err := o.Syntax.canonical(text, l); err == nil {
			text = canonical
		}
		if text != "" {
			value = append(value, text)
		}
	}
	return o.Syntax.arrange(value)
}
