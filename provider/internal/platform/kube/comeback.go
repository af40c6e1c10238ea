package kube

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Comeback says which workloads are expected to serve again after their pods were stopped.
type Comeback struct {
	// Pods says how many ready pods each workload must have. A workload that now asks for fewer needs only those.
	Pods Workloads
	// Unlisted also expects each workload that is not in Pods, with all the pods that it asks for.
	Unlisted bool
	// Missing also expects the workloads in Pods that the cluster does not show at all. An operator may have yet to
	// create their pods.
	Missing bool
	// Ended has the IDs of containers that were stopped without the kubelet. The API may still show them as ready.
	Ended []string

	// bystanders has the pods that were left running, each with the time of its last change before the others stopped.
	bystanders map[types.UID]time.Time
}

// Problem says why a workload or a Service does not serve yet.
type Problem struct {
	Reason string
	// NoProgress is set if there is no sign of progress.
	NoProgress bool
}

// ComebackProblems returns the problems of the expected workloads. Once no workload is making progress any more, it
// also connects from the node to the Services of the pods that serve, and adds the problems of those Services.
func (c *Client) ComebackProblems(
	ctx context.Context, h *Health, expected Comeback, shell Shell, node string,
) ([]Problem, error) {
	workloads, allPods, err := c.listWorkloads(ctx)
	if err != nil {
		return nil, err
	}

	problems := expected.missingWorkloads(workloads)
	var servingPods []*corev1.Pod
	for _, name := range slices.Sorted(maps.Keys(workloads)) {
		w := workloads[name]
		wanted, listed := expected.Pods[name]
		if !listed && expected.Unlisted {
			wanted = w.desired
		}
		if wanted == 0 {
			continue
		}

		pods := expected.sortPods(h, w)
		disturbed := slices.DeleteFunc(slices.Clone(pods.serving), expected.isUndisturbed)
		servingPods = append(servingPods, disturbed...)
		if problem := workloadProblem(name, w, pods, min(wanted, w.desired)); problem != nil {
			problems = append(problems, *problem)
		}
	}

	makesProgress := func(problem Problem) bool { return !problem.NoProgress }
	if slices.ContainsFunc(problems, makesProgress) {
		return problems, nil
	}
	serviceProblems, err := c.serviceProblems(ctx, servingPods, allPods, shell, node)
	return append(problems, serviceProblems...), err
}

// isUndisturbed reports whether a pod has stayed ready. Its Services are as they were, and are not tried.
func (expected Comeback) isUndisturbed(pod *corev1.Pod) bool {
	before, isBystander := expected.bystanders[pod.UID]
	return isBystander && lastChange(pod).Equal(before)
}

// missingWorkloads returns a problem for each workload that must exist and does not.
func (expected Comeback) missingWorkloads(existing map[string]*workload) []Problem {
	if !expected.Missing {
		return nil
	}
	var problems []Problem
	for _, name := range slices.Sorted(maps.Keys(expected.Pods)) {
		if expected.Pods[name] > 0 && existing[name] == nil {
			problems = append(problems, Problem{Reason: name + " has no pod", NoProgress: true})
		}
	}
	return problems
}

// podsByState holds the pods of one workload.
type podsByState struct{ serving, starting, failing []*corev1.Pod }

func (expected Comeback) sortPods(h *Health, w *workload) podsByState {
	var pods podsByState
	for _, pod := range w.pods {
		switch {
		case h.Serving(pod) && !expected.hasStaleStatus(pod):
			pods.serving = append(pods.serving, pod)
		case h.failing(pod):
			pods.failing = append(pods.failing, pod)
		default:
			pods.starting = append(pods.starting, pod)
		}
	}
	return pods
}

// hasStaleStatus reports whether a pod's status still shows a container that is known to have ended.
func (expected Comeback) hasStaleStatus(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		_, id, _ := strings.Cut(status.ContainerID, "://")
		return slices.Contains(expected.Ended, id)
	})
}

// workloadProblem returns nil if the workload has the wanted number of serving pods, and no rollout to wait for.
func workloadProblem(name string, w *workload, pods podsByState, wanted int) *Problem {
	// A workload that lacked pods before the stop may never finish its rollout, so that rollout is not waited for.
	awaitsRollout := w.rollingOut && wanted == w.desired
	if len(pods.serving) >= wanted && !awaitsRollout {
		return nil
	}

	startingPodsSuffice := len(pods.starting) > 0 && len(pods.serving)+len(pods.starting) >= wanted
	switch {
	case len(pods.failing) > 0 && !startingPodsSuffice:
		return &Problem{Reason: PodProblem(pods.failing[0]), NoProgress: true}
	case len(pods.starting) > 0:
		return &Problem{Reason: PodProblem(pods.starting[0])}
	case awaitsRollout:
		return &Problem{Reason: name + " is still rolling out", NoProgress: !w.terminating}
	}
	reason := fmt.Sprintf("%s has %d of its %d pods", name, len(pods.serving), wanted)
	return &Problem{Reason: reason, NoProgress: !w.terminating}
}
