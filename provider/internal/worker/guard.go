package worker

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/localpath"
	"k8s.io/minikube/pkg/minikube/out/register"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/worker/download"
)

// eventGuard receives minikube's events and passes them on to the plugin. minikube announces each step on the goroutine
// that then takes it, so the guard can delay a step by blocking, or prevent it by exiting.
type eventGuard struct {
	job  job.Job
	out  io.Writer
	exit func(code int)
	// released gets a value when the plugin ends a hold.
	released  <-chan struct{}
	downloads *download.Transport
	// machine holds the name of the machine that minikube is starting.
	machine atomic.Value

	// mutex lets one event be handled at a time, and guards the fields below it.
	mutex sync.Mutex
	// started is set by the first event.
	started bool
	// unlockHome releases the home's provisioning lock. It is nil while this worker does not hold that lock.
	unlockHome func()
}

// Write handles one event.
func (g *eventGuard) Write(line []byte) (int, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if !g.started {
		// minikube would also keep each event in the profile's folder, unredacted and readable by all.
		register.SetEventLogPath(os.DevNull)
		g.started = true
	}

	e, _ := job.ParseEvent(line)
	if refusal := g.refusal(e); refusal != "" {
		g.abort(refusal)
		return len(line), nil
	}
	if e.Type == linked.EventWarning && isNoise(e.Data.Message) {
		return len(line), nil
	}
	if message := g.downloadFailure(e); message != "" {
		return len(line), job.Emit(g.out, e.Type, message, e.Data.ExitCode)
	}

	written, err := g.out.Write(line)
	if e.Type == linked.EventStep {
		step := register.RegStep(e.Data.Name)
		g.noteStartingMachine(e.Data.Message)
		g.provisionInTurn(step)
		if g.job.Hold && step == register.PreparingKubernetes {
			g.hold()
		}
	}
	return written, err
}

// refusal returns the reason why minikube must not take the step that the event announces, or "" if it may.
func (g *eventGuard) refusal(e job.Event) string {
	message := e.Data.Message
	createsMachine := announcesNewMachine(e)
	restores := g.job.Restores != nil

	wipesNode := createsMachine || containsAny(message, linked.WillReset, linked.WillRecreate, linked.WillInitAgain)
	if g.job.RefuseWipe && wipesNode {
		return "minikube was about to wipe a node, and was stopped; the cluster's data is intact. It said: " + message
	}

	// minikube's second try would erase the snapshot's data, and start an empty cluster.
	if restores && strings.Contains(message, linked.WillInitAgain) {
		return "Kubernetes did not start on the snapshot's data. minikube said: " + message
	}

	if g.job.BaseImage != "" && containsAny(message, linked.FallbackImage, linked.DownloadsBaseImage) {
		return fmt.Sprintf("baseImage %q is not in the container engine and can't be pulled; "+
			"correct the name, or pull it first", g.job.BaseImage)
	}

	if createsMachine && !restores {
		return whyKubernetesIsUnavailable(g.job.Profile, g.downloads)
	}
	return ""
}

// announcesNewMachine reports whether minikube is about to create a container or a virtual machine.
func announcesNewMachine(e job.Event) bool {
	if e.Type != linked.EventStep {
		return false
	}
	step := register.RegStep(e.Data.Name)
	isMachineStep := step == register.CreatingContainer || step == register.CreatingVM
	return isMachineStep && strings.HasPrefix(e.Data.Message, linked.CreatingMachine)
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// abort reports a fatal error to the plugin, and exits.
func (g *eventGuard) abort(message string) {
	const exitCode = 100
	// If the event can't be written, the plugin still sees the exit code.
	_ = job.Emit(g.out, linked.EventError, message, strconv.Itoa(exitCode))
	g.exit(exitCode)
}

// isNoise reports whether the user has no use for a warning. One is about the defaults of minikube's next release. The
// other is about the host's proxy, for which the plugin has its own warning, with the fix.
func isNoise(warning string) bool {
	return containsAny(warning, constants.DefaultContainerRuntimeChangeWarning, linked.BehindProxy)
}

// downloadFailure returns a better message for a fatal error that followed a download from an unreachable server, and
// otherwise "". minikube's own message would speak only of what it tried after the download.
func (g *eventGuard) downloadFailure(e job.Event) string {
	unreachable := g.downloads.Unreachable()
	if unreachable == nil || !e.IsFatal() {
		return ""
	}
	cause := unreachable.Error()
	if strings.Contains(e.Data.Message, cause) {
		return ""
	}
	return fmt.Sprintf("a download failed, because %s.\n%s: %s", cause, e.Data.Name, e.Data.Message)
}

// startingNode matches the message with which minikube begins to start a machine, and captures the machine's name.
var startingNode = regexp.MustCompile("^" + linked.StartingMachine + `([^"]+)"`)

func (g *eventGuard) noteStartingMachine(message string) {
	if match := startingNode.FindStringSubmatch(message); match != nil {
		g.machine.Store(match[1])
	}
}

// startingMachine returns the name of the machine that minikube is starting, or "" before the first one.
func (g *eventGuard) startingMachine() string {
	machine, _ := g.machine.Load().(string)
	return machine
}

// provisionInTurn lets only one worker of a home provision a machine at a time. Provisioning rewrites files that all
// profiles share, and a home's first provisioning creates its CAs.
func (g *eventGuard) provisionInTurn(step register.RegStep) {
	switch step {
	case register.StartingNode:
		if g.unlockHome == nil {
			g.lockHome()
		}
	case register.PreparingKubernetes, register.Done:
		if g.unlockHome != nil {
			g.unlockHome()
			g.unlockHome = nil
		}
	}
}

func (g *eventGuard) lockHome() {
	reportWaiting := func() {
		_ = job.Emit(g.out, linked.EventStep, "Waiting for another cluster's machine to be set up", "")
	}
	unlock, err := home.Lock(context.Background(), "home_"+home.Digest(localpath.MiniPath()), reportWaiting)
	if err != nil {
		g.abort(err.Error())
		return
	}
	g.unlockHome = unlock
}

// hold tells the plugin that the starting node waits for it, and blocks until the plugin has prepared the node.
func (g *eventGuard) hold() {
	if err := job.Emit(g.out, job.EventHold, g.startingMachine(), ""); err != nil {
		return // A plugin that was not told would never end the hold.
	}
	<-g.released
}
