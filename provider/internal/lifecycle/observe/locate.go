package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// CheckName fails on an invalid cluster name. Call it before the name goes into any path.
func CheckName(name string) error {
	if err := options.CheckName(name); err != nil {
		return fmt.Errorf("the cluster name %q %w", name, err)
	}
	return nil
}

func unknownStateError(name string, err error) error {
	return fmt.Errorf("can't tell the state of the cluster %q: %w", name, err)
}

// Locate finds a cluster's files and containers. It asks nothing of the cluster itself, and so does not wake it. It
// fails with ErrForeign when the cluster's ID is not ref's, and with another error when it can't be sure.
func (s *Site) Locate(ctx context.Context, ref Ref, log *oplog.Log) (*Cluster, error) {
	return s.LocateFor(ctx, ref, job.Client{Runner: s.World.RunJob, Store: &home.Store{}, Log: log})
}

// LocateFor locates a cluster for an operation. The cluster's Machines then run their jobs through the operation's
// client. LocateFor puts the cluster's profile and ID into that client's store.
func (s *Site) LocateFor(ctx context.Context, ref Ref, jobs job.Client) (*Cluster, error) {
	profile, handover, err := s.load(ref)
	if err != nil {
		return nil, err
	}
	jobs.Store.Profile = profile

	c := &Cluster{
		Profile:  profile,
		Site:     s,
		Log:      jobs.Log,
		Driver:   ref.Driver,
		Status:   Degraded,
		Handover: handover,
		Health:   &kube.Health{},
	}
	if c.Config != nil {
		c.Driver = c.Config.Driver
	}
	c.Machines, err = findMachines(ctx, c, jobs, c.GaveUpName())
	if err != nil {
		return nil, unknownStateError(c.Name, err)
	}

	if err := checkSameEngine(ctx, c, ref); err != nil {
		return nil, unknownStateError(c.Name, err)
	}
	if err := identify(c, ref); err != nil {
		return nil, err
	}
	jobs.Store.ID = c.ID
	return c, nil
}

// checkSameEngine fails when a cluster's containers seem to be gone only because another engine was asked for them.
func checkSameEngine(ctx context.Context, c *Cluster, ref Ref) error {
	madeOn := cmp.Or(c.Record.EngineID, ref.Engine)
	if madeOn == "" || c.Driver == "" {
		return nil
	}
	onlyProfileIsLeft := !c.Machines.Any() && home.Exists(c.Path())
	if !onlyProfileIsLeft || c.Machines.EngineID(ctx) == madeOn {
		return nil
	}
	return fmt.Errorf("it was made on another Docker engine. Switch back to that context or DOCKER_HOST; "+
		"if that engine is gone for good, remove the folder %s", c.Path())
}

// Blank returns a cluster that is yet to be made. It ignores whatever has that name now.
func (s *Site) Blank(ctx context.Context, ref Ref) (*Cluster, error) {
	c := &Cluster{Profile: s.emptyProfile(ref.Name), Site: s, Log: oplog.Discard(), Driver: ref.Driver}
	jobs := job.Client{Store: &home.Store{Profile: c.Profile}, Log: c.Log}
	found, err := findMachines(ctx, c, jobs, true)
	if err != nil {
		return nil, err
	}
	c.Machines = found
	return c, nil
}

// findMachines returns the cluster's machines. With ignoreName, no container under the cluster's name counts as one.
func findMachines(ctx context.Context, c *Cluster, jobs job.Client, ignoreName bool) (machines.Machines, error) {
	engine := c.Site.Engine(cmp.Or(c.Driver, driver.Docker))
	if slices.Contains(c.Record.StartArgs, "--rootless=true") {
		engine.Rootless = true
	}
	return machines.Find(ctx, machines.Search{
		Driver:      c.Driver,
		Engine:      engine,
		IgnoresCPUs: c.Site.World.IgnoresCPUs,
		GaveUpName:  ignoreName,
		Jobs:        jobs,
	})
}

// load reads the cluster's files: those under its name, or those that a replacement set aside.
func (s *Site) load(ref Ref) (*home.Profile, *home.Handover, error) {
	if err := CheckName(ref.Name); err != nil {
		return nil, nil, err
	}
	profile, err := s.Home.Load(ref.Name)
	if err != nil {
		return nil, nil, err
	}
	handover, err := s.Home.Handover(ref.Name, cmp.Or(ref.ID, profile.Record.ID))
	if err != nil {
		return nil, nil, err
	}

	if handover == nil {
		return profile, nil, nil
	}
	if handover.GaveUpName() {
		setAside, err := handover.Profile()
		return setAside, handover, err
	}
	if profile.OnDisk() && profile.Record.ID != handover.ID {
		// The handover's cluster was deleted before it was set aside, and another cluster has its name now.
		return profile, nil, nil
	}
	return profile, handover, nil
}
