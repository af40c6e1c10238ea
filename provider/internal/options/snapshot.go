package options

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/mitchellh/go-homedir"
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
		ApiserverPort, Cni, ContainerRuntime, CriSocket, DisableOptimizations, DnsDomain, ImageRepository, KubernetesVersion, ServiceClusterIpRange,
	}
	// notInSnapshot are those that workloads may need, and that only the program can give again.
	notInSnapshot = []string{CaCertificates, ExtraConfig, FeatureGates, Files, InsecureRegistry, MountString, Registries}
)

// manifestCNI stands for the path of one, which means nothing on another machine.
const manifestCNI = "a manifest"

func fixedText(name string, value Value) string {
	if name == Cni && value != nil && !slices.Contains(namedCNIs, value.String()) {
		return manifestCNI
	}
	return value.String()
}

func entryOf(extraConfig Value, key string) string {
	if i := slices.IndexFunc(extraConfig, func(entry string) bool { return strings.HasPrefix(entry, key+"=") }); i >= 0 {
		return extraConfig[i]
	}
	return ""
}

func encrypts(extraConfig Value) bool {
	return entryOf(extraConfig, "apiserver.encryption-provider-config") != ""
}

const podRangeKey = "kubeadm.pod-network-cidr"

// Save takes the values that a cluster has.
func Save(has func(name string) Value) Saved {
	saved := Saved{Fixed: map[string]string{}, Encrypted: encrypts(has(ExtraConfig)), PodRange: entryOf(has(ExtraConfig), podRangeKey)}
	for _, name := range fixedBySnapshot {
		saved.Fixed[name] = fixedText(name, has(name))
	}
	saved.Others = slices.DeleteFunc(slices.Clone(notInSnapshot), func(name string) bool { return has(name) == nil })
	return saved
}

// Restoring returns the inputs of a cluster that is made from a snapshot, with each conflict as a failure.
func (l *Library) Restoring(saved Saved, savedDriver string, given *Parsed) *Parsed {
	p := &Parsed{Values: maps.Clone(given.Values), Unknown: given.Unknown}
	l.restoreMachines(p, savedDriver)
	for _, name := range fixedBySnapshot {
		if p.Unknown[name] {
			continue
		}
		text := saved.Fixed[name]
		if name == Cni && text == manifestCNI {
			if fixedText(Cni, l.Effective(p.Values, Cni)) != manifestCNI {
				p.fail(Cni, "must be the path of the manifest that the snapshot's cluster was made with")
			}
			continue
		}
		// The file may come from anywhere, so its values pass the same checks as a program's.
		read := l.Parse(map[string]any{name: text})
		has, wanted := read.Values[name], p.Values[name]
		switch {
		case read.Err() != nil || fixedText(name, has) == manifestCNI || name == KubernetesVersion && Floating(has):
			p.fail(FromSnapshot, "has a %s that is not valid", name)
		case name == KubernetesVersion:
			l.restoreVersion(p, has.String())
		case wanted == nil && (has != nil || l.Unset(Named(name)) != nil):
			p.Values[name] = has
		case !wanted.Equal(has):
			p.fail(name, "is %q, and the snapshot's cluster had %q, which can't change: %s. Leave it unset, or remove fromSnapshot", wanted, has, Named(name).Why)
		}
	}
	if runtime := p.Values[ContainerRuntime].String(); runtime != "" && !l.Gives(given.Values, ContainerRuntime) {
		for _, name := range IgnoredBy(runtime, given.Values) {
			p.fail(name, "is for the docker runtime, and the snapshot's cluster had %s; %s, or remove fromSnapshot", runtime, Instead(name))
		}
	}
	if p.Values[ImageMirrorCountry].String() == "cn" && saved.Fixed[ImageRepository] == "" {
		p.fail(ImageMirrorCountry, "is set, and the snapshot's cluster had no mirror, which can't change. Leave it unset, or remove fromSnapshot")
	}
	if !p.Unknown[ExtraConfig] && entryOf(p.Values[ExtraConfig], podRangeKey) != saved.PodRange {
		p.fail(ExtraConfig, "must have the %s of the snapshot's cluster: %s", podRangeKey, cmp.Or(saved.PodRange, "none"))
	}
	if saved.Encrypted && !p.Unknown[ExtraConfig] && !encrypts(p.Values[ExtraConfig]) {
		p.fail(ExtraConfig, "lacks apiserver.encryption-provider-config, and the snapshot's Secrets are encrypted; give that flag, and its file in files")
	}
	for _, name := range notInSnapshot {
		if slices.Contains(saved.Others, name) && l.Effective(p.Values, name) == nil && !p.Unknown[name] {
			p.warn(name, "was set on the snapshot's cluster, and is not restored; declare it if workloads need it")
		}
	}
	return p
}

func (l *Library) restoreMachines(p *Parsed, savedDriver string) {
	if l.Effective(p.Values, Driver) == nil {
		p.Values[Driver] = Value{savedDriver} // minikube might choose a virtual machine
	}
	if driver := l.Known(p, Driver); driver != nil && !slices.Contains(containerDrivers, driver.String()) {
		p.fail(Driver, "is %q, and a snapshot is restored only with docker or podman; use one of those, or remove fromSnapshot", driver)
	}
	for _, name := range []string{Ha, NoKubernetes} {
		if p.Values[name].Bool() {
			p.fail(name, "does not fit a snapshot, which is one node with Kubernetes; remove it, or remove fromSnapshot")
		}
	}
	if p.Values[Nodes].Int() > 1 {
		p.fail(Nodes, "must be 1 to restore a snapshot; raise it in a later `up`, or add a NodePool")
	}
}

func (l *Library) restoreVersion(p *Parsed, saved string) {
	release, err := l.Upgrade(saved, p.Values[KubernetesVersion])
	if errors.Is(err, ErrDowngrade) {
		p.fail(KubernetesVersion, "is %q, and the snapshot's cluster ran %s, which can't be lowered. Leave it unset, or remove fromSnapshot", p.Values[KubernetesVersion], saved)
	} else if err != nil {
		p.fail(KubernetesVersion, "does not fit the snapshot: %v", err)
	}
	p.Values[KubernetesVersion] = Value{release}
}

// dropMissingSnapshot has all that follows take the cluster for one that was never to be restored.
func dropMissingSnapshot(p *Parsed) {
	optional := p.Values[FromSnapshotOptional].Bool()
	if optional && p.Values[FromSnapshot] == nil && !p.Unknown[FromSnapshot] {
		p.warn(FromSnapshotOptional, "has no effect without fromSnapshot")
	}
	path, _ := homedir.Expand(p.Values[FromSnapshot].String())
	if _, err := os.Lstat(path); (optional || p.Unknown[FromSnapshotOptional]) && path != "" && os.IsNotExist(err) {
		delete(p.Values, FromSnapshot)
		p.SnapshotMissing = true
	}
}
