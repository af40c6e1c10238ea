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

// skipPhasesFlag begins the entry of extraConfig that has kubeadm skip some of its phases.
const skipPhasesFlag = "kubeadm.skip-phases="

// Adjust is part of boot.Seed. The saved data has Kubernetes' images and objects already, so Adjust keeps minikube's
// first start from loading and creating them again.
func (r *Restore) Adjust(library *options.Library, values options.Values) *job.NodeWithImages {
	r.listedAddons = values.ListedAddons()

	cacheImages := library.Effective(values, options.CacheImages).Bool()
	extraConfig := library.Effective(values, options.ExtraConfig)
	skipPhases := r.skipPhasesEntry(library, values)
	r.undoAdjustments = func(settings *config.KubernetesConfig) {
		settings.ShouldLoadCachedImages = cacheImages
		settings.ExtraOptions = slices.DeleteFunc(settings.ExtraOptions, func(entry config.ExtraOption) bool {
			return entry.String() == skipPhases && !slices.Contains(extraConfig, skipPhases)
		})
	}

	node := &job.NodeWithImages{
		Driver:          library.Effective(values, options.Driver).String(),
		Runtime:         values[options.ContainerRuntime].String(),
		Release:         values[options.KubernetesVersion].String(),
		ImageRepository: values[options.ImageRepository].String(),
	}
	if node.Release != r.Settings.Fixed[options.KubernetesVersion] {
		// An upgrade does need new images, and a new CoreDNS.
		return node
	}

	values[options.Preload] = options.Value{"false"}
	values[options.CacheImages] = options.Value{"false"}
	skipsPhases := func(entry string) bool { return strings.HasPrefix(entry, skipPhasesFlag) }
	if !slices.ContainsFunc(extraConfig, skipsPhases) {
		values[options.ExtraConfig] = append(slices.Clone(extraConfig), skipPhases)
	}
	return node
}

// skipPhasesEntry returns the entry of extraConfig that skips the phases of kubeadm which would check for an empty
// node, overwrite the saved CoreDNS, or spend seconds on objects that exist.
func (r *Restore) skipPhasesEntry(library *options.Library, values options.Values) string {
	entry := skipPhasesFlag + "preflight,bootstrap-token,show-join-command,addon/coredns"

	// kube-proxy may need new settings if the new cluster, or the saved one, has one of these inputs.
	for _, name := range []string{options.ExtraConfig, options.FeatureGates} {
		if library.Effective(values, name) != nil || slices.Contains(r.Settings.Others, name) {
			return entry
		}
	}
	return entry + ",addon/kube-proxy"
}

// storeSavedAddons makes the new profile show the saved addons, with their settings. It leaves out those that the
// program lists, so that they are enabled again with the program's settings.
func (r *Restore) storeSavedAddons(settings *home.Config) {
	for _, addon := range set.Without(r.Addons, r.listedAddons...) {
		if assets.Addons[addon] != nil {
			settings.SetAddon(addon)
		}
	}
	for key, value := range r.AddonSettings {
		addon, _, _ := options.SplitSetting(key)
		if _, inProfile := settings.AddonSetting(key); inProfile && settings.Addons[addon] {
			settings.SetAddonSetting(key, value)
		}
	}
}

// recordSavedBalancer records the saved load balancer as stale, since its addresses may be of another network. The
// reconcilers of the addons then renew it, or remove it.
func (r *Restore) recordSavedBalancer(record *home.Record) {
	if !r.Balancer.IsValid() {
		return
	}
	record.Balancer = &home.BalancerRecord{Range: r.Balancer, Declared: r.Balancer.String(), Stale: true}
	record.Addons = []string{options.BalancerAddon}
	record.StaleAddons = []string{options.BalancerAddon}
}
