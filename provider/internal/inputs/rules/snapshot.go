package rules

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// Saved is what a snapshot keeps of its cluster's inputs.
type Saved struct {
	// Fixed has the values that the saved data depends on.
	Fixed map[string]string `json:"fixed"`
	// Others names those of notInSnapshot that were set. Their values may be secret.
	Others []string `json:"others,omitempty"`
	// PodRange is the one entry of extraConfig that the saved node depends on, or "".
	PodRange string `json:"podRange,omitempty"`
	// Encrypted is set when the API server needs a key to read its data.
	Encrypted bool `json:"encrypted,omitempty"`
}

var (
	// fixedBySnapshot are the options that a restored cluster shares with the saved one. The version may rise.
	fixedBySnapshot = []string{
		options.ApiserverPort, options.Cni, options.ContainerRuntime, options.CriSocket, options.DisableOptimizations, options.DnsDomain, options.ImageRepository, options.KubernetesVersion, options.ServiceClusterIpRange,
	}
	// notInSnapshot are those that workloads may need, and that only the program can give again.
	notInSnapshot = []string{options.CaCertificates, options.ExtraConfig, options.FeatureGates, options.Files, options.InsecureRegistry, options.MountString, options.Mounts, options.Registries}
)

// manifestCNI stands for the path of one, which means nothing on another machine.
const manifestCNI = "a manifest"

func fixedText(name string, value options.Value) string {
	if name == options.Cni && value != nil && !slices.Contains(options.NamedCNIs, value.String()) {
		return manifestCNI
	}
	return value.String()
}

func entryOf(extraConfig options.Value, key string) string {
	if i := slices.IndexFunc(extraConfig, func(entry string) bool { return strings.HasPrefix(entry, key+"=") }); i >= 0 {
		return extraConfig[i]
	}
	return ""
}

func encrypts(extraConfig options.Value) bool {
	return entryOf(extraConfig, "apiserver.encryption-provider-config") != ""
}

const podRangeKey = "kubeadm.pod-network-cidr"

// Save takes the values that a cluster has.
func Save(has func(name string) options.Value) Saved {
	saved := Saved{Fixed: map[string]string{}, Encrypted: encrypts(has(options.ExtraConfig)), PodRange: entryOf(has(options.ExtraConfig), podRangeKey)}
	for _, name := range fixedBySnapshot {
		saved.Fixed[name] = fixedText(name, has(name))
	}
	saved.Others = slices.DeleteFunc(slices.Clone(notInSnapshot), func(name string) bool { return has(name) == nil })
	return saved
}

// Restoring returns the inputs of a cluster that is made from a snapshot, with each conflict as a failure.
func Restoring(l *options.Library, saved Saved, savedDriver string, given *options.Parsed) *options.Parsed {
	p := &options.Parsed{Values: maps.Clone(given.Values), Unknown: given.Unknown}
	restoreMachines(l, p, savedDriver)
	for _, name := range fixedBySnapshot {
		if p.Unknown[name] {
			continue
		}
		text := saved.Fixed[name]
		if name == options.Cni && text == manifestCNI {
			if fixedText(options.Cni, l.Effective(p.Values, options.Cni)) != manifestCNI {
				p.Fail(options.Cni, "must be the path of the manifest that the snapshot's cluster was made with")
			}
			continue
		}
		// The file may come from anywhere, so its values pass the same checks as a program's.
		read := l.Parse(map[string]any{name: text})
		has, wanted := read.Values[name], p.Values[name]
		switch {
		case read.Err() != nil || fixedText(name, has) == manifestCNI || name == options.KubernetesVersion && options.Floating(has):
			p.Fail(options.FromSnapshot, "has a %s that is not valid", name)
		case name == options.KubernetesVersion:
			restoreVersion(l, p, has.String())
		case wanted == nil && (has != nil || l.Unset(options.Named(name)) != nil):
			p.Values[name] = has
		case !wanted.Equal(has):
			p.Fail(name, "is %q, and the snapshot's cluster had %q, which can't change: %s. Leave it unset, or remove fromSnapshot", wanted, has, options.Named(name).Why)
		}
	}
	if runtime := p.Values[options.ContainerRuntime].String(); runtime != "" && !l.Gives(given.Values, options.ContainerRuntime) {
		for _, name := range options.IgnoredBy(runtime, given.Values) {
			p.Fail(name, "is for the docker runtime, and the snapshot's cluster had %s; %s, or remove fromSnapshot", runtime, options.Instead(name))
		}
	}
	if p.Values[options.ImageMirrorCountry].String() == "cn" && saved.Fixed[options.ImageRepository] == "" {
		p.Fail(options.ImageMirrorCountry, "is set, and the snapshot's cluster had no mirror, which can't change. Leave it unset, or remove fromSnapshot")
	}
	if !p.Unknown[options.ExtraConfig] && entryOf(p.Values[options.ExtraConfig], podRangeKey) != saved.PodRange {
		p.Fail(options.ExtraConfig, "must have the %s of the snapshot's cluster: %s", podRangeKey, cmp.Or(saved.PodRange, "none"))
	}
	if saved.Encrypted && !p.Unknown[options.ExtraConfig] && !encrypts(p.Values[options.ExtraConfig]) {
		p.Fail(options.ExtraConfig, "lacks apiserver.encryption-provider-config, and the snapshot's Secrets are encrypted; give that flag, and its file in files")
	}
	for _, name := range notInSnapshot {
		if slices.Contains(saved.Others, name) && l.Effective(p.Values, name) == nil && !p.Unknown[name] {
			p.Warn(name, "was set on the snapshot's cluster, and is not restored; declare it if workloads need it")
		}
	}
	return p
}

func restoreMachines(l *options.Library, p *options.Parsed, savedDriver string) {
	if l.Effective(p.Values, options.Driver) == nil {
		p.Values[options.Driver] = options.Value{savedDriver} // minikube might choose a virtual machine
	}
	if driver := l.Known(p, options.Driver); driver != nil && !slices.Contains(options.ContainerDrivers, driver.String()) {
		p.Fail(options.Driver, "is %q, and a snapshot is restored only with docker or podman; use one of those, or remove fromSnapshot", driver)
	}
	for _, name := range []string{options.Ha, options.NoKubernetes} {
		if p.Values[name].Bool() {
			p.Fail(name, "does not fit a snapshot, which is one node with Kubernetes; remove it, or remove fromSnapshot")
		}
	}
	if p.Values[options.Nodes].Int() > 1 {
		p.Fail(options.Nodes, "must be 1 to restore a snapshot; raise it in a later `up`, or add a NodePool")
	}
}

func restoreVersion(l *options.Library, p *options.Parsed, saved string) {
	release, err := l.Upgrade(saved, p.Values[options.KubernetesVersion])
	if errors.Is(err, options.ErrDowngrade) {
		p.Fail(options.KubernetesVersion, "is %q, and the snapshot's cluster ran %s, which can't be lowered. Leave it unset, or remove fromSnapshot", p.Values[options.KubernetesVersion], saved)
	} else if err != nil {
		p.Fail(options.KubernetesVersion, "does not fit the snapshot: %v", err)
	}
	p.Values[options.KubernetesVersion] = options.Value{release}
}
