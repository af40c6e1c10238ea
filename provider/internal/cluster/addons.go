package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/assets"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// addonChange is what it takes to bring a cluster's addons to the listed ones, with their settings.
type addonChange struct {
	waiter
	values                  options.Values
	listed, enable, disable []string
	// edited are the addons whose declared settings have changed.
	edited []string
}

func (a addonChange) none() bool {
	return len(a.enable)+len(a.disable)+len(a.c.Record.StaleAddons) == 0
}

func defaultAddons() []string { return linked.Builtin().DefaultAddons }

// newAddons compares the listed addons with the profile's. Only those that were listed before
// are ever disabled. A new cluster must have the defaults too: minikube only warns when one fails.
func newAddons(w waiter, values, old options.Values, created bool) addonChange {
	c, change := w.c, addonChange{waiter: w, values: values, listed: values.ListedAddons()}
	if !c.HasKubernetes() {
		return change
	}
	var defaults []string
	if c.manager.Library.Effective(values, options.InstallAddons).Bool() {
		defaults = defaultAddons()
	}
	wanted := change.listed
	if created {
		wanted = union(wanted, defaults)
	}
	for _, name := range wanted {
		if !c.Config.Addons[name] || slices.Contains(c.Record.Disabling, name) {
			change.enable = append(change.enable, name)
		}
	}
	for _, name := range union(c.Record.Addons, old.ListedAddons()) {
		if !slices.Contains(change.listed, name) && !slices.Contains(defaults, name) && assets.Addons[name] != nil {
			change.disable = append(change.disable, name)
		}
	}
	change.edited = editedAddons(old, values)
	return change
}

func (a addonChange) apply(ctx context.Context) error {
	c := a.c
	return inOrder(ctx,
		local(a.stageSettings),
		a.storeCredentials,
		a.assignRange,
		a.renewingBalancer(a.enableAndDisable),
		local(func() error {
			c.Record.Addons, c.Record.Disabling, c.Record.StaleAddons = a.listed, nil, nil
			c.Record.AddonSettings = slices.Sorted(maps.Keys(a.settings()))
			return c.saveProfile()
		}),
	)
}

func (a addonChange) enableAndDisable(ctx context.Context) error {
	c := a.c
	if !slices.Contains(a.disable, linked.Provisioner) && c.provisionerLost(ctx) {
		a.enable = union(a.enable, []string{linked.Provisioner})
	}
	for _, name := range without(c.Record.StaleAddons, a.disable...) {
		if !c.Config.Addons[name] {
			continue
		}
		a.enable = union(a.enable, []string{name})
		if slices.Contains(linked.ReadSettingsOnce, name) && slices.Contains(a.listed, name) {
			a.disable = union(a.disable, []string{name})
		}
	}
	if len(a.enable)+len(a.disable) == 0 {
		return nil
	}
	if slices.Contains(a.enable, options.AutoPauseAddon) {
		c.keepAwake()
	}
	c.Record.Addons, c.Record.Disabling = union(c.Record.Addons, a.listed), union(c.Record.Disabling, a.disable)
	return inOrder(ctx, local(c.saveRecord), a.runJob, local(c.LoadConfig))
}

func (a addonChange) runJob(ctx context.Context) error {
	bounded, cancel := context.WithTimeout(ctx, a.limit)
	defer cancel()
	err := a.c.jobs().Do(bounded, job.Job{Kind: job.Addons, Enable: a.enable, Disable: a.disable}, nil)
	if err != nil && ctx.Err() == nil && bounded.Err() != nil {
		return fmt.Errorf("after %s (waitTimeout), the addons %s were not all up%s",
			a.limit, strings.Join(a.enable, ", "), a.c.api.StuckPod(ctx, a.c.health, linked.AddonImages(a.c.Config, a.enable)))
	}
	return err
}

// awaitWorkloads waits until the Deployments and DaemonSets of the listed addons are available.
func (a addonChange) awaitWorkloads(ctx context.Context) error {
	images := linked.AddonImages(a.c.Config, a.listed)
	return a.poll(ctx, func(ctx context.Context) string { return a.c.api.AddonTrouble(ctx, a.c.health, images) })
}

// provisionerLost reports whether the storage provisioner's pod went with a drained node.
func (c *Cluster) provisionerLost(ctx context.Context) bool {
	return c.api != nil && c.Config.Addons[linked.Provisioner] && c.api.LacksProvisioner(ctx)
}

func (c *Cluster) restoreProvisioner(ctx context.Context) error {
	if !c.provisionerLost(ctx) {
		return nil
	}
	return c.jobs().Do(ctx, job.Job{Kind: job.Addons, Enable: []string{linked.Provisioner}}, nil)
}
