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

// Node is the machine that minikube is starting in a worker.
type Node interface {
	// Machine returns the machine's name, or "".
	Machine() string
	// Container returns the program of the machine's container engine. It reports false if the machine is no container.
	Container() (program string, found bool)
	// Run runs a script in the machine's container, if it has one, for some seconds at most. It logs its own error.
	Run(script string, args ...string) error
}

// Worker takes the shortcuts inside a worker. minikube logs just before it acts, and waits until the line is written.
// So a reader of the log can hold minikube back until a service is up, or act ahead of it.
type Worker struct {
	Node Node
	// Mounts are the mounts that the node gets beyond minikube's own.
	Mounts []options.HostMount
	// SkipPreload makes minikube skip its own unpacking of the preload.
	SkipPreload func()

	// awaitedSSH holds the names of the machines whose SSH server has been waited for.
	awaitedSSH sync.Map
	// unpacked is set while the preload is unpacked beside a node that boots. It delivers the result.
	unpacked <-chan error
}

// Read takes the shortcut that a line of minikube's log calls for, if any. minikube waits until Read returns.
func (w *Worker) Read(line string) {
	if Off() {
		return
	}
	switch {
	case strings.HasPrefix(line, linked.LogDialsSSH):
		w.awaitSSH()
	case strings.Contains(line, "] "+linked.LogVolumeReady+oci.Docker):
		w.beginPreload()
	case strings.HasSuffix(line, linked.LogRestartsContainerd+"\n"):
		w.adoptPreload()
	}
}

// awaitSSH holds minikube back, once for each machine, until the container's SSH server answers. It may call functions
// that log, since its line comes from the machine layer's log, which is not klog and has no lock.
func (w *Worker) awaitSSH() {
	machine := w.Node.Machine()
	if _, done := w.awaitedSSH.LoadOrStore(machine, true); done {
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
	answers := func(context.Context) (bool, error) { return sendsBanner(address), nil }
	// A server that takes longer is left to minikube's own retries.
	_ = wait.PollUntilContextTimeout(context.Background(), 25*time.Millisecond, 10*time.Second, true, answers)
}

// sendsBanner reports whether a server at the address accepts a connection and sends a first byte, as SSH does.
func sendsBanner(address string) bool {
	connection, err := net.DialTimeout("tcp", address, time.Second)
	if err != nil {
		return false
	}
	defer connection.Close()

	_ = connection.SetReadDeadline(time.Now().Add(time.Second))
	_, err = connection.Read(make([]byte, 1))
	return err == nil
}
