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

// stuckTime is how long workloads are waited for once none of them is on its way. It covers the first two back-offs of
// a pod that crashes until its database is up.
const stuckTime = 30 * time.Second

// AwaitWorkloads returns once the workloads are ready again and their Services answer. It only warns of one that does
// not come back, since the rest of the program may be what fixes it.
func AwaitWorkloads(ctx context.Context, h *operation.Handle, expected kube.Comeback) error {
	var troubles []kube.Trouble
	began := time.Now()
	lastProgress := began
	err := h.Poll(ctx, func(ctx context.Context) string {
		found, err := comebackTroubles(ctx, h, expected)
		if err != nil {
			found = []kube.Trouble{{Reason: kube.APITrouble(err)}}
		}
		if ctx.Err() == nil {
			troubles = found
		}
		if len(found) == 0 {
			return ""
		}
		awaited := found[0]
		if i := slices.IndexFunc(found, func(t kube.Trouble) bool { return !t.Stuck }); i >= 0 {
			awaited = found[i]
			lastProgress = time.Now()
		}
		if time.Since(began) > kube.StartTime || time.Since(lastProgress) > stuckTime {
			return ""
		}
		return awaited.Reason
	})
	if err != nil && !errors.Is(err, operation.ErrTimedOut) {
		return err
	}
	if len(troubles) > 0 {
		h.Cluster.Log.Warning("Not every workload serves again: " + listReasons(troubles))
	}
	return ctx.Err()
}

func comebackTroubles(ctx context.Context, h *operation.Handle, expected kube.Comeback) ([]kube.Trouble, error) {
	if err := h.Probe(ctx); err != nil {
		return nil, err
	}
	return h.Cluster.API.ComebackTroubles(ctx, h.Cluster.Health, expected, h.Cluster.Machines.Shell, h.Cluster.Name)
}

func listReasons(troubles []kube.Trouble) string {
	const mostShown = 10
	var reasons []string
	for _, trouble := range troubles[:min(len(troubles), mostShown)] {
		reasons = append(reasons, trouble.Reason)
	}
	if len(troubles) > mostShown {
		reasons = append(reasons, "and more; see `kubectl get pods --all-namespaces`")
	}
	return strings.Join(reasons, "; ")
}
