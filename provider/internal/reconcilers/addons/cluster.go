// Package addons enables and disables a cluster's addons, with their settings. That includes MetalLB, which gives
// LoadBalancer Services their addresses.
package addons

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/assets"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// Cluster enables the listed addons. It only ever disables those that the program listed before.
type Cluster struct{ Spec *spec.Cluster }

// Plan is part of reconcile.Reconciler.
func (r Cluster) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if !c.HasKubernetes() {
		return nil, nil
	}

	update := reconcile.Change{
		Input: options.Addons,
		Drift: addonDrift(r.Spec, c),
		Phase: reconcile.APIReady,
		Apply: r.updateAddons,
	}
	enable, disable := diffAddons(r.Spec, c)
	if len(enable) > 0 || len(disable) > 0 || len(c.Record.StaleAddons) > 0 {
		update.Needs = reconcile.Live
	}

	plan := []reconcile.Change{
		{Input: options.AddonSettings, Phase: reconcile.Host, Apply: r.stageSettings},
		{Phase: reconcile.AsFound, Apply: healProvisioner},
		update,
	}
	if slices.Contains(r.Spec.Values[options.Wait], "all") {
		plan = append(plan, reconcile.Change{Input: options.Wait, Phase: reconcile.Usable, Apply: r.awaitWorkloads})
	}
	return plan, nil
}

// addonDrift says how the profile's addons differ from the declared ones, or returns "".
func addonDrift(s *spec.Cluster, c *observe.Cluster) string {
	if hasUnknownSettings(s) {
		return ""
	}
	for _, addon := range s.Values.ListedAddons() {
		if !c.Addons[addon] {
			return fmt.Sprintf("the addon %s is disabled", addon)
		}
	}
	if drifted := addonsWithOtherSettings(s, c); len(drifted) > 0 {
		return fmt.Sprintf("the addon %s has other settings", drifted[0])
	}
	return ""
}

// diffAddons compares the listed addons with those that the profile has enabled.
func diffAddons(s *spec.Cluster, c *observe.Cluster) (enable, disable []string) {
	listed := s.Values.ListedAddons()
	var defaults []string
	if c.Site.Library.Effective(s.Values, options.InstallAddons).Bool() {
		defaults = c.Site.Library.DefaultAddons
	}

	enable = slices.Clone(listed)
	if s.Creates {
		// A new cluster must have the default addons too, and minikube only warns when one of them fails.
		enable = set.Union(listed, defaults)
	}
	enable = slices.DeleteFunc(enable, func(name string) bool { return c.Addons[name] })

	listedBefore := set.Union(c.Record.Addons, s.Old.ListedAddons())
	disable = set.Without(listedBefore, slices.Concat(listed, defaults)...)
	unknownToMinikube := func(name string) bool { return assets.Addons[name] == nil }
	return enable, slices.DeleteFunc(disable, unknownToMinikube)
}

// updateAddons gives the running cluster the listed addons with their settings, and records them as applied.
func (r Cluster) updateAddons(ctx context.Context, e *reconcile.Env) error {
	if err := r.stageSettings(ctx, e); err != nil {
		return err
	}
	if err := r.storeCredentials(ctx, e.Op); err != nil {
		return err
	}
	if err := r.enableAndDisable(ctx, e.Op); err != nil {
		return err
	}

	// The worker has written minikube's config file. Saving it again brings our copy of it up to date.
	if err := e.Op.Store.Configure(func(*home.Config) error { return nil }); err != nil {
		return err
	}
	return e.Op.Store.Update(func(record *home.Record) {
		record.Addons = r.Spec.Values.ListedAddons()
		record.StaleAddons = nil
		record.AddonSettings = slices.Sorted(maps.Keys(declaredSettings(r.Spec)))
	})
}

func (r Cluster) enableAndDisable(ctx context.Context, h *operation.Handle) error {
	enable, disable := r.addonsToApply(ctx, h.Cluster)
	if len(enable) == 0 && len(disable) == 0 {
		return nil
	}
	if slices.Contains(enable, options.AutoPauseAddon) {
		observe.KeepAwake(h.Cluster)
	}

	err := h.Store.Update(func(record *home.Record) {
		record.Addons = set.Union(record.Addons, r.Spec.Values.ListedAddons())
		record.StaleAddons = set.Union(record.StaleAddons, disable)
	})
	if err != nil {
		return err
	}
	return runAddonJob(ctx, h, enable, disable)
}

// addonsToApply adds to diffAddons the addons that the profile has enabled, but that must be applied again.
// An addon that is in both lists is disabled first, and then enabled.
func (r Cluster) addonsToApply(ctx context.Context, c *observe.Cluster) (enable, disable []string) {
	enable, disable = diffAddons(r.Spec, c)
	if !slices.Contains(disable, linked.Provisioner) && provisionerLost(ctx, c) {
		enable = set.Union(enable, []string{linked.Provisioner})
	}

	listed := r.Spec.Values.ListedAddons()
	for _, name := range set.Without(c.Record.StaleAddons, disable...) {
		if !c.Addons[name] {
			continue
		}
		enable = set.Union(enable, []string{name})
		needsNewPods := slices.Contains(linked.ReadSettingsOnce, name)
		if needsNewPods && slices.Contains(listed, name) {
			disable = set.Union(disable, []string{name})
		}
	}
	return enable, disable
}

// runAddonJob has a worker disable and enable addons, within the operation's timeout.
func runAddonJob(ctx context.Context, h *operation.Handle, enable, disable []string) error {
	bounded, cancel := context.WithTimeout(ctx, h.Timeout)
	defer cancel()
	jobErr := h.Jobs.Do(bounded, job.Job{Kind: job.Addons, Enable: enable, Disable: disable}, nil)

	timedOut := bounded.Err() != nil && ctx.Err() == nil
	if jobErr != nil && timedOut {
		images := linked.AddonImages(&h.Cluster.ClusterConfig, enable)
		stuckPod := h.Cluster.API.StuckPod(ctx, h.Cluster.Health, images)
		return fmt.Errorf("after %s (waitTimeout), the addons %s were not all up%s",
			h.Timeout, strings.Join(enable, ", "), stuckPod)
	}

	// A job that has failed may have changed the profile too.
	readErr := h.Store.Reread()
	if jobErr != nil {
		return jobErr
	}
	return readErr
}

// awaitWorkloads waits until the Deployments and DaemonSets of the listed addons are available.
func (r Cluster) awaitWorkloads(ctx context.Context, e *reconcile.Env) error {
	images := linked.AddonImages(&e.Op.Cluster.ClusterConfig, r.Spec.Values.ListedAddons())
	return e.Op.Poll(ctx, func(ctx context.Context) string {
		return e.Op.Cluster.API.AddonProblem(ctx, e.Op.Cluster.Health, images)
	})
}
