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

// eventGuard receives minikube's events in the worker. minikube announces each step on the
// goroutine that then takes it, so the guard can hold a step back or prevent it.
type eventGuard struct {
	job  job.Job
	out  io.Writer
	exit func(code int)
	// released ends a hold.
	released  <-chan struct{}
	downloads *download.Transport

	mutex   sync.Mutex
	started bool
	// machine is the one that minikube is starting.
	machine atomic.Value
	// release ends this worker's turn at provisioning.
	release func()
}

// destructiveNotices are what minikube says just before it wipes a node.
var destructiveNotices = []string{linked.WillReset, linked.WillRecreate, linked.WillInitAgain}

var startingNode = regexp.MustCompile("^" + linked.StartingMachine + `([^"]+)"`)

func (g *eventGuard) Write(line []byte) (int, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if !g.started {
		// minikube would also keep each event in the profile, unredacted and readable by all.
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
	// minikube's own error would speak only of what it tried next.
	if trouble := g.downloads.Trouble(); e.Type == linked.EventError && e.Data.ExitCode != "" && trouble != nil && !strings.Contains(e.Data.Message, trouble.Error()) {
		return len(line), job.Emit(g.out, e.Type, "a download failed, because "+trouble.Error()+".\n"+e.Data.Name+": "+e.Data.Message, e.Data.ExitCode)
	}
	written, err := g.out.Write(line)
	if e.Type == linked.EventStep {
		g.takeTurns(e)
		g.hold(e)
	}
	return written, err
}

// isNoise reports whether a warning is of minikube's own next release, or is one that the plugin gives with its mend.
func isNoise(warning string) bool {
	return strings.Contains(warning, constants.DefaultContainerRuntimeChangeWarning) || strings.Contains(warning, linked.BehindProxy)
}

func (g *eventGuard) hold(e job.Event) {
	if g.job.Hold && register.RegStep(e.Data.Name) == register.PreparingKubernetes && job.Emit(g.out, job.EventHold, g.startingMachine(), "") == nil {
		<-g.released
	}
}

func (g *eventGuard) refusal(e job.Event) string {
	message, step := e.Data.Message, register.RegStep(e.Data.Name)
	builds := e.Type == linked.EventStep && (step == register.CreatingContainer || step == register.CreatingVM) && strings.HasPrefix(message, linked.CreatingMachine)
	if g.job.RefuseWipe {
		if builds || slices.ContainsFunc(destructiveNotices, func(notice string) bool { return strings.Contains(message, notice) }) {
			return "minikube was about to wipe a node, and was stopped; the cluster's data is intact. It said: " + message
		}
	}
	// Its second try would be on an empty cluster.
	if g.job.Restores != nil && strings.Contains(message, linked.WillInitAgain) {
		return "Kubernetes did not start on the snapshot's data. minikube said: " + message
	}
	if g.job.BaseImage != "" && (strings.Contains(message, linked.FallbackImage) || strings.Contains(message, linked.DownloadsBaseImage)) {
		return fmt.Sprintf("baseImage %q is not in the container engine and can't be pulled; correct the name, or pull it first", g.job.BaseImage)
	}
	if builds && g.job.Restores == nil {
		return lacksKubernetes(g.job.Profile, g.downloads)
	}
	return ""
}

func (g *eventGuard) abort(message string) {
	const code = 100
	_ = job.Emit(g.out, linked.EventError, message, strconv.Itoa(code)) // the exit code tells the rest
	g.exit(code)
}

// takeTurns lets one worker of a home provision a machine at a time. Provisioning rewrites files
// that all profiles share, and the first one makes the home's certificate authorities.
func (g *eventGuard) takeTurns(e job.Event) {
	if match := startingNode.FindStringSubmatch(e.Data.Message); match != nil {
		g.machine.Store(match[1])
	}
	switch step := register.RegStep(e.Data.Name); {
	case step == register.StartingNode && g.release == nil:
		release, err := home.Lock(context.Background(), "home_"+home.Digest(localpath.MiniPath()), func() {
			_ = job.Emit(g.out, linked.EventStep, "Waiting for another cluster's machine to be set up", "")
		})
		if err != nil {
			g.abort(err.Error())
		}
		g.release = release
	case (step == register.PreparingKubernetes || step == register.Done) && g.release != nil:
		g.release()
		g.release = nil
	}
}

func (g *eventGuard) startingMachine() string {
	machine, _ := g.machine.Load().(string)
	return machine
}
