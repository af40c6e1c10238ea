package hardware

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

var addressInputs = []string{options.Network, options.StaticIp, options.Subnet}

// checkLostNetwork fails when the cluster's network went with its containers, and its declared range is no longer free.
func checkLostNetwork(ctx context.Context, c *observe.Cluster, inputs options.Values) error {
	subnet := ipam.SubnetOf(c, inputs)
	if !subnet.IsValid() {
		return nil
	}
	exists, err := subnet.NetworkExists(ctx, c)
	if err != nil || exists {
		return err
	}
	return subnet.Check(ctx, c)
}

// verifyNewContainers compares the containers that have yet to start Kubernetes with the inputs.
func (r Cluster) verifyNewContainers(ctx context.Context, e *reconcile.Env) error {
	for _, n := range e.Op.Cluster.Nodes {
		if !slices.Contains(e.Op.Cluster.Record.Unstarted, e.Op.Cluster.Machine(n)) {
			continue
		}
		if err := r.verify(ctx, e, n); err != nil {
			return err
		}
	}
	return nil
}

// verify only warns of an input that the cluster has done without so far, since that must not keep it from healing.
func (r Cluster) verify(ctx context.Context, e *reconcile.Env, n config.Node) error {
	dropped, err := boot.DroppedInputs(ctx, e.Op.Cluster, n, r.Spec.Values)
	if err != nil || len(dropped) == 0 {
		return err
	}
	moved, err := hasLeftItsNetwork(ctx, e)
	if err != nil {
		return err
	}

	var failures []error
	for _, one := range dropped {
		if e.Op.Cluster.Record.IsPending(one.Input) || moved && slices.Contains(addressInputs, one.Input) {
			failures = append(failures, one)
		} else {
			e.Op.Cluster.Log.Warning(one.Error())
		}
	}
	if len(failures) == 0 {
		return nil
	}
	return errors.Join(append(failures, reject(e, n))...)
}

// hasLeftItsNetwork reports whether the first node is on another network than when the operation began.
func hasLeftItsNetwork(ctx context.Context, e *reconcile.Env) (bool, error) {
	network, err := e.Op.Cluster.Machines.Network(ctx)
	if err != nil || network == nil {
		return false, err
	}
	before, _ := netip.ParseAddr(e.Found.Nodes[0].IP)
	return before.IsValid() && !network.Subnet.Contains(before), nil
}

// reject marks a node's container as not whole, so that the next run makes another, for the address that the node had.
func reject(e *reconcile.Env, n config.Node) error {
	err := e.Op.Store.Update(func(r *home.Record) { r.Recreating = e.Op.Cluster.Machine(n) })
	if err != nil {
		return err
	}
	isIt := func(other config.Node) bool { return other.Name == n.Name }
	return e.Op.Store.Configure(func(c *home.Config) error {
		if before := slices.IndexFunc(e.Found.Nodes, isIt); before >= 0 {
			c.Nodes[slices.IndexFunc(c.Nodes, isIt)].IP = e.Found.Nodes[before].IP
		}
		return nil
	})
}
