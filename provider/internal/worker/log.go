package worker

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/faststart"
)

// logReader receives minikube's log and passes it on to the plugin. minikube logs just before it acts, and waits until
// the line is written, so the reader can act before minikube does.
type logReader struct {
	node  currentNode
	abort func(message string)
	// restores is set when the plugin fills a new node's volume from a snapshot, in place of the preload.
	restores bool

	// imageStore is nil unless the node has images of its own, which the preload must not overwrite.
	imageStore      *usedImageStore
	reconfiguration *reconfiguration
	preloadSkip     linked.PreloadSkip
	shortcuts       *faststart.Worker
	// awaitedSSH holds the names of the machines whose present container's SSH server has been waited for.
	awaitedSSH sync.Map
}

func newLogReader(j job.Job, guard *eventGuard) *logReader {
	node := currentNode{profile: j.Profile, machine: guard.startingMachine}
	l := &logReader{
		node:            node,
		abort:           guard.abort,
		restores:        j.Restores != nil,
		imageStore:      usedImageStoreOf(j),
		reconfiguration: reconfigurationOf(j, node.Run),
	}
	l.shortcuts = &faststart.Worker{
		Node:        node,
		Docker:      engineClient(oci.Docker),
		Mounts:      j.Mounts.Mounts(),
		SkipPreload: l.preloadSkip.Begin,
	}
	return l
}

// Write handles one line of the log.
func (l *logReader) Write(data []byte) (int, error) {
	line := string(data)
	if holdsSecrets(line) {
		return len(data), nil
	}

	makesContainer := strings.Contains(line, "] "+linked.LogVolumeReady)
	if makesContainer {
		l.awaitedSSH.Delete(l.node.Machine())
	}
	if l.restores && makesContainer {
		l.preloadSkip.Begin()
		// If the plugin does not get this event, it fills the volume during the hold.
		_ = job.Emit(os.Stdout, job.EventVolume, "", "")
		return os.Stderr.Write(data)
	}

	if l.imageStore != nil {
		l.supplyImages(line)
	}
	l.reconfiguration.Read(line)
	l.preloadSkip.Read(line)
	l.shortcuts.Read(line)
	if makesContainer {
		l.keepPreloadUnmounted()
	}
	if strings.HasPrefix(line, linked.LogDialsSSH) {
		l.awaitSSHOnce()
	}
	return os.Stderr.Write(data)
}

// keepPreloadUnmounted stops minikube from mounting the preload by a path that the engine's host does not have. The
// engine would make an empty folder there. minikube then copies the preload over SSH.
func (l *logReader) keepPreloadUnmounted() {
	if program, found := l.node.Container(); found && !engineClient(program).SharesPaths(context.Background()) {
		l.preloadSkip.Begin()
	}
}

func (l *logReader) awaitSSHOnce() {
	machine := l.node.Machine()
	if _, done := l.awaitedSSH.LoadOrStore(machine, true); done {
		return
	}
	program, found := l.node.Container()
	if !found {
		return
	}
	if err := awaitSSH(engineClient(program), machine); err != nil {
		l.abort(err.Error())
	}
}

// holdsSecrets reports whether a line must be dropped. A dump of a command holds the whole environment, and minikube
// also logs the private key of a node's Docker daemon.
func holdsSecrets(line string) bool {
	return containsAny(line, linked.LogDumpsCommand, "PRIVATE KEY-----")
}

// supplyImages gives a used node Kubernetes' images, if the line says that minikube is about to need them.
func (l *logReader) supplyImages(line string) {
	firstNode := l.node.profile
	if strings.Contains(line, "] "+linked.LogUnpacksNext) {
		if err := l.imageStore.supplyFirstNode(firstNode); err != nil {
			l.abort(err.Error())
		}
		l.preloadSkip.Begin()
		return
	}

	runtimeHasStarted := strings.HasSuffix(line, linked.LogAsksRuntime+"\n")
	if runtimeHasStarted && l.node.Machine() != firstNode {
		l.imageStore.supplyFurtherNode(l.node.Machine())
	}
}

// currentNode is the node that minikube is starting. Its methods run while the library's log is locked, so they must
// call nothing in the library that logs.
type currentNode struct {
	profile string
	machine func() string
}

// Machine returns the name of the node's machine, or "" before minikube starts the first one.
func (n currentNode) Machine() string { return n.machine() }

// Container returns "docker" or "podman". found is false unless minikube is starting a node that is a container.
func (n currentNode) Container() (program string, found bool) {
	saved, err := loadProfile(n.profile)
	if err != nil {
		return "", false
	}
	if n.machine() == "" || !driver.IsKIC(saved.Driver) {
		return "", false
	}
	return saved.Driver, true
}

// Run runs a bash script on the node for at most ten seconds. It does nothing on a node that is not a container.
func (n currentNode) Run(script string, args ...string) error {
	program, found := n.Container()
	if !found {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()

	command := append([]string{"timeout", "10"}, container.Bash(script, args...)...)
	if _, err := engineClient(program).Exec(ctx, n.machine(), command...); err != nil {
		fmt.Fprintf(os.Stderr, "running %q on %s: %v\n", script, n.machine(), err)
		return err
	}
	return nil
}
