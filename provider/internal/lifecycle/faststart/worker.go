package faststart

import (
	"context"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// Node is the machine that a worker's minikube is starting.
type Node interface {
	// Machine returns its name, or "".
	Machine() string
	// Container returns the program of its engine, and reports false when it is no container.
	Container() (program string, found bool)
	// Run runs a script in its container, if it has one, for some seconds at most. It logs its error.
	Run(script string, args ...string) error
}

// Worker takes the shortcuts inside a worker. minikube logs just before it acts and waits for the
// line to be written, so a reader of the log can hold it back until a service is up, or act ahead of it.
type Worker struct {
	Node Node
	// Mounts are those that the node gets beyond minikube's own.
	Mounts []options.HostMount
	// SkipPreload has minikube pass over its own unpacking.
	SkipPreload func()
	// greeted holds the machines whose SSH server has been waited for.
	greeted sync.Map
	// unpacked is set while the preload is unpacked beside a node that boots.
	unpacked <-chan error
}

// Read takes a line of minikube's log.
func (w *Worker) Read(line string) {
	switch {
	case Off():
	case strings.HasPrefix(line, linked.LogDialsSSH):
		w.awaitSSH()
	case strings.Contains(line, "] "+linked.LogVolumeReady+oci.Docker):
		w.beginPreload()
	case strings.HasSuffix(line, linked.LogRestartsContainerd+"\n"):
		w.adoptPreload()
	}
}

// awaitSSH is called from the machine layer's log, which is not klog and has no lock.
func (w *Worker) awaitSSH() {
	machine := w.Node.Machine()
	if _, done := w.greeted.LoadOrStore(machine, true); done {
		return
	}
	program, found := w.Node.Container()
	if !found {
		return
	}
	port, err := oci.ForwardedPort(program, machine, constants.SSHPort)
	if err != nil {
		return
	}
	address := net.JoinHostPort(oci.DaemonHost(program), strconv.Itoa(port))
	// Anything slower is left to minikube's own retries.
	_ = wait.PollUntilContextTimeout(context.Background(), 25*time.Millisecond, 10*time.Second, true, func(context.Context) (bool, error) {
		return greets(address), nil
	})
}

func greets(address string) bool {
	connection, err := net.DialTimeout("tcp", address, time.Second)
	if err != nil {
		return false
	}
	defer connection.Close()
	_ = connection.SetReadDeadline(time.Now().Add(time.Second))
	_, err = connection.Read(make([]byte, 1))
	return err == nil
}
