package minikube

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/minikube/pkg/minikube/localpath"
	"k8s.io/minikube/pkg/minikube/out/register"
)

// eventGuard receives minikube's events in the worker. minikube announces each step on the
// goroutine that then takes it, so the guard can hold a step back or prevent it.
type eventGuard struct {
	job  job
	out  io.Writer
	exit func(code int)

	mutex   sync.Mutex
	started bool
	// machine is the one that minikube is starting.
	machine atomic.Value
	// release ends this worker's turn at provisioning.
	release func()
}

// destructiveNotices are what minikube says just before it wipes a node.
var destructiveNotices = []string{"will reset cluster", "will recreate", "initialization failed, will try again"}

var startingNode = regexp.MustCompile(`^Starting "([^"]+)"`)

func (g *eventGuard) Write(line []byte) (int, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if !g.started {
		// minikube would also keep each event in the profile, unredacted and readable by all.
		register.SetEventLogPath(os.DevNull)
		g.started = true
	}
	e, _ := parseEvent(line)
	if refusal := g.refusal(e); refusal != "" {
		g.abort(refusal)
		return len(line), nil
	}
	written, err := g.out.Write(line)
	if e.Type == eventStep {
		g.takeTurns(e)
	}
	return written, err
}

func (g *eventGuard) refusal(e event) string {
	message := e.Data.Message
	if g.job.Protect {
		step := register.RegStep(e.Data.Name)
		rebuilds := e.Type == eventStep && (step == register.CreatingContainer || step == register.CreatingVM) && strings.HasPrefix(message, "Creating")
		if rebuilds || slices.ContainsFunc(destructiveNotices, func(notice string) bool { return strings.Contains(message, notice) }) {
			return "minikube was about to wipe a node, and was stopped; the cluster's data is intact. It said: " + message
		}
	}
	if g.job.BaseImage != "" && (strings.Contains(message, "as a fallback image") || strings.Contains(message, "cannot pull kicbase image")) {
		return fmt.Sprintf("baseImage %q is not in the container engine and can't be pulled; correct the name, or pull it first", g.job.BaseImage)
	}
	return ""
}

func (g *eventGuard) abort(message string) {
	const code = 100
	failure := event{Type: eventError}
	failure.Data.Message, failure.Data.ExitCode = message, strconv.Itoa(code)
	_ = json.NewEncoder(g.out).Encode(failure) // the exit code tells the rest
	g.exit(code)
}

// takeTurns lets one worker of a home provision a machine at a time. Provisioning rewrites files
// that all profiles share, and the first one makes the home's certificate authorities.
func (g *eventGuard) takeTurns(e event) {
	if match := startingNode.FindStringSubmatch(e.Data.Message); match != nil {
		g.machine.Store(match[1])
	}
	switch step := register.RegStep(e.Data.Name); {
	case step == register.StartingNode && g.release == nil:
		release, err := acquireLock(context.Background(), "home_"+digest(localpath.MiniPath()), func() {
			waiting := event{Type: eventStep}
			waiting.Data.Message = "Waiting for another cluster's machine to be set up"
			_ = json.NewEncoder(g.out).Encode(waiting)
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
