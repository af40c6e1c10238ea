package observe

import (
	"context"
	"net"
	"os"
	"path/filepath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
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
	// ProviderID is the random ID that the provider has in the stack's state. It tells apart two stacks that have the
	// same names and the same checkout, but different backends, such as a developer's stack and a test's.
	ProviderID string
	World      World
}

// World is all that the lifecycle reaches outside the home and the kubeconfig. Tests put a fake here.
type World struct {
	// Engine runs the container engine's commands. When it is nil, the docker or podman program runs them.
	Engine  container.Runner
	RunJob  job.Runner
	Connect func(kubeconfig.Access) (*kube.Client, error)
	// LookupIP asks the resolver of this machine.
	LookupIP func(ctx context.Context, name string) ([]net.IPAddr, error)
	// IgnoresCPUs is set where minikube by itself gives containers no limit on CPUs.
	IgnoresCPUs bool
	// Enclosure is nil unless the plugin runs in a container.
	Enclosure *container.Enclosure
	Cache     *Cache
}

// RealWorld returns the World of this machine, with no fake in it.
func RealWorld() World {
	return World{
		RunJob:      job.Spawn,
		Connect:     kube.Connect,
		LookupIP:    net.DefaultResolver.LookupIPAddr,
		IgnoresCPUs: linked.IgnoresCPUs(),
		Enclosure:   container.ThisEnclosure(),
		Cache:       NewCache(),
	}
}

// NewSite returns the site for a minikube home and a list of kubeconfig paths. Either may be "", for the default of
// minikube or of kubectl.
func NewSite(folder, kubeconfigs string, world World) (*Site, error) {
	linked.PrepareProcess()
	minikubeHome, err := home.At(folder)
	if err != nil {
		return nil, err
	}

	workingDir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	checkout, err := filepath.EvalSymlinks(workingDir)
	if err != nil {
		return nil, err
	}

	files, err := kubeconfig.FilesOf(kubeconfigs)
	if err != nil {
		return nil, err
	}
	return &Site{
		Home:       minikubeHome,
		Library:    linked.Library(minikubeHome.Dir),
		Kubeconfig: files,
		Checkout:   checkout,
		World:      world,
	}, nil
}

// At returns a copy of the site with another minikube home. For "", the copy has the same home.
func (s Site) At(folder string) *Site {
	if folder != "" && folder != s.Home.Dir {
		s.Home = home.Home{Dir: folder}
		s.Library = linked.Library(folder)
	}
	return &s
}

// Engine returns the client of docker or podman.
func (s *Site) Engine(program string) container.Client {
	rootless := s.Library.HostDefault(options.Named(options.Rootless)).Bool()
	return container.Client{Program: program, Rootless: rootless, Enclosure: s.World.Enclosure, Runner: s.World.Engine}
}

// Holder identifies a resource in this checkout. ownerDigest is the digest of the resource's URN.
func (s *Site) Holder(ownerDigest string) string { return home.Digest(ownerDigest + s.Checkout) }

// Hold records in the profile that the resource with that digest has the cluster, in this checkout and this state.
func (s *Site) Hold(profile *home.Profile, ownerDigest string) error {
	return profile.Hold(s.Holder(ownerDigest), s.ProviderID)
}

// Profile returns the profile of that name, or an empty profile when none can be read.
func (s *Site) Profile(name string) *home.Profile {
	if CheckName(name) != nil {
		return s.emptyProfile(name)
	}
	profile, err := s.Home.Load(name)
	if err != nil {
		return s.emptyProfile(name)
	}
	return profile
}

func (s *Site) emptyProfile(name string) *home.Profile {
	return &home.Profile{Home: s.Home, Name: name, Record: &home.Record{}}
}
