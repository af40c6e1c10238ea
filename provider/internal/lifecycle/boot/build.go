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
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// build makes the cluster with minikube's first start, and records it as built.
func (s *Starter) build(ctx context.Context) error {
	h := s.h
	values := withServerNames(h.Cluster, s.inputs)
	if err := ipam.CheckNetwork(ctx, h.Cluster, values); err != nil {
		return err
	}
	if err := s.runFirstStart(ctx, values); err != nil {
		return err
	}

	if err := h.Locate(ctx, h.Cluster.Ref()); err != nil {
		return err
	}
	// A cluster that lacks an input stays half built, so that the next run makes it anew.
	if err := checkNewCluster(ctx, h.Cluster, s.inputs); err != nil {
		return err
	}
	if s.Seed != nil {
		if err := s.Seed.Finish(ctx, h); err != nil {
			return err
		}
	}
	if err := s.markBuilt(ctx); err != nil {
		return err
	}

	warnOfUnusedInputs(h.Cluster, s.inputs)
	return h.Examine(ctx)
}

// withServerNames returns a copy of the inputs with the names that we add to the API server's certificate: one that
// only this cluster has, and the host of a remote engine.
func withServerNames(c *observe.Cluster, inputs options.Values) options.Values {
	values := maps.Clone(inputs)
	if values[options.NoKubernetes].Bool() {
		return values
	}

	values[options.ApiserverNames] = append(slices.Clone(values[options.ApiserverNames]), c.ID+home.ServerNameSuffix)
	driverName := cmp.Or(c.Driver, driver.Docker)
	for _, name := range []string{options.ApiserverIps, options.ApiserverNames} {
		if value := spec.WithEngineHost(driverName, name, values[name]); value != nil {
			values[name] = value
		}
	}
	return values
}

// runFirstStart runs minikube's start. Whether or not that fails, it leaves the cluster's record on disk.
func (s *Starter) runFirstStart(ctx context.Context, values options.Values) error {
	h := s.h
	library := h.Cluster.Site.Library

	j := job.Job{Kind: job.Command, LimitCPUs: s.target.LimitsCPUs}
	if engine := h.Cluster.Machines.Engine(); engine != nil {
		// An engine that does not answer is left to minikube, which says what is wrong with it.
		j.APIPort, _ = machines.ChooseAPIPort(ctx, *engine)
	}
	if j.APIPort != 0 {
		if err := h.Store.Update(func(r *home.Record) { r.APIPort = j.APIPort }); err != nil {
			return err
		}
	}
	j.BalancerRange = values[options.LoadBalancerRange]
	if s.Seed != nil {
		j.Restores = s.Seed.Adjust(library, values)
	}
	j.Args = CreateArgs(library, values)
	baseImage := library.Effective(values, options.BaseImage)
	if !baseImage.Equal(library.BuiltinDefault(options.Named(options.BaseImage))) {
		j.BaseImage = baseImage.String()
	}

	// minikube removes the profile's folder, with our record, before it tries again or tries another driver.
	restoreRecord := func() {
		if !home.Exists(h.Cluster.Path(home.RecordFile)) {
			_ = h.Store.Update(nil) // the write after the job reports a failure
		}
	}
	startErr := s.runClusterJob(ctx, j, restoreRecord)
	recordErr := h.Store.Update(nil)
	if startErr != nil {
		return explainNetworkError(startErr)
	}
	return recordErr
}

// explainNetworkError adds the fix to Docker's refusal of a node's address. That refusal can't be foreseen, since
// Docker does not show whether a network was made with a subnet.
func explainNetworkError(err error) error {
	if !strings.Contains(err.Error(), "networks with user configured subnets") {
		return err
	}
	return fmt.Errorf("%s: a node needs a fixed address, which Docker gives only on a network with a chosen subnet; "+
		"make it again with `docker network create --subnet RANGE`.\n%w", options.Network, err)
}

// markBuilt records that the cluster is built, and gives it the ID of the machines that minikube has made.
func (s *Starter) markBuilt(ctx context.Context) error {
	h := s.h
	if h.Cluster.Config == nil || h.Cluster.Machines.State(h.Cluster.Name) == job.Missing {
		return h.Cluster.RequirePresent()
	}
	id := h.Cluster.Machines.Identity()
	engineID := h.Cluster.Machines.EngineID(ctx)

	if err := saveProfile(h); err != nil {
		return err
	}
	err := h.Store.Update(func(r *home.Record) {
		r.Built = true
		r.ID = id
		r.EngineID = engineID
	})
	if err != nil {
		return err
	}

	s.Built = true
	h.Amend(func(c *observe.Cluster) {
		c.ID = id
		c.Presence = observe.Present
	})
	return nil
}

// warnOfUnusedInputs names the inputs that the driver ignores, if minikube has chosen the driver. With a driver that
// was known beforehand, Check has warned of them.
func warnOfUnusedInputs(c *observe.Cluster, inputs options.Values) {
	if c.Site.Library.Effective(inputs, options.Driver) != nil {
		return
	}
	for _, unused := range rules.UnusedBy(c.Driver, inputs) {
		c.Log.Warning(unused.Property + " " + unused.Reason)
	}
}
