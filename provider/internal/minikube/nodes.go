package minikube

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/node"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

func (c *Cluster) runningNodes() []config.Node {
	return slices.DeleteFunc(slices.Clone(c.profile.Nodes), func(n config.Node) bool { return c.machines[c.machineName(n)] != machineRunning })
}

// resize adds or removes nodes, one at a time, until the pool has count. "" is the cluster itself.
func (op *operation) resize(ctx context.Context, pool string, count int) error {
	for len(op.c.nodesOf(pool)) > count {
		n, err := op.spareNode(ctx, op.c.nodesOf(pool))
		if err == nil {
			err = op.removeNode(ctx, n)
		}
		if err != nil {
			return err
		}
	}
	for len(op.c.nodesOf(pool)) < count {
		if err := op.addNode(ctx, pool); err != nil {
			return err
		}
	}
	return nil
}

// nextNode numbers a node as the minikube CLI would.
func (c *Cluster) nextNode() config.Node {
	last := 1
	for _, n := range c.profile.Nodes {
		if id, err := node.ID(n.Name); err == nil {
			last = max(last, id)
		}
	}
	settings := c.profile.KubernetesConfig
	return config.Node{
		Name: node.Name(last + 1), Port: c.profile.APIServerPort, Worker: true,
		KubernetesVersion: settings.KubernetesVersion, ContainerRuntime: settings.ContainerRuntime,
	}
}

func (op *operation) addNode(ctx context.Context, pool string) error {
	c := op.c
	n := c.nextNode()
	n.ControlPlane = pool == "" && isHA(c.profile) && len(config.ControlPlanes(*c.profile)) < options.HANodes
	machine := c.machineName(n)
	if c.containers[machine] != nil || exists(op.profilePath(machine)) {
		return fmt.Errorf("%w: the next node would be %q, which exists; remove it", ErrTaken, machine)
	}
	j := job{Kind: jobStartNode, Args: c.record.StartArgs, Node: &n}
	c.record.Joining = machine
	c.profile.Nodes = append(c.profile.Nodes, n)
	// A pool may still list the name, if `minikube node delete` took its node.
	c.record.leavePools(machine)
	if record := c.record.Pools[pool]; record != nil {
		record.Nodes = union(record.Nodes, []string{machine})
		j.Size = &nodeSize{CPUs: record.CPUs, Memory: record.Memory}
	}
	if err := op.saveRecord(); err != nil {
		return err
	}
	err := op.borrowProfile(ctx, func() error {
		if err := op.markPoolNode(ctx, n); err != nil {
			return err
		}
		return op.runStart(ctx, j, nil)
	})
	if err != nil {
		return err
	}
	op.c.record.Joining = ""
	if err := op.saveRecord(); err != nil {
		return err
	}
	return op.awaitAPI(ctx)
}

func (op *operation) removeNode(ctx context.Context, n config.Node) error {
	if err := op.drainNode(ctx, op.c.machineName(n)); err != nil {
		return err
	}
	if err := op.eraseNode(ctx, n); err != nil {
		return err
	}
	return op.forgetDeparted(ctx)
}

// eraseNode removes a node's machine and takes it out of the profile. Kubernetes need not be up.
func (op *operation) eraseNode(ctx context.Context, n config.Node) error {
	c := op.c
	machine := c.machineName(n)
	op.status("Removing the node " + machine)
	if err := op.removeMachine(ctx, machine); err != nil {
		return err
	}
	if err := os.RemoveAll(op.machinePath(machine)); err != nil {
		return err
	}
	c.record.Departed = union(c.record.Departed, []string{machine})
	if err := op.saveRecord(); err != nil {
		return err
	}
	c.profile.Nodes = slices.DeleteFunc(slices.Clone(c.profile.Nodes), func(other config.Node) bool { return other.Name == n.Name })
	c.record.leavePools(machine)
	if c.record.Joining == machine {
		c.record.Joining = ""
	}
	if c.record.Draining == machine {
		c.record.Draining = ""
	}
	delete(c.containers, machine)
	delete(c.machines, machine)
	return op.saveProfile()
}

func (op *operation) removeMachine(ctx context.Context, machine string) error {
	c := op.c
	if !c.inContainers() {
		return op.run(ctx, job{Kind: jobDeleteNode, Args: c.record.StartArgs, Machine: machine}, nil)
	}
	return op.removeContainers(ctx, func(name string) bool { return strings.TrimSuffix(name, "-preload-sidecar") == machine }, nil)
}

// forgetDeparted removes from Kubernetes the nodes whose machines are gone.
func (op *operation) forgetDeparted(ctx context.Context) error {
	c := op.c
	if c.client == nil || len(c.record.Departed) == 0 {
		return nil
	}
	for _, machine := range c.record.Departed {
		if err := c.client.CoreV1().Nodes().Delete(ctx, machine, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("removing the node %s from Kubernetes: %w", machine, err)
		}
		delete(c.kubeNodes, machine)
	}
	c.record.Departed = nil
	return op.saveRecord()
}

// dropLostNodes erases those of the nodes that are gone or never finished joining, so that a start
// has nothing to rebuild. resize then adds new ones.
func (op *operation) dropLostNodes(ctx context.Context, nodes []config.Node) error {
	c := op.c
	dropped := false
	for _, n := range slices.Clone(nodes) {
		machine := c.machineName(n)
		if c.machines[machine] != machineMissing && c.record.Joining != machine {
			continue
		}
		if n.ControlPlane && c.record.Joining != machine {
			return fmt.Errorf("the control plane node %s is gone, and etcd still counts it; replace the cluster", machine)
		}
		if err := op.eraseNode(ctx, n); err != nil {
			return err
		}
		dropped = true
	}
	if !dropped {
		return nil
	}
	return op.reload(ctx)
}

// repairNodes has Kubernetes know exactly the running nodes, with their pools' labels and taints.
func (op *operation) repairNodes(ctx context.Context, nodes []config.Node) error {
	c := op.c
	if !hasKubernetes(c.profile) {
		return nil
	}
	if err := op.awaitAPI(ctx); err != nil {
		return err
	}
	if err := cmp.Or(op.forgetDeparted(ctx), op.undoDrain(ctx)); err != nil {
		return err
	}
	for _, n := range nodes {
		if c.machines[c.machineName(n)] != machineRunning {
			continue
		}
		if err := op.markPoolNode(ctx, n); err != nil {
			return err
		}
		// A kubelet registers its node only when it starts.
		if c.kubeNodes[c.kubeName(n)] == nil {
			if err := op.restartKubelet(ctx, c.machineName(n)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *record) leavePools(machine string) {
	for _, pool := range r.Pools {
		pool.Nodes = slices.DeleteFunc(pool.Nodes, func(other string) bool { return other == machine })
	}
}
