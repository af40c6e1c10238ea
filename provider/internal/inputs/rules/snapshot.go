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
	// Fixed holds the values of fixedBySnapshot, which the saved data depends on.
	Fixed map[string]string `json:"fixed"`
	// Others names the options of notInSnapshot that were set. Their values may be secret, and are left out.
	Others []string `json:"others,omitempty"`
	// PodRange is the one entry of extraConfig that the saved node depends on, or "".
	PodRange string `json:"podRange,omitempty"`
	// Encrypted is set when the API server needs a key to read its data.
	Encrypted bool `json:"encrypted,omitempty"`
}

// fixedBySnapshot lists the options that a restored cluster must share with the saved one. Only the version may rise.
var fixedBySnapshot = []string{
	options.ApiserverPort,
	options.Cni,
	options.ContainerRuntime,
	options.CriSocket,
	options.DisableOptimizations,
	options.DnsDomain,
	options.ImageRepository,
	options.KubernetesVersion,
	options.ServiceClusterIpRange,
}

// notInSnapshot lists the options that workloads may need, and that only the program can give again.
var notInSnapshot = []string{
	options.CaCertificates,
	options.ExtraConfig,
	options.FeatureGates,
	options.Files,
	options.InsecureRegistry,
	options.MountString,
	options.Mounts,
	options.Registries,
}

// manifestCNI is saved in place of the path of a CNI's manifest, which means nothing on another machine.
const manifestCNI = "a manifest"

// savedText returns the text under which a snapshot keeps the value of one of fixedBySnapshot.
func savedText(name string, value options.Value) string {
	if name == options.Cni && value != nil && !slices.Contains(options.NamedCNIs, value.String()) {
		return manifestCNI
	}
	return value.String()
}

const (
	podRangeKey   = "kubeadm.pod-network-cidr"
	encryptionKey = "apiserver.encryption-provider-config"
)

// entryOf returns the whole extraConfig entry that has the key, or "".
func entryOf(extraConfig options.Value, key string) string {
	for _, entry := range extraConfig {
		if strings.HasPrefix(entry, key+"=") {
			return entry
		}
	}
	return ""
}

// Save returns what a snapshot keeps of a cluster's inputs. get returns the value that the cluster has for an option.
func Save(get func(name string) options.Value) Saved {
	extraConfig := get(options.ExtraConfig)
	saved := Saved{
		Fixed:     map[string]string{},
		PodRange:  entryOf(extraConfig, podRangeKey),
		Encrypted: entryOf(extraConfig, encryptionKey) != "",
	}
	for _, name := range fixedBySnapshot {
		saved.Fixed[name] = savedText(name, get(name))
	}
	saved.Others = slices.DeleteFunc(slices.Clone(notInSnapshot), func(name string) bool { return get(name) == nil })
	return saved
}

// Restoring returns the inputs of a cluster that is created from a snapshot: the given ones, completed with the saved
// ones. Each conflict between the two is a failure in the result.
func Restoring(l *options.Library, saved Saved, savedDriver string, given *options.Parsed) *options.Parsed {
	r := restorer{
		library: l,
		saved:   saved,
		Parsed:  &options.Parsed{Values: maps.Clone(given.Values), Unknown: given.Unknown},
	}

	r.restoreMachine(savedDriver)
	for _, name := range fixedBySnapshot {
		if !r.Unknown[name] {
			r.restoreFixed(name)
		}
	}
	r.checkInheritedRuntime(given.Values)
	r.checkImageMirror()
	r.checkExtraConfig()
	r.warnOfUnrestored()
	return r.Parsed
}

// restorer fills Parsed in from a snapshot's saved inputs.
type restorer struct {
	library *options.Library
	saved   Saved
	*options.Parsed
}

// restoreMachine checks that the cluster is what a snapshot holds: one container node with Kubernetes.
func (r restorer) restoreMachine(savedDriver string) {
	if r.library.Effective(r.Values, options.Driver) == nil {
		// Left to itself, minikube might choose a virtual machine.
		r.Values[options.Driver] = options.Value{savedDriver}
	}
	driver := r.library.Known(r.Parsed, options.Driver)
	if driver != nil && !slices.Contains(options.ContainerDrivers, driver.String()) {
		r.Fail(options.Driver, "is %q, and a snapshot is restored only with docker or podman; "+
			"use one of those, or remove fromSnapshot", driver)
	}

	for _, name := range []string{options.Ha, options.NoKubernetes} {
		if r.Values[name].Bool() {
			r.Fail(name,
				"does not fit a snapshot, which is one node with Kubernetes; remove it, or remove fromSnapshot")
		}
	}
	if r.Values[options.Nodes].Int() > 1 {
		r.Fail(options.Nodes, "must be 1 to restore a snapshot; raise it in a later `up`, or add a NodePool")
	}
}

