package cluster

import (
	"context"
	"fmt"
	"os"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/node"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// nodeSet is the nodes of a pool, or for "" the cluster's own.
type nodeSet struct {
	*starter
	pool string
}

// tended returns the nodes that the set repairs. A start of the cluster needs those of pools too.
func (s nodeSet) tended() []config.Node {
	if s.pool == "" {
		return slices.Clone(s.c.Config.Nodes)
	}
	return s.c.nodesOf(s.pool)
}

// resizeTo adds or removes nodes, one at a time, until the set has count.
func (s nodeSet) resizeTo(count int) step {
	return func(ctx context.Context) error {
		for len(s.c.nodesOf(s.pool)) > count {
			n, err := s.c.spareNode(ctx, s.c.nodesOf(s.pool))
			if err == nil {
				err = s.remove(ctx, n)
			}
			if err != nil {
				return err
			}
		}
		for len(s.c.nodesOf(s.pool)) < count {
			if err := s.add(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

// nextNode numbers a node as the minikube CLI would.
func (c *Cluster) nextNode() config.Node {
	last := 1
	for _, n := range c.Config.Nodes {
		if id, err := node.ID(n.Name); err == nil {
			last = max(last, id)
		}
	}
	settings := c.Config.KubernetesConfig
	return config.Node{
		Name: node.Name(last + 1), Port: c.Config.APIServerPort, Worker: true,
		KubernetesVersion: settings.KubernetesVersion, ContainerRuntime: settings.ContainerRuntime,
	}
}

func (s nodeSet) add(ctx context.Context) error {
	c := s.c
	n := c.nextNode()
	n.ControlPlane = s.pool == "" && c.IsHA() && len(config.ControlPlanes(*c.Config)) < options.HANodes
	machine := c.Machine(n)
	if c.stateOf(n) != job.Missing || home.Exists(c.Home.ProfilePath(machine)) {
		return fmt.Errorf("%w: the next node would be %q, which exists; remove it", machines.ErrTaken, machine)
	}
	if err := c.checkNodeAddress(n); err != nil {
		return err
	}
	j := job.Job{Kind: job.StartNode, Node: &n, LimitCPUs: c.Record.LimitsCPUs}
	c.Record.Joiners = union(c.Record.Joiners, []string{machine})
	c.Config.Nodes = append(c.Config.Nodes, n)
	// A pool may still list the name, if `minikube node delete` took its node.
	c.Record.LeavePools(machine)
	if record := c.Record.Pools[s.pool]; record != nil {
		record.Nodes = union(record.Nodes, []string{machine})
		j.Size, j.LimitCPUs = &job.Size{CPUs: record.CPUs, Memory: record.Memory}, record.LimitsCPUs
	}
	if err := c.saveRecord(); err != nil {
		return err
	}
	err := c.lendProfile(ctx, func(ctx context.Context) error {
		if err := c.markPoolNode(ctx, n); err != nil {
			return err
		}
		return s.runNode(j)(ctx)
	})
	if err != nil {
		return err
	}
	c.Record.Joiners = without(c.Record.Joiners, machine)
	return inOrder(ctx, local(c.saveRecord), s.awaitAPI, func(ctx context.Context) error { return c.loadImagesOn(ctx, machine) })
}

func (s nodeSet) remove(ctx context.Context, n config.Node) error {
	if err := s.c.drain(ctx, s.c.Machine(n), s.limit); err != nil {
		return err
	}
	if err := s.c.eraseNode(ctx, n); err != nil {
		return err
	}
	return s.c.forgetDeparted(ctx)
}

// eraseNode removes a node's machine and takes it out of the profile. Kubernetes need not be up.
func (c *Cluster) eraseNode(ctx context.Context, n config.Node) error {
	machine := c.Machine(n)
	c.log.Status("Removing the node " + machine)
	if err := c.machines.Remove(ctx, machine); err != nil {
		return err
	}
	if err := os.RemoveAll(c.Home.MachinePath(machine)); err != nil {
		return err
	}
	c.Record.Departed = union(c.Record.Departed, []string{machine})
	if err := c.saveRecord(); err != nil {
		return err
	}
	c.Config.Nodes = slices.DeleteFunc(slices.Clone(c.Config.Nodes), func(other config.Node) bool { return other.Name == n.Name })
	c.Record.LeavePools(machine)
	c.Record.Joiners, c.Record.Unstarted = without(c.Record.Joiners, machine), without(c.Record.Unstarted, machine)
	if c.Record.Draining == machine {
		c.Record.Draining = ""
	}
	return c.saveProfile()
}

// forgetDeparted removes from Kubernetes the nodes whose machines are gone.
func (c *Cluster) forgetDeparted(ctx context.Context) error {
	if c.api == nil || len(c.Record.Departed) == 0 {
		return nil
	}
	for _, machine := range c.Record.Departed {
		if err := c.api.Forget(ctx, machine); err != nil {
			return fmt.Errorf("removing the node %s from Kubernetes: %w", machine, err)
		}
		delete(c.health.Nodes, machine)
	}
	c.Record.Departed = nil
	return c.saveRecord()
}

// dropLost erases the nodes that are gone or never joined, so that a start
// has nothing to rebuild. resizeTo then adds new ones.
func (s nodeSet) dropLost(ctx context.Context) error {
	c := s.c
	dropped := false
	for _, n := range s.tended() {
		machine := c.Machine(n)
		if err := c.keepIfJoined(ctx, n); err != nil {
			return err
		}
		joining := slices.Contains(c.Record.Joiners, machine)
		if c.machines.State(machine) != job.Missing && !joining {
			continue
		}
		if n.ControlPlane && !joining {
			return fmt.Errorf("the control plane node %s is gone, and etcd still counts it; replace the cluster", machine)
		}
		if err := c.eraseNode(ctx, n); err != nil {
			return err
		}
		dropped = true
	}
	if !dropped {
		return nil
	}
	return c.reload(ctx)
}

// keepIfJoined is for a node whose addition was cut short, and that pods may have used since. A control plane
// may have joined as a node and not as a member of etcd, so it goes if it is known to hold no claim.
func (c *Cluster) keepIfJoined(ctx context.Context, n config.Node) error {
	machine := c.Machine(n)
	if !slices.Contains(c.Record.Joiners, machine) || c.stateOf(n) == job.Missing {
		return nil
	}
	if joined, err := c.machines.Joined(ctx, machine); err != nil || !joined {
		return err
	}
	if n.ControlPlane && c.api != nil && c.stateOf(n) == job.Running {
		if claims, err := c.claimsOn(ctx, machine); err != nil || len(claims) == 0 {
			return err
		}
	}
	c.Record.Joiners = without(c.Record.Joiners, machine)
	return c.saveRecord()
}

// repair has Kubernetes know exactly the running nodes, with their pools' labels and taints.
func (s nodeSet) repair(ctx context.Context) error {
	c := s.c
	if !c.HasKubernetes() {
		return nil
	}
	if err := inOrder(ctx, s.awaitAPI, c.forgetDeparted, c.undoDrain); err != nil {
		return err
	}
	for _, n := range s.tended() {
		if c.machineTrouble([]config.Node{n}) != "" {
			continue
		}
		if err := c.markPoolNode(ctx, n); err != nil {
			return err
		}
		// A kubelet registers its node only when it starts.
		if c.health.Nodes[c.KubeName(n)] == nil {
			if err := restartKubelet(ctx, c.machines, c.Machine(n)); err != nil {
				return err
			}
		}
	}
	return nil
}

// startStopped starts the set's nodes that are down, one at a time.
func (s nodeSet) startStopped(ctx context.Context) error {
	for _, n := range s.tended() {
		if s.c.machineTrouble([]config.Node{n}) == "" {
			continue
		}
		if err := s.c.lendProfile(ctx, s.runNode(job.Job{Kind: job.StartNode, Node: &n, RefuseWipe: true})); err != nil {
			return err
		}
		if err := s.c.markStarted(ctx, n); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) markPoolNode(ctx context.Context, n config.Node) error {
	pool := c.poolOf(n)
	if record := c.Record.Pools[pool]; record != nil {
		return c.api.MarkNode(ctx, c.Machine(n), pool, record)
	}
	return nil
}
