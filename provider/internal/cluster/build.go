package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// build runs minikube's first start.
func (s *starter) build(ctx context.Context) error {
	c, library, values := s.c, s.c.manager.Library, maps.Clone(s.values)
	if !values[options.NoKubernetes].Bool() {
		values[options.ApiserverNames] = append(slices.Clone(values[options.ApiserverNames]), c.ID+home.ServerNameSuffix)
		for _, name := range certificateOptions {
			if value := withEngineHost(cmp.Or(c.Driver, driver.Docker), name, values[name]); value != nil {
				values[name] = value
			}
		}
	}
	if err := c.stageNodeConfig(values); err != nil {
		return err
	}
	j := job.Job{Kind: job.Command, LimitCPUs: c.Record.LimitsCPUs}
	if s.restore != nil {
		j.Restores = s.restore.adjust(library, values)
	}
	j.Args = createArgs(library, values)
	if baseImage := library.Effective(values, options.BaseImage); !baseImage.Equal(library.Builtin(options.Named(options.BaseImage))) {
		j.BaseImage = baseImage.String()
	}
	failure := s.runWhole(ctx, j, func() {
		// minikube removes the profile's folder before it tries again or tries another driver.
		if !home.Exists(c.Path(home.RecordFile)) {
			_ = c.saveRecord() // written again, and checked, below
		}
	})
	if err := cmp.Or(c.saveRecord(), c.stageNodeConfig(values)); failure != nil || err != nil {
		return cmp.Or(failure, err)
	}
	if err := inOrder(ctx, when(s.restore != nil, func(ctx context.Context) error { return s.restore.finish(ctx, s.waiter) }), s.markBuilt); err != nil {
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
func (s *starter) markBuilt(ctx context.Context) error {
	c, before := s.c, *s.c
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
	if s.restore != nil {
		s.restore.describeIn(c, s.values.ListedAddons())
	}
	return c.saveProfile()
}

// nothingBuilt reports whether minikube gave up before it made a machine, a volume or a network.
func (c *Cluster) nothingBuilt() bool {
	return !c.Record.Built && !home.Exists(c.Path(home.ConfigFile)) && !home.Exists(c.Home.MachinePath(c.Name))
}
