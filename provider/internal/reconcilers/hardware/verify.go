package hardware

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// addressInputs are the inputs that decide a node's address.
var addressInputs = []string{options.Network, options.StaticIp, options.Subnet}

// verifyNewContainers compares the containers that have yet to start Kubernetes with the inputs.
func (r Cluster) verifyNewContainers(ctx context.Context, e *reconcile.Env) error {
	c := e.Op.Cluster
	for _, n := range c.Nodes {
		if !slices.Contains(c.Record.Unstarted, c.Machine(n)) {
			continue
		}
		if err := r.verifyContainer(ctx, e, n); err != nil {
			return err
		}
	}
	return nil
}

// verifyContainer fails when a node's new container lacks an input that this run is changing, or has lost its address.
// It only warns of an input that the cluster has done without so far, since that must not keep it from healing.
func (r Cluster) verifyContainer(ctx context.Context, e *reconcile.Env, n config.Node) error {
	c := e.Op.Cluster
	droppedInputs, err := boot.DroppedInputs(ctx, c, n, r.Spec.Values)
	if err != nil || len(droppedInputs) == 0 {
		return err
	}
	moved, err := hasLeftItsNetwork(ctx, c, e.Found)
	if err != nil {
		return err
	}

	var failures []error
	for _, dropped := range droppedInputs {
		lostAddress := moved && slices.Contains(addressInputs, dropped.Input)
		if c.Record.IsPending(dropped.Input) || lostAddress {
			failures = append(failures, dropped)
		} else {
			c.Log.Warning(dropped.Error())
		}
	}
	if len(failures) == 0 {
		return nil
	}

	if err := rejectContainer(e.Op, e.Found, n); err != nil {
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// hasLeftItsNetwork reports whether the first node is on another network than in the earlier observation.
func hasLeftItsNetwork(ctx context.Context, c, earlier *observe.Cluster) (bool, error) {
	network, err := c.Machines.Network(ctx)
	if err != nil || network == nil {
		return false, err
	}
	oldAddress, _ := netip.ParseAddr(earlier.Nodes[0].IP)
	return oldAddress.IsValid() && !network.Subnet.Contains(oldAddress), nil
}

// rejectContainer records a node's container as incomplete, so that the next run makes another. It puts the address
// that the node had in the earlier observation back into the profile, for that next container.
func rejectContainer(h *operation.Handle, earlier *observe.Cluster, n config.Node) error {
	machine := h.Cluster.Machine(n)
	if err := h.Store.Update(func(record *home.Record) { record.Recreating = machine }); err != nil {
		return err
	}

	isThisNode := func(other config.Node) bool { return other.Name == n.Name }
	return h.Store.Configure(func(settings *home.Config) error {
		if before := slices.IndexFunc(earlier.Nodes, isThisNode); before >= 0 {
			now := slices.IndexFunc(settings.Nodes, isThisNode)
			settings.Nodes[now].IP = earlier.Nodes[before].IP
		}
		return nil
	})
}
