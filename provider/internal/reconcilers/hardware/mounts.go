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
func (m Mounts) PlanBuild(_ context.Context, c *observe.Cluster) []reconcile.Change {
	s := m.Spec
	if s.Values[options.Mounts] == nil && c.Record.Mounts == nil {
		return nil
	}
	return []reconcile.Change{{Input: options.Mounts, Phase: reconcile.Host, Refusal: checkEngine(s, c), Apply: func(_ context.Context, e *reconcile.Env) error {
		return e.Op.Store.Update(func(r *home.Record) { r.Mounts = s.Values[options.Mounts] })
	}}}
}

func checkEngine(s *spec.Cluster, c *observe.Cluster) error {
	switch {
	case s.Values[options.Mounts] == nil || s.IsUnknown(options.Driver):
		return nil
	case c.Machines.Volumes() == nil && c.Config != nil:
		return fmt.Errorf("mounts: %w", rules.CantMount(c.Driver))
	case c.Machines.Volumes() != nil && !c.Machines.Traits().Local:
		return errors.New("mounts: the container engine is on another host, and can't reach this one's folders; use files or an Image, or mountString for a folder of that host")
	}
	return nil
}

// Plan is part of reconcile.Reconciler.
func (m Mounts) Plan(ctx context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	s := m.Spec
	if err := checkEngine(s, c); err != nil {
		// Where minikube has chosen the driver, only the create itself can fail.
		return []reconcile.Change{{Input: options.Mounts, Phase: reconcile.Running, Refusal: err, Apply: func(context.Context, *reconcile.Env) error { return err }}}, nil
	}
	if !s.Running || c.Machines.Engine() == nil || c.Machines.State(c.Name) != job.Running {
		return nil, nil
	}
	if len(bindMounts(c)) == 0 {
		return nil, nil
	}
	found := examineOnce(ctx, c)
	var plan []reconcile.Change
	for _, doubt := range found.doubts {
		plan = append(plan, reconcile.Change{Input: options.Mounts, Warning: doubt})
	}
	if len(found.stale) > 0 {
		drift := "the host has replaced what is mounted at " + strings.Join(found.stale, ", ")
		plan = append(plan, reconcile.Change{
			Input: options.Mounts, Phase: reconcile.Stopped, Needs: reconcile.Restart,
			Drift: drift, Warning: "The cluster restarts, since " + drift,
		})
	}
	return plan, nil
}
