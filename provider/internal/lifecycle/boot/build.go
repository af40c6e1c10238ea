package boot

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

// build runs minikube's first start.
func (s *Starter) build(ctx context.Context) error {
	h, library, values := s.h, s.h.Cluster.Site.Library, maps.Clone(s.inputs)
	if !values[options.NoKubernetes].Bool() {
		values[options.ApiserverNames] = append(slices.Clone(values[options.ApiserverNames]), h.Cluster.ID+home.ServerNameSuffix)
		for _, name := range []string{options.ApiserverIps, options.ApiserverNames} {
			if value := spec.WithEngineHost(cmp.Or(h.Cluster.Driver, driver.Docker), name, values[name]); value != nil {
				values[name] = value
			}
		}
	}
	if err := ipam.CheckNetwork(ctx, h.Cluster, values); err != nil {
		return err
	}
	j := job.Job{Kind: job.Command, LimitCPUs: s.target.LimitsCPUs}
	if s.Seed != nil {
		j.Restores = s.Seed.Adjust(library, values)
	}
	j.Args = CreateArgs(library, values)
	if baseImage := library.Effective(values, options.BaseImage); !baseImage.Equal(library.Builtin(options.Named(options.BaseImage))) {
		j.BaseImage = baseImage.String()
	}
	failure := s.runWhole(ctx, j, func() {
		// minikube removes the profile's folder before it tries again or tries another driver.
		if !home.Exists(h.Cluster.Path(home.RecordFile)) {
			_ = h.Store.Update(nil) // written again, and checked, below
		}
	})
	if err := cmp.Or(explainNetwork(failure), h.Store.Update(nil)); err != nil {
		return err
	}
	err := step.Run(ctx,
		func(ctx context.Context) error { return h.Locate(ctx, h.Cluster.Ref()) },
		// A cluster that lacks an input stays half built, so that the next run makes it anew.
		func(ctx context.Context) error { return checkNewCluster(ctx, h.Cluster, s.inputs) },
		step.If(s.Seed != nil, func(ctx context.Context) error { return s.Seed.Finish(ctx, h) }),
		s.markBuilt,
	)
	if err != nil {
		return err
	}
	if library.Effective(s.inputs, options.Driver) == nil { // Check could not know the driver
		for _, unused := range rules.UnusedBy(h.Cluster.Driver, s.inputs) {
			h.Cluster.Log.Warning(unused.Property + " " + unused.Reason)
		}
	}
	return h.Examine(ctx)
}

// explainNetwork adds the fix to Docker's refusal of a node's address. Nothing that Docker says of a network
// shows beforehand whether it was made with a subnet.
func explainNetwork(failure error) error {
	if failure == nil || !strings.Contains(failure.Error(), "networks with user configured subnets") {
		return failure
	}
	return fmt.Errorf("%s: a node needs a fixed address, which Docker gives only on a network with a chosen subnet; "+
		"make it again with `docker network create --subnet RANGE`.\n%w", options.Network, failure)
}

// markBuilt gives the cluster the identity of what minikube has made.
func (s *Starter) markBuilt(ctx context.Context) error {
	h := s.h
	if h.Cluster.Config == nil || h.Cluster.Machines.State(h.Cluster.Name) == job.Missing {
		return h.Cluster.RequirePresent()
	}
	id, daemon := h.Cluster.Machines.Identity(), h.Cluster.Machines.EngineID(ctx)
	err := step.Run(ctx, h.Store.Edit(nil), h.Store.Note(func(r *home.Record) { r.Built, r.EngineID, r.ID = true, daemon, id }))
	if s.Built = err == nil; s.Built {
		h.Amend(func(c *observe.Cluster) { c.ID, c.Presence = id, observe.Present })
	}
	return err
}
