package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kubeconfig"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// ErrForeign says that the name now belongs to a cluster other than the one that was asked for.
var ErrForeign = errors.New("the name now belongs to someone else's cluster")

// ErrReplaced is the ErrForeign of a cluster that its own replacement has removed.
var ErrReplaced = fmt.Errorf("the cluster was replaced, and %w", ErrForeign)

// CheckName comes before a name reaches any file.
func CheckName(name string) error {
	if err := options.CheckName(name); err != nil {
		return fmt.Errorf("the cluster name %q %w", name, err)
	}
	return nil
}

func unsure(name string, err error) error {
	return fmt.Errorf("can't tell the state of the cluster %q: %w", name, err)
}

// Locate finds a cluster's files and containers, and asks nothing of the cluster itself. It fails
// with ErrForeign when the ID is not that of ref, and with another error when it can't be sure.
func (s *Site) Locate(ctx context.Context, ref Ref, log *oplog.Log) (*Cluster, error) {
	return s.LocateFor(ctx, ref, job.Client{Runner: s.World.RunJob, Store: &home.Store{}, Log: log})
}

// LocateFor is Locate for an operation, whose jobs and store the machines use. The store gets the profile.
func (s *Site) LocateFor(ctx context.Context, ref Ref, jobs job.Client) (*Cluster, error) {
	profile, handover, err := s.load(ref)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Profile: profile, Site: s, Log: jobs.Log, Driver: ref.Driver, Status: Degraded, Handover: handover, Health: &kube.Health{}}
	if jobs.Store.Profile = profile; c.Config != nil {
		c.Driver = c.Config.Driver
	}
	if c.Machines, err = findMachines(ctx, c, jobs, c.GaveUpName()); err != nil {
		return nil, unsure(c.Name, err)
	}
	if engine := cmp.Or(c.Record.EngineID, ref.Engine); c.Driver != "" && !c.Machines.Any() && engine != "" && home.Exists(c.Path()) && c.Machines.EngineID(ctx) != engine {
		return nil, unsure(c.Name, fmt.Errorf("it was made on another Docker engine. Switch back to that context or DOCKER_HOST; "+
			"if that engine is gone for good, remove the folder %s", c.Path()))
	}
	if err := identify(c, ref); err != nil {
		return nil, err
	}
	jobs.Store.ID = c.ID
	return c, nil
}

// Blank returns a cluster that is yet to be made, whatever has its name now.
func (s *Site) Blank(ctx context.Context, ref Ref) (c *Cluster, err error) {
	c = &Cluster{Profile: &home.Profile{Home: s.Home, Name: ref.Name, Record: &home.Record{}}, Site: s, Log: oplog.Discard(), Driver: ref.Driver}
	c.Machines, err = findMachines(ctx, c, job.Client{Store: &home.Store{Profile: c.Profile}, Log: c.Log}, true)
	return c, err
}

func findMachines(ctx context.Context, c *Cluster, jobs job.Client, away bool) (machines.Machines, error) {
	engine := c.Site.Engine(cmp.Or(c.Driver, driver.Docker))
	engine.Rootless = engine.Rootless || slices.Contains(c.Record.StartArgs, "--rootless=true")
	return machines.Find(ctx, machines.Site{Driver: c.Driver, Engine: engine, IgnoresCPUs: c.Site.World.IgnoresCPUs, GaveUpName: away, Jobs: jobs})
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
	switch {
	case handover == nil:
	case handover.GaveUpName():
		profile, err = handover.Profile()
	case profile.OnDisk() && profile.Record.ID != handover.ID:
		handover = nil // the cluster was deleted before it had left, and this is a namesake
	}
	return profile, handover, err
}

func identify(c *Cluster, ref Ref) error {
	if c.Handover != nil && c.Handover.Aside && c.Config != nil {
		c.ID, c.Presence, c.Status, c.Reason = c.Handover.ID, SetAside, Stopped, "a replacement set it aside"
		if c.HasKubernetes() {
			c.Version = c.KubernetesConfig.KubernetesVersion
		}
		return nil
	}
	if c.ID, c.Presence = c.Machines.Identity(), presence(c); c.HalfBuilt() || slices.Contains(c.Record.FormerIDs, c.ID) {
		c.ID = c.Record.ID
	}
	switch {
	case ref.ID == "" || ref.ID == c.ID:
	case ref.ID != c.Record.Predecessor && !slices.Contains(c.Record.FormerIDs, ref.ID):
		if c.ID != "" || c.Presence == Present && lacksCertificate(c, ref.Certificate) {
			return fmt.Errorf("the cluster %q was deleted, and %w", c.Name, ErrForeign)
		}
		if c.Presence == Present {
			c.ID = ref.ID // only a volume is left, of a cluster that has no record
		}
	case c.Record.Tracked:
		return ErrReplaced
	default:
		c.ID, c.Presence, c.HasUnfinishedSuccessor = ref.ID, HalfBuilt, true
	}
	return nil
}

func lacksCertificate(c *Cluster, certificate string) bool {
	access, _ := kubeconfig.ReadAccess(c.Profile)
	return certificate != "" && access != nil && string(access.ClientCertificate) != certificate
}

func presence(c *Cluster) Presence {
	switch {
	case c.HalfBuilt():
		return HalfBuilt
	case !c.Machines.Any() && !c.OnDisk():
		return Absent
	case c.Config == nil || c.Machines.State(c.Name) == job.Missing:
		return Remains
	}
	return Present
}
