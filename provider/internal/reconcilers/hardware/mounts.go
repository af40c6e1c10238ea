package hardware

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

// Mounts records the mounts of a new cluster, and restarts a cluster when the host has replaced a mounted file or
// folder. A changed list of mounts needs new containers, which Cluster makes.
type Mounts struct{ Spec *spec.Cluster }

// PlanBuild is part of reconcile.Builder.
func (r Mounts) PlanBuild(_ context.Context, c *observe.Cluster) []reconcile.Change {
	if r.Spec.Values[options.Mounts] == nil && c.Record.Mounts == nil {
		return nil
	}
	check := func(ctx context.Context) error {
		if c.Site.World.Enclosure == nil || !hasEngine(ctx, c) {
			return nil
		}
		return checkInput(ctx, c, options.Mounts, r.Spec.Values[options.Mounts], nil)
	}
	return []reconcile.Change{
		{Input: options.Mounts, Phase: reconcile.Host, Refusal: r.checkDriver(c), Apply: r.recordMounts},
		{Input: options.Mounts, Check: check},
	}
}

// Plan is part of reconcile.Reconciler.
func (r Mounts) Plan(ctx context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if refusal := r.checkDriver(c); refusal != nil {
		// Where minikube chooses the driver, no check can know it beforehand, so the create itself must fail.
		fail := func(context.Context, *reconcile.Env) error { return refusal }
		return []reconcile.Change{{Input: options.Mounts, Phase: reconcile.Running, Refusal: refusal, Apply: fail}}, nil
	}

	containerRuns := c.Machines.Engine() != nil && c.Machines.State(c.Name) == job.Running
	if !r.Spec.Running || !containerRuns || len(bindMounts(c)) == 0 {
		return nil, nil
	}

	report := cachedMountReport(ctx, c)
	var plan []reconcile.Change
	for _, warning := range report.warnings {
		plan = append(plan, reconcile.Change{Input: options.Mounts, Warning: warning})
	}
	if len(report.stale) > 0 {
		drift := "the host has replaced what is mounted at " + strings.Join(report.stale, ", ")
		plan = append(plan, reconcile.Change{
			Input:   options.Mounts,
			Phase:   reconcile.Stopped,
			Needs:   reconcile.Restart,
			Drift:   drift,
			Warning: "The cluster restarts, since " + drift,
		})
	}
	return plan, nil
}

func (r Mounts) recordMounts(_ context.Context, e *reconcile.Env) error {
	return e.Op.Store.Update(func(record *home.Record) { record.Mounts = r.Spec.Values[options.Mounts] })
}

// checkDriver refuses mounts unless the nodes are containers on this host.
func (r Mounts) checkDriver(c *observe.Cluster) error {
	if r.Spec.Values[options.Mounts] == nil || r.Spec.IsUnknown(options.Driver) {
		return nil
	}

	hasContainers := c.HasContainerNodes()
	switch {
	case !hasContainers && c.Config != nil:
		return fmt.Errorf("mounts: %w", rules.CantMount(c.Driver))
	case hasContainers && !c.Machines.Traits().Local:
		return errors.New("mounts: the container engine is on another host, and can't reach this one's folders; " +
			"use files or an Image, or mountString for a folder of that host")
	}
	return nil
}

// checkSources fails if the engine can't reach the source of a mount.
func checkSources(ctx context.Context, c *observe.Cluster, mounts []options.HostMount) error {
	for _, mount := range mounts {
		if _, err := enginePath(ctx, c, mount.HostPath); err != nil {
			return err
		}
	}
	return nil
}

// enginePath returns the path by which the engine knows the source of a mount.
func enginePath(ctx context.Context, c *observe.Cluster, source string) (string, error) {
	caller, err := c.Machines.Engine().Caller(ctx)
	if err != nil {
		return "", err
	}
	return caller.EnginePath(source)
}