// restoreFixed gives one of fixedBySnapshot its saved value, and fails if the program gives another.
func (r restorer) restoreFixed(name string) {
	if name == options.Cni && r.saved.Fixed[name] == manifestCNI {
		if savedText(name, r.library.Effective(r.Values, name)) != manifestCNI {
			r.Fail(name, "must be the path of the manifest that the snapshot's cluster was made with")
		}
		return
	}

	saved, valid := r.parseSaved(name)
	if !valid {
		r.Fail(options.FromSnapshot, "has a %s that is not valid", name)
		return
	}
	if name == options.KubernetesVersion {
		r.restoreVersion(saved.String())
		return
	}

	given := r.Values[name]
	if given == nil {
		// Even a saved value that is empty must be set, if minikube would otherwise use another.
		if saved != nil || r.library.HostDefault(options.Named(name)) != nil {
			r.Values[name] = saved
		}
		return
	}
	if !given.Equal(saved) {
		r.Fail(name, "is %q, and the snapshot's cluster had %q, which can't change: %s. "+
			"Leave it unset, or remove fromSnapshot", given, saved, options.Named(name).Why)
	}
}

// parseSaved returns an option's saved value. The file may come from anywhere, so the value must pass the same checks
// as a program's. It must also be one that Save could have written: a release, and no path of a manifest.
func (r restorer) parseSaved(name string) (value options.Value, valid bool) {
	parsed := r.library.Parse(map[string]any{name: r.saved.Fixed[name]})
	if parsed.Err() != nil {
		return nil, false
	}
	value = parsed.Values[name]
	namesManifest := savedText(name, value) == manifestCNI
	namesNoRelease := name == options.KubernetesVersion && options.Floating(value)
	return value, !namesManifest && !namesNoRelease
}

// restoreVersion sets the release to restore with: the saved one, or an upgrade of it that the program asks for.
func (r restorer) restoreVersion(savedRelease string) {
	given := r.Values[options.KubernetesVersion]
	release, err := r.library.Upgrade(savedRelease, given)
	if errors.Is(err, options.ErrDowngrade) {
		r.Fail(options.KubernetesVersion, "is %q, and the snapshot's cluster ran %s, which can't be lowered. "+
			"Leave it unset, or remove fromSnapshot", given, savedRelease)
	} else if err != nil {
		r.Fail(options.KubernetesVersion, "does not fit the snapshot: %v", err)
	}
	r.Values[options.KubernetesVersion] = options.Value{release}
}

// checkInheritedRuntime refuses the given values that need the docker runtime, if the runtime comes from the snapshot
// and is another. Without a snapshot, those values would have made docker the cluster's runtime.
func (r restorer) checkInheritedRuntime(given options.Values) {
	runtime := r.Values[options.ContainerRuntime].String()
	if runtime == "" || r.library.IsSet(given, options.ContainerRuntime) {
		return
	}
	for _, name := range options.IgnoredBy(runtime, given) {
		r.Fail(name, "is for the docker runtime, and the snapshot's cluster had %s; %s, or remove fromSnapshot",
			runtime, options.Instead(name))
	}
}

// checkImageMirror refuses a mirror that the saved cluster did not have, since it would change imageRepository.
func (r restorer) checkImageMirror() {
	usesMirror := r.Values[options.ImageMirrorCountry].String() == "cn"
	if usesMirror && r.saved.Fixed[options.ImageRepository] == "" {
		r.Fail(options.ImageMirrorCountry, "is set, and the snapshot's cluster had no mirror, which can't change. "+
			"Leave it unset, or remove fromSnapshot")
	}
}

// checkExtraConfig checks that extraConfig has the entries that the saved data depends on.
func (r restorer) checkExtraConfig() {
	if r.Unknown[options.ExtraConfig] {
		return
	}
	extraConfig := r.Values[options.ExtraConfig]
	if entryOf(extraConfig, podRangeKey) != r.saved.PodRange {
		r.Fail(options.ExtraConfig, "must have the %s of the snapshot's cluster: %s",
			podRangeKey, cmp.Or(r.saved.PodRange, "none"))
	}
	if r.saved.Encrypted && entryOf(extraConfig, encryptionKey) == "" {
		r.Fail(options.ExtraConfig, "lacks %s, and the snapshot's Secrets are encrypted; "+
			"give that flag, and its file in files", encryptionKey)
	}
}

// warnOfUnrestored warns of each option that the saved cluster had, and that the restored one will lack.
func (r restorer) warnOfUnrestored() {
	for _, name := range notInSnapshot {
		wasSet := slices.Contains(r.saved.Others, name)
		willBeUnset := r.library.Effective(r.Values, name) == nil && !r.Unknown[name]
		if wasSet && willBeUnset {
			r.Warn(name, "was set on the snapshot's cluster, and is not restored; declare it if workloads need it")
		}
	}
}
