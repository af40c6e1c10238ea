package machines

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

func (c *containers) Watch(ctx context.Context) error {
	if err := c.client.Wait(ctx, c.Name); err != nil {
		return fmt.Errorf("lost sight of the node %s: %w", c.Name, err)
	}
	return fmt.Errorf("the container of the node %s has stopped", c.Name)
}

// Outage checks once a second for a while, because a command on a dying node fails before the engine lists the node as
// stopped.
func (c *containers) Outage(ctx context.Context, failure error) string {
	checks := 2
	if errors.Is(failure, container.ErrKilled) {
		checks = 12 // `docker stop` gives the node ten seconds to shut down
	}

	var outage string
	_ = wait.ExponentialBackoff(wait.Backoff{Duration: time.Second, Steps: checks}, func() (bool, error) {
		outage = c.currentOutage(ctx)
		return outage != "", nil
	})
	return outage
}

// currentOutage asks the engine once, and returns the line for Outage or "".
func (c *containers) currentOutage(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	current, err := c.list(ctx)
	if err != nil {
		return c.client.Program + " does not answer; start it and try again.\n"
	}

	for machine, found := range current {
		if !c.Owns(machine) || found.State.Running {
			continue
		}
		wasRunning := c.State(machine) == job.Running
		startedSince := found.State.StartedAt.After(c.Booted(machine))
		if wasRunning || startedSince {
			return "The container of the node " + machine + " has stopped.\n"
		}
	}
	return ""
}
