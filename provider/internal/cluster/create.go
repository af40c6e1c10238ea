package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Create makes a cluster and waits until it is usable. When it fails with a cluster, that is what
// exists and must be tracked. predecessor is the ID of the cluster that it replaces, or "".
func (m *Manager) Create(ctx context.Context, predecessor string, request Request) (*Cluster, error) {
	claimed := false
	c, err := m.operate(ctx, "create", m.refFor(request.Values), request, func(c *Cluster) error {
		if err := c.claim(ctx, predecessor, request); err != nil {
			return err
		}
		claimed = true
		s := newStarter(c, request.Values)
		err := s.build(ctx)
		if err != nil && ctx.Err() == nil && c.nothingBuilt() && os.RemoveAll(c.Path()) == nil {
			claimed = false
			return err
		}
		if err == nil {
			err = settle(ctx, s, newAddons(s.waiter, request.Values, nil, true))
		}
		// After a cancellation the caller may be dead, and the next create must be able to resume.
		if ctx.Err() == nil {
			c.Record.Tracked = true
			err = cmp.Or(err, c.saveRecord())
		}
		return err
	})
	if !claimed {
		return nil, err
	}
	return c, err
}

func (m *Manager) refFor(values options.Values) Ref {
	return Ref{Name: values[options.ClusterName].String(), Driver: m.Library.Effective(values, options.Driver).String()}
}

// CheckFree fails when Create would refuse the request's name.
func (m *Manager) CheckFree(ctx context.Context, request Request) error {
	c, err := m.locate(ctx, m.refFor(request.Values), oplog.Discard())
	if err != nil {
		return err
	}
	return c.checkFree(ctx, request.Owner)
}

func (c *Cluster) checkFree(ctx context.Context, owner string) error {
	if err := c.manager.kubeconfig.Check(c.Name, c.Record.Server); err != nil {
		return err
	}
	switch ours := c.Record.Owner == home.Digest(owner); {
	case ours && !c.Record.Tracked:
		return nil
	case ours:
		return fmt.Errorf("%w: the cluster %q exists. To make it anew, destroy it first; to take it into this stack, import it", machines.ErrTaken, c.Name)
	case c.Presence != Absent:
		return fmt.Errorf("%w: a cluster or container named %q exists. Choose another clusterName, import the cluster, "+
			"or, if this resource is to replace it, destroy it first", machines.ErrTaken, c.Name)
	}
	return c.machines.CheckFree(ctx)
}

// claim marks the name as this resource's, after making sure that nothing else has it.
func (c *Cluster) claim(ctx context.Context, predecessor string, request Request) error {
	if err := c.checkFree(ctx, request.Owner); err != nil {
		return err
	}
	if c.Presence != Absent {
		c.log.Status("Removing what an interrupted create left")
		if err := c.erase(ctx); err != nil {
			return err
		}
		if err := c.find(ctx, c.manager.refFor(request.Values)); err != nil {
			return err
		}
	}
	c.ID, c.Presence = home.Digest(rand.Text()), HalfBuilt
	c.Record = &home.Record{
		Format: home.RecordFormat, Owner: home.Digest(request.Owner), ID: c.ID, Predecessor: predecessor, Unfinished: true, StartArgs: startArgs(request.Values),
	}
	err := c.saveRecord()
	if err != nil {
		_ = os.RemoveAll(c.Path()) // an empty folder would make the name look taken
	}
	return err
}

// build runs minikube's first start.
func (s *starter) build(ctx context.Context) error {
	c, library, values := s.c, s.c.manager.Library, maps.Clone(s.values)
	if !values[options.NoKubernetes].Bool() {
		values[options.ApiserverNames] = append(slices.Clone(values[options.ApiserverNames]), c.ID+home.ServerNameSuffix)
	}
	j := job.Job{Kind: job.Command, Args: createArgs(library, values)}
	if baseImage := library.Effective(values, options.BaseImage); !baseImage.Equal(library.Builtin(options.Named(options.BaseImage))) {
		j.BaseImage = baseImage.String()
	}
	failure := s.runWhole(ctx, j, func() {
		// minikube removes the profile's folder before it tries again or tries another driver.
		if !home.Exists(c.Path(home.RecordFile)) {
			_ = c.saveRecord() // written again, and checked, below
		}
	})
	if err := c.saveRecord(); failure != nil || err != nil {
		return cmp.Or(failure, err)
	}
	if err := c.markBuilt(ctx); err != nil {
		return err
	}
	if library.Effective(s.values, options.Driver) == nil { // Check could not know the driver
		for _, unused := range options.UnusedBy(c.Driver, s.values) {
			c.log.Warning(unused.Property + " " + unused.Reason)
		}
	}
	return c.examine(ctx)
}

// markBuilt gives the cluster the identity of what minikube has made.
func (c *Cluster) markBuilt(ctx context.Context) error {
	before := *c
	err := c.find(ctx, c.ref())
	if err == nil {
		c.Record.Built, c.Record.Daemon, c.Record.ID = true, c.machines.EngineID(ctx), c.machines.Identity()
		c.ID, c.Presence = c.Record.ID, c.presence()
		err = c.RequirePresent()
	}
	if err != nil {
		*c = before
		return err
	}
	c.log.Hide(oplog.WorthHiding(c.FreeFormEntries()))
	return c.saveProfile()
}

// nothingBuilt reports whether minikube gave up before it made a machine, a volume or a network.
func (c *Cluster) nothingBuilt() bool {
	return !c.Record.Built && !home.Exists(c.Path(home.ConfigFile)) && !home.Exists(c.Home.MachinePath(c.Name))
}
