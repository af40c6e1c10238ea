package cluster

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
)

// stop shuts the cluster down, unless it is down already.
func (c *Cluster) stop(ctx context.Context) error {
	if c.Status == Stopped {
		return nil
	}
	if err := c.unpause(ctx); err != nil {
		return err
	}
	c.log.Status("Stopping the cluster")
	return inOrder(ctx, c.machines.Stop, c.reload)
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
