package options

// This file chooses the container runtime of a cluster that names none: containerd, unless an input needs docker.

import (
	"net/netip"
	"slices"
	"strings"
)

// The runtimes that the provider chooses between.
const (
	DockerRuntime     = "docker"
	containerdRuntime = "containerd"
)

var (
	// dockerSettings are the options whose values only the docker runtime may be able to use. A cluster with that
	// runtime can take new values in place.
	dockerSettings = []string{DockerEnv, DockerOpt, Gpus, InsecureRegistry, RegistryMirror}
	// fixedRuntimeDeciders are the other options of which some values need the docker runtime. A change of one replaces
	// the cluster.
	fixedRuntimeDeciders = []string{Cni, CriSocket, Driver, NoKubernetes}
	// runtimeDeciders are all the options that the choice of a runtime depends on.
	runtimeDeciders = slices.Concat(fixedRuntimeDeciders, dockerSettings)
)

// needsDocker reports whether the value of one of runtimeDeciders needs the docker runtime.
func needsDocker(name string, value Value) bool {
	switch name {
	case Cni:
		return value.String() == "false"
	case CriSocket:
		return strings.Contains(value.String(), DockerRuntime)
	case Driver:
		return value.String() == "none" || value.String() == "ssh"
	case InsecureRegistry:
		return slices.ContainsFunc(value, isCIDR)
	case NoKubernetes:
		return value.Bool()
	}
	return value != nil
}

func isCIDR(registry string) bool {
	_, err := netip.ParsePrefix(registry)
	return err == nil
}

// DockerNeededBy returns the names of the options whose effective values need the docker runtime.
func (l *Library) DockerNeededBy(values Values) []string {
	var names []string
	for _, name := range runtimeDeciders {
		if needsDocker(name, l.Effective(values, name)) {
			names = append(names, name)
		}
	}
	return names
}

// IgnoredBy returns the names of the options whose values the runtime would ignore, because they are for docker.
func IgnoredBy(runtime string, values Values) []string {
	if runtime == DockerRuntime {
		return nil
	}
	var names []string
	for _, name := range dockerSettings {
		// Only containerd is unable to use a range in insecureRegistry.
		if name == InsecureRegistry && runtime != containerdRuntime {
			continue
		}
		if needsDocker(name, values[name]) {
			names = append(names, name)
		}
	}
	return names
}

// Instead tells the user what to do about an option that IgnoredBy returned.
func Instead(name string) string {
	switch name {
	case InsecureRegistry:
		return "write each registry of a range as HOST:PORT"
	case RegistryMirror:
		return "list a Registry with a proxy in registries"
	}
	return "remove it"
}

// chooseRuntime returns the runtime of a new cluster, when neither the program nor this machine's settings name one.
func (l *Library) chooseRuntime(values Values) Value {
	if len(l.DockerNeededBy(values)) > 0 {
		return Value{DockerRuntime}
	}
	return Value{containerdRuntime}
}

// runtimeDependsOnUnknown reports whether the choice of a runtime depends on a value that a preview does not know yet.
func (l *Library) runtimeDependsOnUnknown(p *Parsed) bool {
	isNamed := p.Values[ContainerRuntime] != nil || l.HostDefault(Named(ContainerRuntime)) != nil
	if isNamed || len(l.DockerNeededBy(p.Values)) > 0 {
		return false
	}
	return slices.ContainsFunc(runtimeDeciders, func(name string) bool { return p.Unknown[name] })
}

// KeepsRuntime reports whether a cluster with no containerRuntime keeps its runtime when its inputs change from old to
// next. It does not if one of fixedRuntimeDeciders gets a new value: the cluster is then replaced, and the runtime of
// its successor is chosen again.
func KeepsRuntime(old, next Values) bool {
	for _, name := range fixedRuntimeDeciders {
		if next[name] != nil && !old[name].Equal(next[name]) {
			return false
		}
	}
	return true
}
