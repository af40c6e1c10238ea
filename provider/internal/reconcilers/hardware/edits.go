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
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// planEdits returns the changes that write the edited inputs into the profile. planPending then takes them to the
// machines.
func (r Cluster) planEdits(c *observe.Cluster) reconcile.Plan {
	var plan reconcile.Plan
	for _, o := range r.Spec.Edited {
		if c.MachineChange(o) != 0 {
			plan = append(plan, r.planEdit(c, o))
		}
	}

	if plan.Needs() == reconcile.Restart {
		check := func(ctx context.Context) error { return hostpaths.Check(ctx, c, machines.InNewContainer) }
		plan = append(plan, reconcile.Change{Check: check})
	}

	// A missing CPU limit is set along with any change. Only an edit removes one, since that takes a new container.
	if r.Spec.LimitsCPUs && !c.Record.LimitsCPUs {
		plan = append(plan, reconcile.Change{Input: options.Cpus, Phase: reconcile.Host, Apply: r.stageCPULimit})
	}
	return plan
}

func (r Cluster) planEdit(c *observe.Cluster, o *options.Option) reconcile.Change {
	s := r.Spec
	value := s.Values[o.Name]

	needs := reconcile.NeedOf(c.MachineChange(o).Change())
	unsetsCPUs := o.Name == options.Cpus && value == nil && s.CPULimitChanges
	removesLimit := value.String() == "no-limit" || unsetsCPUs
	if s.IsUnknown(o.Name) || removesLimit || !c.Machines.Traits().LiveLimits {
		needs = reconcile.Restart
	}

	ownPorts := slices.Concat(c.ExposedPorts, c.Record.LastWorking[options.Ports])
	return reconcile.Change{
		Input:      o.Name,
		Edit:       true,
		Phase:      reconcile.Host,
		Needs:      needs,
		MayRestart: true,
		Check:      func(ctx context.Context) error { return checkInput(ctx, c, o.Name, value, ownPorts) },
		Apply:      func(ctx context.Context, e *reconcile.Env) error { return r.stageInput(ctx, e.Op, o) },
	}
}

// stageInput writes an input's value into the profile, and records the last value that worked.
func (r Cluster) stageInput(ctx context.Context, h *operation.Handle, o *options.Option) error {
	c := h.Cluster
	lastWorking, recorded := c.Record.LastWorking[o.Name]
	if !recorded {
		lastWorking, _ = c.Stored(o)
	}

	value := c.Site.Library.Effective(r.Spec.Values, o.Name)
	if o.Chosen != "" && r.Spec.Values[o.Name] == nil {
		// The input has no fixed default, and the program has removed it after a change that failed.
		value = lastWorking
	}
	if o.MachineChange == options.NewLimits && value.String() == "max" {
		most, err := engineCapacity(ctx, c, o.Name)
		if err != nil {
			return err
		}
		value = options.Value{strconv.Itoa(most)}
	}

	editRecord := func(record *home.Record) {
		record.Store(o, value)
		record.KeepLastWorking(o.Name, lastWorking)
		if o.Name == options.Cpus {
			record.LimitsCPUs = r.Spec.LimitsCPUs
		}
	}
	return h.Store.Stage(o.Name, editRecord, func(settings *home.Config) error { return settings.Store(o, value) })
}

// stageCPULimit records that the nodes are to have a CPU limit. Where running containers can take the limit, it makes
// cpus pending, so that they get it in this run.
func (r Cluster) stageCPULimit(_ context.Context, e *reconcile.Env) error {
	resizeNow := r.Spec.CPULimitChanges && e.Op.Cluster.Machines.Traits().LiveLimits
	return e.Op.Store.Update(func(record *home.Record) {
		record.LimitsCPUs = true
		if resizeNow {
			record.AddPending(options.Cpus)
		}
	})
}
