package fromsnapshot

import (
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/assets"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

const skipPhasesFlag = "kubeadm.skip-phases="

// skippedPhases names those of kubeadm that would check for an empty node, overwrite the saved CoreDNS, or
// spend seconds on objects that are there. kube-proxy's settings may be new only with flags or gates.
func (r *Restore) skippedPhases(library *options.Library, values options.Values) string {
	phases := skipPhasesFlag + "preflight,bootstrap-token,show-join-command,addon/coredns"
	for _, name := range []string{options.ExtraConfig, options.FeatureGates} {
		if library.Effective(values, name) != nil || slices.Contains(r.Settings.Others, name) {
			return phases
		}
	}
	return phases + ",addon/kube-proxy"
}

// Adjust is part of boot.Seed.
func (r *Restore) Adjust(library *options.Library, values options.Values) *job.NodeWithImages {
	cached, flags := library.Effective(values, options.CacheImages).Bool(), library.Effective(values, options.ExtraConfig)
	skipped := r.skippedPhases(library, values)
	r.listed = values.ListedAddons()
	r.unadjust = func(settings *config.KubernetesConfig) {
		settings.ShouldLoadCachedImages = cached
		settings.ExtraOptions = slices.DeleteFunc(settings.ExtraOptions, func(entry config.ExtraOption) bool {
			return entry.String() == skipped && !slices.Contains(flags, entry.String())
		})
	}
	node := &job.NodeWithImages{
		Driver: library.Effective(values, options.Driver).String(), Runtime: values[options.ContainerRuntime].String(),
		Release: values[options.KubernetesVersion].String(), ImageRepository: values[options.ImageRepository].String(),
	}
	if node.Release != r.Settings.Fixed[options.KubernetesVersion] {
		return node // an upgrade needs new images, and a new CoreDNS
	}
	values[options.Preload], values[options.CacheImages] = options.Value{"false"}, options.Value{"false"}
	if !slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, skipPhasesFlag) }) {
		values[options.ExtraConfig] = append(slices.Clone(flags), skipped)
	}
	return node
}

// configure has the new profile show the saved addons. Those that are listed are enabled again, with the program's settings.
func (r *Restore) configure(c *home.Config) {
	r.unadjust(&c.KubernetesConfig)
	for _, addon := range set.Without(r.Addons, r.listed...) {
		if assets.Addons[addon] != nil {
			c.SetAddon(addon)
		}
	}
	for key, value := range r.AddonSettings {
		addon, _, _ := options.SplitSetting(key)
		if _, held := c.AddonSetting(key); held && c.Addons[addon] {
			c.SetAddonSetting(key, value)
		}
	}
}

// record has the load balancer renewed or taken away, since the saved addresses may be of another network.
func (r *Restore) record(record *home.Record) {
	if r.Balancer.IsValid() {
		record.Balancer = &home.BalancerRecord{Range: r.Balancer, Declared: r.Balancer.String(), Stale: true}
		record.Addons, record.StaleAddons = []string{options.BalancerAddon}, []string{options.BalancerAddon}
	}
}
