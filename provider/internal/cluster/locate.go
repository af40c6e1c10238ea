package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kubeconfig"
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

// NameOf returns the name of the home's cluster with that ID.
func (m *Manager) NameOf(ctx context.Context, id string) (string, error) {
	if name := m.Home.FirstWith(func(_ string, record *home.Record) bool { return record.ID == id }); name != "" {
		return name, nil
	}
	// One that the minikube CLI made has no record, so only its machines tell.
	var unsure error
	for _, name := range m.Home.Names() {
		c, err := m.locate(ctx, Ref{Name: name}, oplog.Discard())
		if unsure = cmp.Or(unsure, err); err == nil && c.ID == id {
			return name, nil
		}
	}
	return "", errors.Join(fmt.Errorf("clusterId: no cluster in %s has that ID. Give the clusterId output of one that exists; "+
		"for another home, set the provider's minikubeHome", m.Home.Dir), unsure)
}

func (c *Cluster) find(ctx context.Context, ref Ref) error {
	if err := c.load(ref); err != nil {
		return err
	}
	if err := c.findMachines(ctx, ref.Engine); err != nil {
		return c.unsure(err)
	}
	if c.handover != nil && c.handover.Aside && c.Config != nil {
		c.ID, c.Presence, c.Status, c.Trouble = c.handover.ID, SetAside, Stopped, "a replacement set it aside"
		if c.HasKubernetes() {
			c.Version = c.Config.KubernetesConfig.KubernetesVersion
		}
		return nil
	}
	if c.ID, c.Presence = c.machines.Identity(), c.presence(); c.HalfBuilt() || slices.Contains(c.Record.Formerly, c.ID) {
		c.ID = c.Record.ID
	}
	switch {
	case ref.ID == "" || ref.ID == c.ID:
	case ref.ID != c.Record.Predecessor && !slices.Contains(c.Record.Formerly, ref.ID):
		if c.ID != "" || c.Presence == Present && c.lacksCertificate(ref.Certificate) {
			return fmt.Errorf("the cluster %q was deleted, and %w", c.Name, ErrForeign)
		}
		if c.Presence == Present {
			c.ID = ref.ID // only a volume is left, of a cluster that has no record
		}
	case c.Record.Tracked:
		return ErrReplaced
	default:
		c.ID, c.Presence, c.succeeded = ref.ID, HalfBuilt, true
	}
	return nil
}

// load reads the cluster's files: those under its name, or those that a replacement set aside.
func (c *Cluster) load(ref Ref) error {
	if err := checkName(ref.Name); err != nil {
		return err
	}
	profile, err := c.manager.Home.Load(ref.Name)
	if err != nil {
		return err
	}
	handover, err := c.manager.Home.Handover(ref.Name, cmp.Or(ref.ID, profile.Record.ID))
	switch {
	case handover == nil:
	case handover.Away():
		profile, err = handover.Profile()
	case profile.OnDisk() && profile.Record.ID != handover.ID:
		handover = nil // the cluster was deleted before it had left, and this is a namesake
	}
	if err != nil {
		return err
	}
	*c = Cluster{Profile: profile, Driver: ref.Driver, Status: Degraded, handover: handover, health: &kube.Health{}, visit: c.visit}
	if c.Config != nil {
		c.Driver = c.Config.Driver
	}
	return nil
}

func (c *Cluster) lacksCertificate(certificate string) bool {
	access, _ := kubeconfig.ReadAccess(c.Profile)
	return certificate != "" && access != nil && string(access.ClientCertificate) != certificate
}

// away reports whether the cluster has given up its name.
func (c *Cluster) away() bool {
	if c.handover == nil {
		return false
	}
	// One that is gone has left it to a successor in another home.
	return c.handover.Away() || !c.OnDisk() && c.handover.Successor != nil && c.handover.Successor.Name == c.Name
}

func (c *Cluster) unsure(err error) error {
	return fmt.Errorf("can't tell the state of the cluster %q: %w", c.Name, err)
}

func (c *Cluster) findMachines(ctx context.Context, engine string) (err error) {
	rootless := slices.Contains(c.Record.StartArgs, "--rootless=true") || c.manager.Library.Unset(options.Named(options.Rootless)).Bool()
	c.machines, err = c.manager.world.findMachines(ctx, machines.Site{Driver: c.Driver, Rootless: rootless, Away: c.away(), Jobs: c.jobs()})
	engine = cmp.Or(c.Record.Daemon, engine)
	if err == nil && c.Driver != "" && !c.machines.Any() && engine != "" && home.Exists(c.Path()) && c.machines.EngineID(ctx) != engine {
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
