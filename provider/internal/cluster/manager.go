// Package cluster is the lifecycle of a cluster: observe, plan, create, update and delete, with its
// pools and images. It knows nothing of Pulumi.
package cluster

import (
	"context"
	"os"
	"path/filepath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kubeconfig"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Manager works on the clusters of one minikube home.
type Manager struct {
	Home home.Home
	// Library reads options as minikube would in that home.
	Library *options.Library

	// checkout is the project's folder, where Pulumi starts the plugin.
	checkout   string
	kubeconfig kubeconfig.Files
	world      world
}

// world is all that the lifecycle reaches outside the home and the kubeconfig. Tests put a fake here.
type world struct {
	findMachines func(context.Context, machines.Site) (machines.Machines, error)
	runJob       job.Runner
	connect      func(kubeconfig.Access) (*kube.Client, error)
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

// Request is what a program asks of a cluster.
type Request struct {
	// Owner identifies the resource that asks, the same in every run.
	Owner  string
	Values options.Values
	// Ignored names the inputs whose changes outside Pulumi are to stay.
	Ignored []string
	// KeepFiles leaves the cluster the files that it has.
	KeepFiles bool
	// Secrets are texts to keep out of messages and logs.
	Secrets []string
	Report  oplog.Reporter
}

// New returns the manager of a home and a kubeconfig path list. Empty ones mean what they mean to
// minikube and kubectl.
func New(folder, kubeconfigs string) (*Manager, error) {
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
	return &Manager{Home: h, Library: linked.Library(h.Dir), checkout: checkout, kubeconfig: files, world: world{machines.Find, job.Spawn, kube.Connect}}, err
}

// at returns the manager of another home, with the same kubeconfig.
func (m *Manager) at(folder string) *Manager {
	if folder == "" || folder == m.Home.Dir {
		return m
	}
	return &Manager{Home: home.Home{Dir: folder}, Library: linked.Library(folder), checkout: m.checkout, kubeconfig: m.kubeconfig, world: m.world}
}
