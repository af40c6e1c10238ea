package boot

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
)

// watchStart aborts a start that can no longer succeed. c is nil when there is nothing to watch.
func (s *Starter) watchStart(ctx context.Context, c *observe.Cluster, abort context.CancelCauseFunc) {
	if c == nil {
		return
	}
	if !s.inputs[options.DeleteOnFailure].Bool() { // with it, minikube removes the node itself
		go operation.WatchFirstNode(ctx, c.Machines, abort)
	}
	s.settings.begin(ctx, c)
	s.settings.watch(ctx, c, abort)
}

// settingsWatch finds a component that refuses its flags, feature gates or files. minikube would wait minutes for
// the API server, and then report only a timeout. It does not notice the other components at all.
type settingsWatch struct {
	values options.Values
	// configured maps each program that has settings of the user's to the input that holds them.
	configured map[string]string
	// untried is set when the components have yet to run with those settings on this Kubernetes release.
	untried bool

	mutex sync.Mutex
	// suspects holds the configured programs that can only be running with the new settings. When fatal errors have
	// ended two runs of such a program, its settings are blamed, whatever the errors say.
	suspects map[string]bool
	// oldRuns holds the runs that ended under earlier settings.
	oldRuns map[string]bool
	// firstFailure has, for each suspect that has failed, the first run that did.
	firstFailure map[string]string
}

func newSettingsWatch(c *observe.Cluster, values options.Values) *settingsWatch {
	inputs := []string{options.ExtraConfig, options.FeatureGates, options.Files, options.KubernetesVersion}
	w := &settingsWatch{
		values:       values,
		configured:   configuredPrograms(values),
		untried:      c.HalfBuilt() || slices.ContainsFunc(inputs, c.Record.IsPending),
		suspects:     map[string]bool{},
		oldRuns:      map[string]bool{},
		firstFailure: map[string]string{},
	}
	for program := range w.configured {
		// The worker keeps the old control plane from running, but only in a container. The old kube-proxy always runs.
		oldSettingsNeverRun := c.Machines.Traits().Direct && program != programs[bsutil.Kubeproxy]
		w.suspects[program] = w.untried && (c.HalfBuilt() || oldSettingsNeverRun)
	}
	return w
}

// begin disregards the errors that the components have logged so far. Call it before they start.
func (w *settingsWatch) begin(ctx context.Context, c *observe.Cluster) {
	if w.untried && len(w.configured) > 0 && !c.HalfBuilt() {
		w.disregard(askComponents(ctx, c))
	}
}

// disregard adds the runs in a report to oldRuns, so that their errors don't count.
func (w *settingsWatch) disregard(report componentReport) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, line := range report.errors {
		w.oldRuns[line.run] = true
	}
}

// suspect adds a program to the suspects, before it starts again with its new settings. The program's
// errors in the report from before don't count.
func (w *settingsWatch) suspect(program string, before componentReport) {
	before.errors = slices.DeleteFunc(before.errors, func(line errorLine) bool { return line.program != program })
	w.disregard(before)

	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.suspects[program] = w.configured[program] != ""
}

// watch calls abort once a component refuses a setting. It returns then, or when ctx ends.
func (w *settingsWatch) watch(ctx context.Context, c *observe.Cluster, abort context.CancelCauseFunc) {
	if len(w.configured) == 0 {
		return
	}
	// A start that goes well is mostly over after 11 seconds. Until then, leave the CPU to it.
	earliest := time.Now().Add(11 * time.Second)
	_ = wait.PollUntilContextCancel(ctx, 4*time.Second, false, func(ctx context.Context) (bool, error) {
		if time.Now().Before(earliest) {
			return false, nil
		}
		if err := w.rejection(askComponents(ctx, c)); err != nil {
			abort(err)
			return true, nil
		}
		return false, nil
	})
}

// awaitAccepted returns once each component with untried settings runs, or one has refused them.
func (w *settingsWatch) awaitAccepted(ctx context.Context, h *operation.Handle) error {
	if !w.untried || len(w.configured) == 0 {
		return nil
	}
	return w.awaitPrograms(ctx, h, slices.Sorted(maps.Keys(w.configured)))
}

// awaitPrograms returns once the programs run and the API server answers, or a component has refused its settings.
func (w *settingsWatch) awaitPrograms(ctx context.Context, h *operation.Handle, awaited []string) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	apiAnswers := h.AfterProbe(nil)
	return h.Poll(ctx, func(ctx context.Context) string {
		report := askComponents(ctx, h.Cluster)
		if err := w.rejection(report); err != nil {
			abort(err)
			return err.Error()
		}
		for _, program := range awaited {
			if !report.listens(program) {
				input := cmp.Or(w.configured[program], options.ExtraConfig)
				return fmt.Sprintf("%s has yet to run with its settings from %s", program, input)
			}
		}
		return apiAnswers(ctx)
	})
}

// rejection returns an error that quotes the component, if the report shows that it refuses a setting.
func (w *settingsWatch) rejection(report componentReport) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, line := range report.errors {
		if w.oldRuns[line.run] {
			continue
		}
		input := line.refusedInput(w.values)
		if input == "" && w.failsAgain(line) {
			input = w.configured[line.program]
		}
		if input != "" {
			return fmt.Errorf("%s has a setting that Kubernetes refuses; correct or remove it. %s said: %s",
				input, line.program, line.text)
		}
	}
	return nil
}

// failsAgain remembers a suspect's fatal error, and reports whether another of its runs had one too.
func (w *settingsWatch) failsAgain(line errorLine) bool {
	if !w.suspects[line.program] || !line.isFatal() {
		return false
	}
	if w.firstFailure[line.program] == "" {
		w.firstFailure[line.program] = line.run
	}
	return w.firstFailure[line.program] != line.run
}
