package cluster

import (
	"context"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
)

// stop shuts the cluster down, unless it is down already.
func (c *Cluster) stop(ctx context.Context) error {
	if c.Status == Stopped {
		return nil
	}
	if err := c.unpause(ctx); err != nil {
		return err
	}
	if err := c.noteHostPaths(ctx, machines.InStop); err != nil {
		return err
	}
	c.log.Status("Stopping the cluster")
	return inOrder(ctx, c.machines.Stop, c.reload)
}

const kubeletStateScript = "systemctl is-active kubelet || true"

// halfStopped returns those of the nodes that run without their kubelet, as after a stop or a save that was cut short.
func (c *Cluster) halfStopped(ctx context.Context, nodes []config.Node) []config.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n config.Node) bool {
		unjoined := c.health.Nodes[c.KubeName(n)] == nil && (c.api != nil || c.Machine(n) != c.Name)
		return unjoined || c.Status == Paused || !c.HasKubernetes() || c.machineTrouble([]config.Node{n}) != "" || !c.kubeletStopped(ctx, c.Machine(n))
	})
}

// startKubelets mends those that were stopped, which takes no start of the cluster.
func (s nodeSet) startKubelets(ctx context.Context) error {
	c := s.c
	stopped := c.halfStopped(ctx, slices.DeleteFunc(s.tended(), func(n config.Node) bool { return c.api == nil || c.nodeTrouble(n) == "" }))
	if len(stopped) == 0 {
		return nil
	}
	return s.renewKubelets(ctx, stopped)
}

func (c *Cluster) kubeletStopped(ctx context.Context, machine string) bool {
	ctx, cancel := context.WithTimeout(ctx, container.QueryTimeout)
	defer cancel()
	state, _ := c.machines.Shell(ctx, machine, kubeletStateScript) // a node that can't say is left to the wait
	return slices.Contains([]string{"inactive", "deactivating", "failed"}, state)
}

func (c *Cluster) unpause(ctx context.Context) error {
	if err := c.machines.Thaw(ctx); err != nil {
		return err
	}
	if c.Status != Paused || !c.paused(ctx) {
		return nil
	}
	if err := c.jobs().Do(ctx, job.Job{Kind: job.Command, Args: []string{"unpause", "--all-namespaces"}}, nil); err != nil {
		return err
	}
	c.Status = Degraded
	return nil
}
