// Package observe looks at clusters, and changes nothing of them.
package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kubeconfig"
)

// Site is where clusters are: one minikube home, as seen from one checkout of a project.
type Site struct {
	Home home.Home
	// Library reads options as minikube would in that home.
	Library    *options.Library
	Kubeconfig kubeconfig.Files
	// Checkout is the project's folder, where Pulumi starts the plugin.
	Checkout string
	World    World
}

// World is all that the lifecycle reaches outside the home and the kubeconfig. Tests put a fake here.
type World struct {
	// Engine is nil for the docker or podman program.
	Engine  container.Runner
	RunJob  job.Runner
	Connect func(kubeconfig.Access) (*kube.Client, error)
	// IgnoresCPUs is set where minikube by itself gives containers no limit on CPUs.
	IgnoresCPUs bool
	Cache       *Cache
}

// RealWorld is this machine.
func RealWorld() World {
	return World{RunJob: job.Spawn, Connect: kube.Connect, IgnoresCPUs: linked.IgnoresCPUs(), Cache: NewCache()}
}

// Ref names a cluster as it was last seen. Only Name is set for one that never was.
type Ref struct {
	Name   string
	ID     string
	Driver string
	// Engine identifies the Docker engine that had its containers.
	Engine string
	// Certificate is the administrator's. It tells a cluster from a namesake when nothing else is left to.
	Certificate string
}

// NewSite takes a home and a kubeconfig path list. Empty ones mean what they mean to minikube and kubectl.
func NewSite(folder, kubeconfigs string, world World) (*Site, error) {
	linked.PrepareProcess()
	h, err := home.At(folder)
	if err != nil {
		return nil, err
	}
	checkout, err := os.Getwd()
	if err == nil {
		checkout, err = filepath.EvalSymlinks(checkout)
	}
	if err != nil {
		return nil, err
	}
	files, err := kubeconfig.FilesOf(kubeconfigs)
	return &Site{Home: h, Library: linked.Library(h.Dir), Kubeconfig: files, Checkout: checkout, World: world}, err
}

// At returns the site with another home, unless the folder is "".
func (s Site) At(folder string) *Site {
	if folder != "" && folder != s.Home.Dir {
		s.Home, s.Library = home.Home{Dir: folder}, linked.Library(folder)
	}
	return &s
}

// Engine returns the client of docker or podman.
func (s *Site) Engine(program string) container.Client {
	return container.Client{Program: program, Rootless: s.Library.Unset(options.Named(options.Rootless)).Bool(), Runner: s.World.Engine}
}

// Holder identifies a resource, given by the digest of its URN, in this checkout.
func (s *Site) Holder(ownerDigest string) string { return home.Digest(ownerDigest + s.Checkout) }

// Profile returns that of a name, or an empty one where none can be read.
func (s *Site) Profile(name string) *home.Profile {
	if CheckName(name) == nil {
		if p, err := s.Home.Load(name); err == nil {
			return p
		}
	}
	return &home.Profile{Home: s.Home, Name: name, Record: &home.Record{}}
}

// Observe looks at a cluster. It fails with ErrForeign when ref's name has gone to another cluster,
// and with another error when it can't be sure.
func (s *Site) Observe(ctx context.Context, ref Ref) (*Cluster, error) {
	c, err := s.Locate(ctx, ref, oplog.Discard())
	if err != nil {
		return nil, err
	}
	if c, err = c.Examine(ctx); err != nil {
		return nil, unsure(ref.Name, err)
	}
	return c, nil
}

// LocateNodes is Observe without asking Kubernetes, where the driver allows that.
func (s *Site) LocateNodes(ctx context.Context, ref Ref) (*Cluster, error) {
	c, err := s.Locate(ctx, ref, oplog.Discard())
	if err != nil || c.Machines.State(c.Name) != job.Unknown {
		return c, err
	}
	return c.Examine(ctx)
}

// TryLocate is for a goroutine beside an operation. It returns nil until minikube has written the profile.
func (s *Site) TryLocate(ctx context.Context, name string, log *oplog.Log) *Cluster {
	if c, err := s.Locate(ctx, Ref{Name: name}, log); err == nil && c.Config != nil {
		return c
	}
	return nil
}

// NameOf returns the name of the home's cluster with that ID.
func (s *Site) NameOf(ctx context.Context, id string) (string, error) {
	if name := s.Home.FirstWith(func(_ string, record *home.Record) bool { return record.ID == id }); name != "" {
		return name, nil
	}
	// One that the minikube CLI made has no record, so only its machines tell.
	var failure error
	for _, name := range s.Home.Names() {
		c, err := s.Locate(ctx, Ref{Name: name}, oplog.Discard())
		if failure = cmp.Or(failure, err); err == nil && c.ID == id {
			return name, nil
		}
	}
	return "", errors.Join(fmt.Errorf("clusterId: no cluster in %s has that ID. Give the clusterId output of one that exists; "+
		"for another home, set the provider's minikubeHome", s.Home.Dir), failure)
}
