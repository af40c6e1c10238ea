// Package hardware gives nodes their sizes, containers and runtime settings in place.
//
// The record keeps the values from before, and the machines keep the old container, until the cluster is usable again.
package hardware

import (
	"context"
	"slices"
	"strconv"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/hostpaths"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// Reconciler is for nodes whose data is a volume. With other drivers these inputs go by the table.
type Reconciler struct{}

// Plan is part of reconcile.Reconciler.
func (Reconciler) Plan(ctx context.Context, s *spec.Spec, c *observe.Cluster) (plan []reconcile.Change, err error) {
	if s.Pool != nil {
		plan = poolEdits(s, c)
	}
	if c.Machines.Volumes() == nil {
		return plan, nil
	}
	plan = append(plan, reconcile.Change{Phase: reconcile.Machines, Apply: settle}, reconcile.Change{Phase: reconcile.APIReady, Apply: guardHostPaths})
	if s.Declared() {
		edited := edits(s, c)
		plan = slices.Concat(plan, edited, followUps(c, edited.Needs() == reconcile.Restart))
	}
	lost := slices.ContainsFunc(s.Nodes(c), func(n config.Node) bool { return c.StateOf(n) == job.Removed })
	if lost || len(c.Record.Unstarted) > 0 {
		check := func(ctx context.Context) error { return checkLostControlPlanes(ctx, c) }
		plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Needs: reconcile.Live, Check: step.If(s.Declared(), check), Apply: remakeLost})
	}
	if s.Declared() {
		plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Apply: verifyNewContainers})
	}
	if s.Pool == nil && c.Record.IsPending(options.InsecureRegistry) {
		plan = append(plan, reconcile.Change{Input: options.InsecureRegistry, Phase: reconcile.Running, Apply: retireRegistries})
	}
	return plan, nil
}

func edits(s *spec.Spec, c *observe.Cluster) (plan reconcile.Plan) {
	for _, o := range s.Edited {
		kind, value := c.MachineChange(o), s.Values[o.Name]
		if kind == 0 {
			continue
		}
		change := reconcile.Change{Input: o.Name, Edit: true, Phase: reconcile.Host, Needs: reconcile.NeedOf(kind.Change()), MayRestart: true, Apply: stage(o)}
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
func stage(o *options.Option) func(context.Context, *reconcile.Env) error {
	return func(ctx context.Context, e *reconcile.Env) error {
		s := e.Spec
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
func followUps(c *observe.Cluster, restarts bool) (plan []reconcile.Change) {
	if isPending(c, options.RuntimeSettings) {
		plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Needs: reconcile.Restart, Apply: renewRuntime})
	}
	switch {
	case isPending(c, options.NewContainer):
		plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Needs: reconcile.Restart, Apply: remakeAll})
	case isPending(c, options.NewLimits) && restarts:
		plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Apply: resizeMembers})
	case isPending(c, options.NewLimits):
		plan = append(plan, reconcile.Change{Phase: reconcile.Machines, Apply: resizeMembers})
	}
	if len(revertible(c)) > 0 {
		plan = append(plan, reconcile.Change{Phase: reconcile.Failure, Apply: undo})
	}
	return append(plan, reconcile.Change{Phase: reconcile.Commit, Apply: commit})
}
