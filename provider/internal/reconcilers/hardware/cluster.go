// Package hardware changes the sizes, containers, mounts and runtime settings of nodes, and keeps their data.
//
// A change can be undone until the cluster is usable again. For that, the record keeps the last values that worked,
// and a node that gets a new container keeps its old one as a spare.
package hardware

import (
	"context"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

// Cluster changes the nodes of the container drivers, whose data is in a volume. With other drivers, the package
// flags treats these inputs as the table of options says.
type Cluster struct {
	Spec *spec.Cluster
	// Revive gives the cluster its former status, after a failed change was taken back.
	Revive func(ctx context.Context, h *operation.Handle, status string) error
}

// PlanBuild is part of reconcile.Builder. It refuses, before anything is made, the values that a change in place
// would refuse.
func (r Cluster) PlanBuild(_ context.Context, c *observe.Cluster) []reconcile.Change {
	s := r.Spec
	if s.IsUnknown(options.Driver) {
		return nil
	}

	plan := []reconcile.Change{{Check: func(ctx context.Context) error { return r.checkEnclosure(ctx, c) }}}
	checked := []string{options.Cpus, options.ListenAddress, options.Memory, options.MountString, options.Ports}
	for _, name := range checked {
		if name == options.Memory && s.Values[options.Force].Bool() {
			continue
		}
		check := func(ctx context.Context) error {
			if s.Values[name] == nil || !hasEngine(ctx, c) {
				return nil
			}
			return checkInput(ctx, c, name, s.Values[name], s.Old[options.Ports])
		}
		plan = append(plan, reconcile.Change{Input: name, Check: check})
	}

	if s.Values[options.Network] != nil && !s.IsUnknown(options.StaticIp, options.Subnet) {
		check := func(ctx context.Context) error {
			if !hasEngine(ctx, c) {
				return nil
			}
			return ipam.PreviewNetwork(ctx, c, s.Values)
		}
		plan = append(plan, reconcile.Change{Input: options.Network, Check: check})
	}
	return plan
}

// Plan is part of reconcile.Reconciler.
func (r Cluster) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if !c.HasContainerNodes() {
		return nil, nil
	}

	edits := r.planEdits(c)
	restarts := edits.Needs() == reconcile.Restart
	plan := slices.Concat(planUpkeep(r.Spec.Target), edits, r.planPending(c, restarts))

	if len(undoableValues(c)) > 0 {
		plan = append(plan, reconcile.Change{Phase: reconcile.Failure, Apply: r.undoChanges})
	}
	commit := func(ctx context.Context, e *reconcile.Env) error { return commitChanges(ctx, e.Op) }
	plan = append(plan, reconcile.Change{Phase: reconcile.Commit, Apply: commit})

	if lacksContainers(c, c.Nodes) {
		plan = append(plan, reconcile.Change{
			Phase: reconcile.Stopped,
			Needs: reconcile.Live,
			Check: func(ctx context.Context) error { return checkLostControlPlanes(ctx, c) },
			Apply: r.recreateLost,
		})
	}
	plan = append(plan, r.planAPIPort(c)...)
	plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Apply: r.verifyNewContainers})
	return append(plan, planInsecureRegistries(c)...), nil
}

// planPending returns the work on the machines for the values that are in the profile, and not yet in effect.
func (r Cluster) planPending(c *observe.Cluster, restarts bool) reconcile.Plan {
	var plan reconcile.Plan
	if isPending(c, options.RuntimeSettings) {
		plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Needs: reconcile.Restart, Apply: renewRuntime})
	}
	switch {
	case isPending(c, options.NewContainer):
		// A new container gets the new limits too.
		plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Needs: reconcile.Restart, Apply: r.recreateAll})
	case isPending(c, options.NewLimits) && restarts:
		plan = append(plan, reconcile.Change{Phase: reconcile.Stopped, Apply: r.resize})
	case isPending(c, options.NewLimits):
		plan = append(plan, reconcile.Change{Phase: reconcile.Machines, Apply: r.resize})
	}
	return plan
}

// isPending reports whether a pending input needs that kind of change to the machines.
func isPending(c *observe.Cluster, kind options.MachineChange) bool {
	needsKind := func(name string) bool { return c.MachineChange(options.Named(name)) == kind }
	return slices.ContainsFunc(c.Record.Pending, needsKind)
}

// resize gives the cluster's own nodes their size. If that takes a new container, it stops the cluster first.
func (r Cluster) resize(ctx context.Context, e *reconcile.Env) error {
	needNew, err := resizeInPlace(ctx, e.Op.Cluster, e.Op.Cluster.OwnNodes())
	if err != nil || len(needNew) == 0 {
		return err
	}
	if err := boot.Stop(ctx, e.Op); err != nil {
		return err
	}
	return recreateContainers(ctx, e.Op, needNew, r.Spec.Values)
}

func (r Cluster) recreateAll(ctx context.Context, e *reconcile.Env) error {
	return recreateContainers(ctx, e.Op, e.Op.Cluster.Nodes, r.Spec.Values)
}

func (r Cluster) recreateLost(ctx context.Context, e *reconcile.Env) error {
	lost := withoutContainer(e.Op.Cluster, e.Op.Cluster.Nodes)
	return recreateContainers(ctx, e.Op, lost, r.Spec.Values)
}

func renewRuntime(ctx context.Context, e *reconcile.Env) error {
	return e.Op.Jobs.Do(ctx, job.Job{Kind: job.RenewRuntime}, nil)
}
