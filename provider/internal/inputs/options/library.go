package options

import (
	"net/netip"
	"slices"
	"strings"
)

// Library is what the linked minikube knows, and what this machine's settings say.
type Library struct {
	// Drivers are those that this build can use on this system; nil means all.
	Drivers []string
	Addons  []string
	// DefaultAddons are those that minikube enables by itself.
	DefaultAddons []string
	// AddonImages holds the names by which each addon knows its images.
	AddonImages map[string][]string
	// FixedImages are those, as ADDON.NAME, that minikube can't take from another registry.
	FixedImages []string
	// RenamedAddons maps a retired addon to its successor, or to "" when it has none.
	RenamedAddons  map[string]string
	WaitComponents []string
	// Components and KubeadmKeys are what extraConfig may address.
	Components  []string
	KubeadmKeys []string
	// OwnedPaths are the files and folders of a node that minikube, Kubernetes or the system write.
	OwnedPaths []string
	// NeededPaths are those that a mount must not hide.
	NeededPaths []string
	// SystemPaths are further ones that mounts keeps clear of.
	SystemPaths []string
	// Versions holds the supported Kubernetes releases, newest first, each with its "v".
	Versions []string

	// Covers returns the folder that a base image mounts over a path of the node, or "".
	Covers func(baseImage, path string) string
	// WritesFile reports whether minikube or kubeadm gives the control plane a file at that path.
	WritesFile       func(path string) bool
	SizeInMB         func(size string) (int, error)
	ValidatePort     func(spec string) error
	ValidateSubnet   func(subnet string) error
	ValidateStaticIP func(ip string) error
	ValidateMount    func(spec string) error

	// FlagDefault returns a flag's built-in default.
	FlagDefault func(flag string) []string
	// Ambient returns what a MINIKUBE_* variable or `minikube config` gives a flag, or nil.
	Ambient func(flag string) []string
}

// Unset returns the value that minikube uses on this machine when the option is not given.
func (l *Library) Unset(o *Option) Value {
	if !o.InputOnly && o.Flag != "" {
		if ambient := l.Ambient(o.Flag); ambient != nil {
			return l.Normalize(o, ambient)
		}
	}
	return l.Builtin(o)
}

// Builtin returns the option's default on a machine with no settings.
func (l *Library) Builtin(o *Option) Value {
	if o.Default != "" {
		return Value{o.Default}
	}
	if o.Flag == "" {
		return nil
	}
	return l.Normalize(o, l.FlagDefault(o.Flag))
}

// Effective returns the given value, or else the one that minikube would use.
func (l *Library) Effective(values Values, name string) Value {
	if value, given := values[name]; given {
		return value
	}
	unset := l.Unset(Named(name))
	if name == ContainerRuntime && unset == nil {
		return l.chooseRuntime(values)
	}
	return unset
}

// Gives reports whether the values or this machine's settings name the option.
func (l *Library) Gives(values Values, name string) bool {
	return values[name] != nil || l.Ambient(Named(name).Flag) != nil
}

// Known returns the value that minikube would use, or nil when that is not known yet.
func (l *Library) Known(parsed *Parsed, name string) Value {
	if parsed.Unknown[name] || name == ContainerRuntime && l.runtimeIsOpen(parsed) {
		return nil
	}
	return l.Effective(parsed.Values, name)
}

// Normalize gives the canonical form of texts that did not come from a program. What our checks
// would refuse is kept as it is, since minikube has already taken it.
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

const (
	DockerRuntime     = "docker"
	containerdRuntime = "containerd"
)

// dockerSettings may be of use only to the docker runtime, which can take new ones in place.
var dockerSettings = []string{DockerEnv, DockerOpt, Gpus, InsecureRegistry, RegistryMirror}

// runtimeDeciders are all the options of which some values need the docker runtime.
var runtimeDeciders = append([]string{Cni, CriSocket, Driver, NoKubernetes}, dockerSettings...)

func isRange(registry string) bool {
	_, err := netip.ParsePrefix(registry)
	return err == nil
}

func needsDocker(name string, value Value) bool {
	switch name {
	case Cni:
		return value.String() == "false"
	case CriSocket:
		return strings.Contains(value.String(), DockerRuntime)
	case Driver:
		return value.String() == "none" || value.String() == "ssh"
	case InsecureRegistry:
		return slices.ContainsFunc(value, isRange)
	case NoKubernetes:
		return value.Bool()
	}
	return value != nil
}

// DockerNeededBy returns the options whose values need the docker runtime.
func (l *Library) DockerNeededBy(values Values) []string {
	return slices.DeleteFunc(slices.Clone(runtimeDeciders), func(name string) bool { return !needsDocker(name, l.Effective(values, name)) })
}

// IgnoredBy returns the settings among the values that the runtime has no use for.
func IgnoredBy(runtime string, values Values) []string {
	return slices.DeleteFunc(slices.Clone(dockerSettings), func(name string) bool {
		return runtime == DockerRuntime || name == InsecureRegistry && runtime != containerdRuntime || !needsDocker(name, values[name])
	})
}

// Instead says how to do without such a setting.
func Instead(name string) string {
	switch name {
	case InsecureRegistry:
		return "write each registry of a range as HOST:PORT"
	case RegistryMirror:
		return "list a Registry with a proxy in registries"
	}
	return "remove it"
}

// chooseRuntime is for a new cluster whose runtime neither the program nor the machine names.
func (l *Library) chooseRuntime(values Values) Value {
	if len(l.DockerNeededBy(values)) > 0 {
		return Value{DockerRuntime}
	}
	return Value{containerdRuntime}
}

// runtimeIsOpen reports whether the choice depends on a value that is not known yet.
func (l *Library) runtimeIsOpen(p *Parsed) bool {
	return p.Values[ContainerRuntime] == nil && l.Unset(Named(ContainerRuntime)) == nil && len(l.DockerNeededBy(p.Values)) == 0 &&
		slices.ContainsFunc(runtimeDeciders, func(name string) bool { return p.Unknown[name] })
}

// KeepsRuntime reports whether a cluster with no containerRuntime stays, as far as the choice of one goes. Otherwise
// it is replaced, and its successor's is chosen anew.
func KeepsRuntime(old, next Values) bool {
	return !slices.ContainsFunc([]string{Cni, CriSocket, Driver, NoKubernetes}, func(name string) bool {
		return next[name] != nil && !old[name].Equal(next[name])
	})
}
