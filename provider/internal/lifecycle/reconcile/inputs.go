package reconcile

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Reader is a Reconciler with inputs that can change outside Pulumi.
type Reader interface {
	// Read returns those inputs as the cluster has them.
	Read(c *observe.Cluster, declared options.Values) options.Values
}

// Importer is a Reconciler with inputs that an import prints.
type Importer interface {
	// Import adds those that differ from what a new cluster would get.
	Import(ctx context.Context, c *observe.Cluster, values options.Values)
}

// Import returns the inputs that would make this cluster on this machine.
func (l Loop) Import(ctx context.Context, c *observe.Cluster) options.Values {
	values := options.Values{}
	for _, r := range l {
		if importer, imports := r.(Importer); imports {
			importer.Import(ctx, c, values)
		}
	}
	maps.DeleteFunc(values, func(_ string, value options.Value) bool { return value == nil })
	return values
}

// Inputs are what a program asks of a cluster that exists.
type Inputs struct {
	Old  options.Values
	Next *options.Parsed
	// Ignored names those whose changes outside Pulumi are to stay. Kept ones always stay as the cluster has them.
	Ignored, Kept []string
	// Creates is set for a cluster that an interrupted create has left.
	Creates bool
}

// Resolve returns their spec.
func (l Loop) Resolve(c *observe.Cluster, in Inputs) *spec.Spec {
	// What an operation of ours has left undone was not changed outside.
	if c.Presence != observe.Present || c.Record.Unfinished {
		in.Ignored = nil
	}
	keep := func(declared options.Values) options.Values {
		values := options.Values(maps.Collect(maps.All(declared)))
		for _, r := range l {
			if reader, reads := r.(Reader); reads {
				for name, value := range reader.Read(c, declared) {
					if slices.Contains(slices.Concat(in.Ignored, in.Kept), name) || slices.Contains(in.Ignored, "*") {
						values[name] = value
					}
				}
			}
		}
		return values
	}
	s := spec.Resolve(c, keep(in.Old), &options.Parsed{Values: keep(in.Next.Values), Unknown: in.Next.Unknown})
	s.Creates = in.Creates
	return s
}

// Update changes or heals a cluster in place. claim is written once nothing has refused that.
func (l Loop) Update(ctx context.Context, h *operation.Handle, in Inputs, claim func(*home.Record)) error {
	s := l.Resolve(h.Cluster, in)
	plan, err := l.Plan(ctx, s, h.Cluster)
	if err == nil && plan.Needs() == Replace {
		err = errors.New("the change now needs a new cluster, which the preview did not show; run `pulumi up` again")
	}
	if err := step.Run(ctx, step.Result(err), step.If(plan.Due(), plan.Check), h.Store.Note(claim)); err != nil {
		return err
	} else if plan.Due() {
		return l.Run(ctx, h, s, plan, nil)
	}
	err = h.Store.Update(func(r *home.Record) {
		r.StartArgs, r.Unusable = boot.StartArgs(s.Values), r.Unusable && h.Cluster.Status != observe.Running
	})
	if err != nil || !h.Cluster.HasFaultInObjects() || !s.Usable {
		return err
	}
	// The wait of an earlier run may have ended just too soon. Diff has warned of what stays.
	h.Timeout = min(h.Timeout, observe.RecoveryTime)
	_ = boot.NewStarter(h, s).AwaitUsable(ctx, h.Cluster.NodesOf(""))
	return h.Reload(ctx)
}
