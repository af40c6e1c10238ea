package faststart

import (
	"strings"

	"k8s.io/minikube/pkg/drivers/kic/oci"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// Node is the machine that minikube is starting in a worker.
type Node interface {
	// Machine returns the machine's name, or "".
	Machine() string
	// Run runs a script in the machine's container, if it has one, for some seconds at most. It logs its own error.
	Run(script string, args ...string) error
}

// Worker takes the shortcuts inside a worker. minikube logs just before it acts, and waits until the line is written.
// So a reader of the log can act ahead of it.
type Worker struct {
	Node Node
	// Docker is the engine that unpacks the preload.
	Docker container.Client
	// Mounts are the mounts that the node gets beyond minikube's own.
	Mounts []options.HostMount
	// SkipPreload makes minikube skip its own unpacking of the preload.
	SkipPreload func()

	// unpacked is set while the preload is unpacked beside a node that boots. It delivers the result.
	unpacked <-chan error
}

// Read takes the shortcut that a line of minikube's log calls for, if any. minikube waits until Read returns.
func (w *Worker) Read(line string) {
	if Off() {
		return
	}
	switch {
	case strings.Contains(line, "] "+linked.LogVolumeReady+oci.Docker):
		w.beginPreload()
	case strings.HasSuffix(line, linked.LogRestartsContainerd+"\n"):
		w.adoptPreload()
	}
}
