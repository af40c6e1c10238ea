package boot

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// stuckTime is how long workloads are waited for once none of them makes progress. It covers the first two back-offs
// of a pod that crashes until its database is up.
const stuckTime = 30 * time.Second

// AwaitWorkloads returns once the workloads are ready again and their Services answer. It only warns of one that does
// not come back, since the rest of the program may be what fixes it.
func AwaitWorkloads(ctx context.Context, h *operation.Handle, expected kube.Comeback) error {
	// problems is the result of the last check that ran to its end.
	var problems []kube.Problem
	began := time.Now()
	lastProgress := began
	err := h.Poll(ctx, func(ctx context.Context) string {
		found, err := workloadProblems(ctx, h, expected)
		if err != nil {
			found = []kube.Problem{{Reason: kube.APIProblem(err)}}
		}
		if ctx.Err() == nil {
			problems = found
		}
		if len(found) == 0 {
			return ""
		}

		awaited := found[0]
		makesProgress := func(problem kube.Problem) bool { return !problem.NoProgress }
		if i := slices.IndexFunc(found, makesProgress); i >= 0 {
			awaited = found[i]
			lastProgress = time.Now()
		}
		if time.Since(began) > kube.PodStartTimeout || time.Since(lastProgress) > stuckTime {
			return "" // give up, and warn below
		}
		return awaited.Reason
	})
	if err != nil && !errors.Is(err, operation.ErrTimedOut) {
		return err
	}

	if len(problems) > 0 {
		h.Cluster.Log.Warning("Not every workload serves again: " + listReasons(problems))
	}
	return ctx.Err()
}

// workloadProblems asks the API server again, and returns what keeps the expected workloads from serving.
func workloadProblems(ctx context.Context, h *operation.Handle, expected kube.Comeback) ([]kube.Problem, error) {
	if err := h.Probe(ctx); err != nil {
		return nil, err
	}
	return h.Cluster.API.ComebackProblems(ctx, h.Cluster.Health, expected, h.Cluster.Machines.Shell, h.Cluster.Name)
}

func listReasons(problems []kube.Problem) string {
	const mostShown = 10
	var reasons []string
	for _, problem := range problems[:min(len(problems), mostShown)] {
		reasons = append(reasons, problem.Reason)
	}
	if len(problems) > mostShown {
		reasons = append(reasons, "and more; see `kubectl get pods --all-namespaces`")
	}
	return strings.Join(reasons, "; ")
}
