// Package addons enables and disables a cluster's addons, with their settings. That includes MetalLB, which gives
// LoadBalancer Services their addresses.
package addons

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/assets"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// Cluster enables the listed addons. It only ever disables those that were listed before.
type Cluster struct{ Spec *spec.Cluster }

// Plan is part of reconcile.Reconciler.
func (r Cluster) Plan(_ context.Context, c *observe.Cluster) (plan []reconcile.Change, err error) {
	s := r.Spec
	if !c.HasKubernetes() {
		return nil, nil
	}
	change := reconcile.Change{Input: options.Addons, Drift: drift(s, c), Phase: reconcile.APIReady, Apply: r.apply}
	if enable, disable := differences(s, c); len(enable)+len(disable)+len(c.Record.StaleAddons) > 0 {
		change.Needs = reconcile.Live
	}
	plan = []reconcile.Change{{Input: options.AddonSettings, Phase: reconcile.Host, Apply: r.stageSettings}, {Phase: reconcile.AsFound, Apply: healProvisioner}, change}
	if slices.Contains(s.Values[options.Wait], "all") {
		plan = append(plan, reconcile.Change{Input: options.Wait, Phase: reconcile.Usable, Apply: r.awaitWorkloads})
	}
	return plan, nil
}

func drift(s *spec.Cluster, c *observe.Cluster) string {
	if s.IsUnknown(options.AddonSettings, options.LoadBalancer, options.LoadBalancerRange) {
		return ""
	}
	for _, addon := range s.Values.ListedAddons() {
		if !c.Addons[addon] {
			return fmt.Sprintf("the addon %s is disabled", addon)
		}
	}
	if departed := departedSettings(s, c); departed != nil {
		return fmt.Sprintf("the addon %s has other settings", departed[0])
	}
	return ""
}

// differences compares the listed addons with the profile's. A new cluster must have the defaults too: minikube only warns when one fails.
func differences(s *spec.Cluster, c *observe.Cluster) (enable, disable []string) {
	library, listed := c.Site.Library, s.Values.ListedAddons()
	var defaults []string
	if library.Effective(s.Values, options.InstallAddons).Bool() {
		defaults = library.DefaultAddons
	}
	if enable = slices.Clone(listed); s.Creates {
		enable = set.Union(listed, defaults)
	}
	disable = set.Without(set.Union(c.Record.Addons, s.Old.ListedAddons()), slices.Concat(listed, defaults)...)
	return slices.DeleteFunc(enable, func(name string) bool { return c.Addons[name] }),
		slices.DeleteFunc(disable, func(name string) bool { return assets.Addons[name] == nil })
}

func (r Cluster) apply(ctx context.Context, e *reconcile.Env) error {
	return step.Run(ctx, step.On(e, r.stageSettings), step.On(e, r.storeCredentials), step.On(e, r.enableAndDisable), e.Op.Store.Edit(nil),
		e.Op.Store.Note(func(record *home.Record) {
			record.Addons, record.StaleAddons, record.AddonSettings = r.Spec.Values.ListedAddons(), nil, slices.Sorted(maps.Keys(declaredSettings(r.Spec)))
		}))
}

func (r Cluster) enableAndDisable(ctx context.Context, e *reconcile.Env) error {
	enable, disable := differences(r.Spec, e.Op.Cluster)
	listed := r.Spec.Values.ListedAddons()
	if !slices.Contains(disable, linked.Provisioner) && provisionerLost(ctx, e.Op.Cluster) {
		enable = set.Union(enable, []string{linked.Provisioner})
	}
	for _, name := range set.Without(e.Op.Cluster.Record.StaleAddons, disable...) {
		if !e.Op.Cluster.Addons[name] {
			continue
		}
		if enable = set.Union(enable, []string{name}); slices.Contains(linked.ReadSettingsOnce, name) && slices.Contains(listed, name) {
			disable = set.Union(disable, []string{name})
		}
	}
	if len(enable)+len(disable) == 0 {
		return nil
	}
	if slices.Contains(enable, options.AutoPauseAddon) {
		observe.KeepAwake(e.Op.Cluster)
	}
	if err := e.Op.Store.Update(func(record *home.Record) {
		record.Addons, record.StaleAddons = set.Union(record.Addons, listed), set.Union(record.StaleAddons, disable)
	}); err != nil {
		return err
	}
	bounded, cancel := context.WithTimeout(ctx, e.Op.Timeout)
	defer cancel()
	err := e.Op.Jobs.Do(bounded, job.Job{Kind: job.Addons, Enable: enable, Disable: disable}, nil)
	if err != nil && ctx.Err() == nil && bounded.Err() != nil {
		return fmt.Errorf("after %s (waitTimeout), the addons %s were not all up%s",
			e.Op.Timeout, strings.Join(enable, ", "), e.Op.Cluster.API.StuckPod(ctx, e.Op.Cluster.Health, linked.AddonImages(&e.Op.Cluster.ClusterConfig, enable)))
	}
	return cmp.Or(err, e.Op.Store.Reread())
}

// awaitWorkloads waits until the Deployments and DaemonSets of the listed addons are available.
func (r Cluster) awaitWorkloads(ctx context.Context, e *reconcile.Env) error {
	images := linked.AddonImages(&e.Op.Cluster.ClusterConfig, r.Spec.Values.ListedAddons())
	return e.Op.Poll(ctx, func(ctx context.Context) string {
		return e.Op.Cluster.API.AddonTrouble(ctx, e.Op.Cluster.Health, images)
	})
}

func provisionerLost(ctx context.Context, c *observe.Cluster) bool {
	return c.API != nil && c.Addons[linked.Provisioner] && c.API.LacksProvisioner(ctx)
}

// RestoreProvisioner is for when the storage provisioner's pod may have gone with a drained node.
func RestoreProvisioner(ctx context.Context, h *operation.Handle) error {
	if !provisionerLost(ctx, h.Cluster) {
		return nil
	}
	return h.Jobs.Do(ctx, job.Job{Kind: job.Addons, Enable: []string{linked.Provisioner}}, nil)
}

// healProvisioner spares the cluster a start.
func healProvisioner(ctx context.Context, e *reconcile.Env) error {
	return step.If(e.Op.Cluster.API != nil && e.Op.Cluster.Reason == kube.NoProvisioner, step.On(e.Op, RestoreProvisioner), e.Op.AwaitRecovery)(ctx)
}

// Read returns the declared addons and settings as the cluster has them now.
func Read(c *observe.Cluster, declared options.Values) options.Values {
	return options.Values{
		options.Addons:        slices.DeleteFunc(slices.Clone(declared[options.Addons]), func(addon string) bool { return !c.Addons[addon] }),
		options.AddonSettings: heldSettings(c, declared[options.AddonSettings]),
	}
}

// Import leaves out settings that were made with the CLI, so that no later update takes them away.
func Import(_ context.Context, c *observe.Cluster, values options.Values) {
	for _, addon := range set.Without(c.Site.Library.Addons, c.Site.Library.DefaultAddons...) {
		if implied := addon == options.BalancerAddon && c.Record.Balancer != nil; c.Addons[addon] && !implied && c.HasKubernetes() {
			values[options.Addons] = append(values[options.Addons], addon)
		}
	}
	values[options.AddonSettings] = heldSettings(c, c.Record.AddonSettings)
}
