package nodefiles

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
)

//go:embed component_state.sh
var componentStateScript string

// transientFailure matches the log of a component that has exited because of another component, and not of its files.
var transientFailure = regexp.MustCompile(`deadline|refused|timed out|timeout|address already in use`)

// awaitComponents waits for the components of the control plane that read any of the files. If one of them exits
// because it refuses a file, the wait fails at once, with the end of that component's log.
func awaitComponents(ctx context.Context, h *operation.Handle, files options.Value) error {
	filesOf := h.Cluster.FilesRead(files)
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)

	return h.Poll(ctx, func(ctx context.Context) string {
		for _, component := range options.ControlPlane {
			if filesOf[component] == nil {
				continue
			}
			problem, err := h.Cluster.Machines.Shell(ctx, h.Cluster.Name, componentStateScript, component)
			if log, exited := strings.CutPrefix(problem, "failed: "); exited && !transientFailure.MatchString(log) {
				paths := strings.Join(filesOf[component], ", ")
				abort(fmt.Errorf("files: the %s stops with %s; correct the content. Its log ends with: %s",
					component, paths, log))
			}
			if err != nil || problem != "" {
				return fmt.Sprintf("the %s %s", component, cmp.Or(problem, "can't be inspected"))
			}
		}

		apiAnswers := h.AfterProbe(nil)
		return apiAnswers(ctx)
	})
}
