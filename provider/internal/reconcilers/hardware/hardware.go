// Package hardware gives nodes their sizes, containers, mounts and runtime settings in place.
//
// The record keeps the values from before, and the machines keep the old container, until the cluster is usable again.
package hardware

import (
	"context"
	"slices"
	"strconv"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/hostpaths"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// Cluster changes the nodes of the container drivers, whose data is in a volume. With other drivers, the package
// flags treats these inputs as the table of options says.
type Cluster struct {
	Spec *spec.Cluster
	// Revive gives the cluster its former status, after a failed change was taken back.
	Revive func(ctx context.Context, h *operation.Handle, status string) error
}

// Plan is part of reconcile.Reconciler.
func (r Cluster) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if c.Machines.Volumes() == nil {
		return nil, nil
	}
	edited := r.edits(c)
	plan := slices.Concat(upkeep(r.Spec.Target), edited, r.followUps(c, edited.Needs() == reconcile.Restart))
	if lacksContainers(c, c.Nodes) {
		plan = append(plan, reconcile.Change{
			Phase: reconcile.Stopped,
			Needs: reconcile.Live,
			Check: func(ctx context.Context) error { return checkLostControlPlanes(ctx, c) },
			Apply: r.recreateLost,
		})
	}
	plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Apply: r.verifyNewContainers})
	return append(plan, planRegistries(c)...), nil
}

// Revival gives a revived cluster the containers that it lacks.
type Revival struct{ Target spec.Target }

// Plan is part of reconcile.Reconciler.
func (r Revival) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if c.Machines.Volumes() == nil {
		return nil, nil
	}
	plan := upkeep(r.Target)
	if lacksContainers(c, c.Nodes) {
		apply := func(ctx context.Context, e *reconcile.Env) error {
			return recreate(ctx, e.Op, lost(e.Op.Cluster, e.Op.Cluster.Nodes), nil)
		}
		plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Needs: reconcile.Live, Apply: apply})
	}
	return append(plan, planRegistries(c)...), nil
}

// upkeep returns the changes that every run makes to containers.
func upkeep(target spec.Target) reconcile.Plan {
	settle := func(ctx context.Context, e *reconcile.Env) error { return settle(ctx, e.Op, target.Interrupted) }
	return reconcile.Plan{
		{Phase: reconcile.Machines, Apply: settle},
		{Phase: reconcile.APIReady, Apply: guardHostPaths},
	}
}

func planRegistries(c *observe.Cluster) []reconcile.Change {
	if !c.Record.IsPending(options.InsecureRegistry) {
		return nil
	}
	return []reconcile.Change{{Input: options.InsecureRegistry, Phase: reconcile.Running, Apply: retireRegistries}}
}

func (r Cluster) edits(c *observe.Cluster) (plan reconcile.Plan) {
	s := r.Spec
	for _, o := range s.Edited {
		kind, value := c.MachineChange(o), s.Values[o.Name]
		if kind == 0 {
			continue
		}
		change := reconcile.Change{Input: o.Name, Edit: true, Phase: reconcile.Host, Needs: reconcile.NeedOf(kind.Change()), MayRestart: true, Apply: stage(s, o)}
		lifts := value.String() == "no-limit" || o.Name == options.Cpus && value == nil && s.CPULimitChanges
		if s.IsUnknown(o.Name) || lifts || !c.Machines.Traits().LiveLimits {
			change.Needs = reconcile.Restart
		}
		change.Check = checkValue(c, o.Name, value, slices.Concat(c.ExposedPorts, c.Record.LastWorking[options.Ports]))
		plan = append(plan, change)
	}
	if plan.Needs() == reconcile.Restart {
		plan = append(plan, reconcile.Change{Check: func(ctx context.Context) error { return hostpaths.Check(ctx, c, machines.InNewContainer) }})
	}
	// A limit is lifted only by an edit, since that takes a new container. One that is missing is set along with any change.
	if s.LimitsCPUs && !c.Record.LimitsCPUs {
		plan = append(plan, reconcile.Change{Input: options.Cpus, Phase: reconcile.Host, Apply: func(_ context.Context, e *reconcile.Env) error {
			return e.Op.Store.Update(func(r *home.Record) {
				if r.LimitsCPUs = true; s.CPULimitChanges && c.Machines.Traits().LiveLimits {
					r.AddPending(options.Cpus)
				}
			})
		}})
	}
	return plan
}

// stage writes a value into the profile, and remembers the last one that worked.
func stage(s *spec.Cluster, o *options.Option) func(context.Context, *reconcile.Env) error {
	return func(ctx context.Context, e *reconcile.Env) error {
		before, known := e.Op.Cluster.Record.LastWorking[o.Name]
		if !known {
			before, _ = e.Op.Cluster.Stored(o)
		}
		value := e.Op.Cluster.Site.Library.Effective(s.Values, o.Name)
		if o.Chosen != "" && s.Values[o.Name] == nil { // left unset after a change that failed
			value = before
		}
		if o.MachineChange == options.NewLimits && value.String() == "max" {
			most, err := capacity(ctx, e.Op.Cluster, o.Name)
			if err != nil {
				return err
			}
			value = options.Value{strconv.Itoa(most)}
		}
		return e.Op.Store.Stage(o.Name, func(r *home.Record) {
			r.Store(o, value)
			if r.KeepLastWorking(o.Name, before); o.Name == options.Cpus {
				r.LimitsCPUs = s.LimitsCPUs
			}
		}, func(c *home.Config) error { return c.Store(o, value) })
	}
}

func isPending(c *observe.Cluster, kind options.MachineChange) bool {
	return slices.ContainsFunc(c.Record.Pending, func(name string) bool { return c.MachineChange(options.Named(name)) == kind })
}

// followUps is the work on the machines that the profile's values still need.
func (r Cluster) followUps(c *observe.Cluster, restarts bool) (plan []reconcile.Change) {
	if isPending(c, options.RuntimeSettings) {
		plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Needs: reconcile.Restart, Apply: renewRuntime})
	}
	switch {
	case isPending(c, options.NewContainer):
		plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Needs: reconcile.Restart, Apply: r.recreateAll})
	case isPending(c, options.NewLimits) && restarts:
		plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Apply: r.resize})
	case isPending(c, options.NewLimits):
		plan = append(plan, reconcile.Change{Phase: reconcile.Machines, Apply: r.resize})
	}
	if len(revertible(c)) > 0 {
		plan = append(plan, reconcile.Change{Phase: reconcile.Failure, Apply: r.undo})
	}
	return append(plan, reconcile.Change{Phase: reconcile.Commit, Apply: commit})
}
