package boot

import (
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
	// untried is set when the components have yet to run with those settings on this release.
	untried bool

	mutex sync.Mutex
	// suspects are those of the configured programs that run with the new settings alone. Any fatal
	// error of theirs is put down to those settings, once it has ended two runs.
	suspects map[string]bool
	// oldRuns ended under earlier settings.
	oldRuns map[string]bool
	// firstFailure has a run of each suspect that has failed.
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
		// Only in a container does the worker keep the old control plane from running. The old kube-proxy always runs.
		oldSettingsNeverRun := c.Machines.Traits().Direct && program != programs[bsutil.Kubeproxy]
		w.suspects[program] = w.untried && (c.HalfBuilt() || oldSettingsNeverRun)
	}
	return w
}

// begin must come before the components start, so that what they said earlier does not count.
func (w *settingsWatch) begin(ctx context.Context, c *observe.Cluster) {
	if w.untried && len(w.configured) > 0 && !c.HalfBuilt() {
		w.disregard(askComponents(ctx, c))
	}
}

// disregard keeps the runs in a report from counting.
func (w *settingsWatch) disregard(report componentReport) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, said := range report.complaints {
		w.oldRuns[said.run] = true
	}
}

// suspect is for a program that is about to be started again, with its new settings.
func (w *settingsWatch) suspect(program string, before componentReport) {
	before.complaints = slices.DeleteFunc(before.complaints, func(said complaint) bool { return said.program != program })
	w.disregard(before)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.suspects[program] = w.configured[program] != ""
}

// watch aborts once a component refuses a setting. It returns then, or when ctx ends.
func (w *settingsWatch) watch(ctx context.Context, c *observe.Cluster, abort context.CancelCauseFunc) {
	if len(w.configured) == 0 {
		return
	}
	// A start that goes well is mostly over by then, and has had the processor to itself.
	earliest := time.Now().Add(11 * time.Second)
	_ = wait.PollUntilContextCancel(ctx, 4*time.Second, false, func(ctx context.Context) (bool, error) {
		if time.Now().Before(earliest) {
			return false, nil
		}
		err := w.rejection(askComponents(ctx, c))
		if err != nil {
			abort(err)
		}
		return err != nil, nil
	})
}

// awaitAccepted returns once each component with untried settings runs, or one has refused them.
func (w *settingsWatch) awaitAccepted(ctx context.Context, h *operation.Handle) error {
	if !w.untried || len(w.configured) == 0 {
		return nil
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	return h.Poll(ctx, func(ctx context.Context) string {
		report := askComponents(ctx, h.Cluster)
		if err := w.rejection(report); err != nil {
			abort(err)
			return err.Error()
		}
		for _, program := range slices.Sorted(maps.Keys(w.configured)) {
			if !report.listens(program) {
				return fmt.Sprintf("%s does not run with its settings from %s", program, w.configured[program])
			}
		}
		return ""
	})
}

// rejection returns an error that quotes the component, if the report shows that it refuses a setting.
func (w *settingsWatch) rejection(report componentReport) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, said := range report.complaints {
		if w.oldRuns[said.run] {
			continue
		}
		input := said.namedInput(w.values)
		if input == "" && w.failsAgain(said) {
			input = w.configured[said.program]
		}
		if input != "" {
			return fmt.Errorf("%s has a setting that Kubernetes refuses; correct or remove it. %s said: %s",
				input, said.program, said.line)
		}
	}
	return nil
}

// failsAgain notes a suspect's fatal error, and reports whether another of its runs had one too.
func (w *settingsWatch) failsAgain(said complaint) bool {
	if !w.suspects[said.program] || !said.isFatal() {
		return false
	}
	if w.firstFailure[said.program] == "" {
		w.firstFailure[said.program] = said.run
	}
	return w.firstFailure[said.program] != said.run
}
