package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// ErrForeign says that the name now belongs to a cluster other than the one that was asked for.
var ErrForeign = errors.New("the name now belongs to someone else's cluster")

// ErrReplaced is the ErrForeign of a cluster that its own replacement has removed.
var ErrReplaced = fmt.Errorf("the cluster was replaced, and %w", ErrForeign)

func checkName(name string) error {
	if err := options.CheckName(name); err != nil {
		return fmt.Errorf("the cluster name %q %w", name, err)
	}
	return nil
}

// locate finds a cluster's files and containers, and asks nothing of the cluster itself. It fails
// with ErrForeign when the ID is not that of ref, and with another error when it can't be sure.
func (m *Manager) locate(ctx context.Context, ref Ref, log *oplog.Log) (*Cluster, error) {
	c := &Cluster{visit: visit{manager: m, log: log}}
	if err := c.find(ctx, ref); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Cluster) find(ctx context.Context, ref Ref) error {
	if err := checkName(ref.Name); err != nil {
		return err
	}
	profile, err := c.manager.Home.Load(ref.Name)
	if err != nil {
		return err
	}
	*c = Cluster{Profile: profile, Driver: ref.Driver, Status: Degraded, health: &kube.Health{}, visit: c.visit}
	if c.Config != nil {
		c.Driver = c.Config.Driver
	}
	if err := c.findMachines(ctx); err != nil {
		return c.unsure(err)
	}
	if c.ID, c.Presence = c.machines.Identity(), c.presence(); c.HalfBuilt() {
		c.ID = c.Record.ID
	}
	if ref.ID != "" && ref.ID == c.Record.Predecessor {
		if c.Record.Tracked {
			return ErrReplaced
		}
		c.ID, c.Presence = ref.ID, HalfBuilt
	}
	if ref.ID != "" && c.ID != "" && c.ID != ref.ID {
		return fmt.Errorf("the cluster %q was deleted, and %w", c.Name, ErrForeign)
	}
	return nil
}

func (c *Cluster) unsure(err error) error {
	return fmt.Errorf("can't tell the state of the cluster %q: %w", c.Name, err)
}

func (c *Cluster) findMachines(ctx context.Context) (err error) {
	rootless := slices.Contains(c.Record.StartArgs, "--rootless=true") || c.manager.Library.Unset(options.Named(options.Rootless)).Bool()
	c.machines, err = c.manager.world.findMachines(ctx, machines.Site{Driver: c.Driver, Rootless: rootless, Jobs: c.jobs()})
	if err == nil && c.Driver != "" && !c.machines.Any() && c.Record.Daemon != "" && c.machines.EngineID(ctx) != c.Record.Daemon {
		return fmt.Errorf("it was made on another Docker engine. Switch back to that context or DOCKER_HOST; "+
			"if that engine is gone for good, remove the folder %s", c.Path())
	}
	return err
}

func (c *Cluster) presence() Presence {
	switch {
	case c.HalfBuilt():
		return HalfBuilt
	case !c.machines.Any() && !c.OnDisk():
		return Absent
	case c.Config == nil || c.machines.State(c.Name) == job.Missing:
		return Remains
	}
	return Present
}
