// Package minikube makes, changes and removes minikube clusters. It knows nothing of Pulumi, and it
// is the only importer of minikube's library.
//
// That library keeps its options in globals and exits on errors, so whatever it changes runs in a
// worker process. Looking at a cluster, and talking to its containers and its API, needs none.
package minikube

import (
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/mitchellh/go-homedir"
	"k8s.io/klog/v2"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/localpath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Engine works on the clusters of one minikube home.
type Engine struct {
	// Home is the absolute path of the .minikube folder.
	Home string
	// Library reads options as minikube would in that home.
	Library *options.Library

	kubeconfig userKubeconfig
}

// Reporter receives an operation's progress. Its methods may be called from several goroutines.
type Reporter interface {
	Status(message string)
	Warning(message string)
}

// Ref names a cluster as it was last seen. ID and Driver are empty for one that never was.
type Ref struct {
	Name   string
	ID     string
	Driver string
}

// Request is what a program asks of a cluster.
type Request struct {
	// Owner identifies the resource that asks, the same in every run.
	Owner  string
	Values options.Values
	// Secrets are texts to keep out of messages and logs.
	Secrets []string
	Report  Reporter
}

var prepareProcess = sync.OnceFunc(func() {
	klog.LogToStderr(false)
	klog.SetOutput(io.Discard)
	// After `minikube docker-env`, the environment names a node's daemon in place of the host's.
	_ = oci.PointToHostDockerDaemon() // it fails only where no variable can be set
	_ = oci.PointToHostPodman()
})

// New returns an engine for a home and a kubeconfig path list. Empty ones mean what they mean to
// minikube and kubectl.
func New(home, kubeconfig string) (*Engine, error) {
	prepareProcess()
	if home == "" {
		home = localpath.MiniPath()
	} else if filepath.Base(home) != ".minikube" {
		home = filepath.Join(home, ".minikube")
	}
	home, err := absolutePath(home)
	if err != nil {
		return nil, err
	}
	files, err := newUserKubeconfig(kubeconfig)
	return &Engine{Home: home, Library: machineLibrary(home), kubeconfig: files}, err
}

func (e *Engine) profilePath(name string, file ...string) string {
	return filepath.Join(append([]string{e.Home, "profiles", name}, file...)...)
}

func (e *Engine) machinePath(machine string, file ...string) string {
	return filepath.Join(append([]string{e.Home, "machines", machine}, file...)...)
}

func absolutePath(path string) (string, error) {
	path, err := homedir.Expand(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !os.IsNotExist(err)
}
