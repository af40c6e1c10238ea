package nodes

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/step"
)

// dropLost erases the nodes that are gone or never joined, so that a start has nothing to rebuild. New ones are added later.
func dropLost(ctx context.Context, e *reconcile.Env) error {
	before := len(e.Nodes)
	for _, n := range e.Spec.Nodes(e.Cluster) {
		halfMade, err := isHalfMade(ctx, e, n)
		if err == nil && !halfMade && e.StateOf(n) == job.Missing && n.ControlPlane {
			err = fmt.Errorf("the control plane node %s is gone, and etcd still counts it; replace the cluster", e.Machine(n))
		} else if err == nil && (halfMade || e.StateOf(n) == job.Missing) {
			err = erase(ctx, e.Handle, n)
		}
		if err != nil {
			return err
		}
	}
	return step.If(len(e.Nodes) < before, e.Reload)(ctx)
}

// isHalfMade reports whether a node's addition was cut short before pods could use it.
func isHalfMade(ctx context.Context, e *reconcile.Env, n config.Node) (bool, error) {
	machine, known := e.Machine(n), e.Health.Nodes[e.KubeName(n)]
	cutShort := e.Found.Record.IsPending(options.Nodes) && n.Name == e.NodesOf("")[len(e.NodesOf(""))-1].Name
	if pool := e.PoolOf(n); pool != "" {
		cutShort = slices.ContainsFunc(slices.Collect(maps.Values(e.Found.Record.Pools)), func(p *home.PoolRecord) bool {
			return p.Unfinished && slices.Contains(p.Nodes, machine)
		})
	}
	switch reported := known != nil && known.Status.NodeInfo.KubeletVersion != ""; {
	case !cutShort || machine == e.Name:
		return false, nil
	case !reported && e.StateOf(n) == job.Missing || !e.HasKubernetes():
		return e.StateOf(n) == job.Missing || !home.Exists(e.Home.MachinePath(machine, home.ConfigFile)), nil
	case !reported:
		joined, err := e.Machines.Joined(ctx, machine)
		return !joined && err == nil, err
	}
	// A control plane may have joined as a node and not as a member of etcd, after which kubeadm gives it its role.
	if _, complete := known.Labels["node-role.kubernetes.io/control-plane"]; complete || !n.ControlPlane {
		return false, nil
	}
	claims, err := claimsOn(ctx, e.Cluster, machine)
	return len(claims) == 0 && err == nil && e.StateOf(n) == job.Running, err
}

// repair has Kubernetes know exactly the running nodes, with their pools' marks and a kubelet that runs.
func repair(ctx context.Context, e *reconcile.Env) error {
	if e.API == nil || e.Boot.Built {
		return nil
	}
	if err := step.Run(ctx, step.On(e.Handle, forgetDeparted), step.On(e.Handle, undoDrain)); err != nil {
		return err
	}
	var troubled []config.Node
	for _, n := range e.Spec.Nodes(e.Cluster) {
		if e.MachineTrouble(n) != "" {
			continue
		}
		err := markNode(ctx, e, n)
		// A kubelet registers its node only when it starts.
		if err == nil && e.Health.Nodes[e.KubeName(n)] == nil {
			err = boot.RestartKubelet(ctx, e.Cluster, n)
		}
		if err != nil {
			return err
		} else if e.NodeTrouble(n) != "" && (!e.Restarts || e.Boot.Started) {
			troubled = append(troubled, n)
		}
	}
	return boot.RenewKubelets(ctx, e.Handle, boot.HalfStopped(ctx, e.Cluster, troubled))
}
