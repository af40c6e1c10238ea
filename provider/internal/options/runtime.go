package options

import (
	"net/netip"
	"slices"
	"strings"
)

const (
	dockerRuntime     = "docker"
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
		return strings.Contains(value.String(), dockerRuntime)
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
		return runtime == dockerRuntime || name == InsecureRegistry && runtime != containerdRuntime || !needsDocker(name, values[name])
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
		return Value{dockerRuntime}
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

func (c checker) runtime() {
	if c.Runtime == "" || c.Runtime == dockerRuntime {
		return
	}
	for _, name := range IgnoredBy(c.Runtime, c.Values) {
		if name == Gpus {
			c.fail(Gpus, `needs containerRuntime: "docker", and the cluster's is %s; a change of that replaces a cluster`, c.Runtime)
		} else {
			c.warn(name, "has a value for the docker runtime, which %s ignores; %s", c.Runtime, Instead(name))
		}
	}
}
