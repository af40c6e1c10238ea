package kube

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Comeback says which workloads are expected to serve again after their pods were stopped.
type Comeback struct {
	// Pods has how many ready pods each workload is to have, unless it now asks for fewer.
	Pods Workloads
	// Unlisted also expects all the pods of each workload that Pods leaves out.
	Unlisted bool
	// Missing also expects the workloads of which the cluster shows nothing, since an operator has yet to make their pods.
	Missing bool
	// Ended has the IDs of containers that were stopped without the kubelet. The API may still show them as ready.
	Ended []string
}

// Trouble says why a workload or a Service does not serve yet.
type Trouble struct {
	Reason string
	// Stuck is set when nothing shows that it is on its way.
	Stuck bool
}

// ComebackTroubles returns what the comeback still lacks. Once nothing is on its way, it also tries the Services of the
// pods that are back, from the node.
func (c *Client) ComebackTroubles(ctx context.Context, h *Health, expected Comeback, shell Shell, node string) ([]Trouble, error) {
	workloads, pods, err := c.listWorkloads(ctx)
	if err != nil {
		return nil, err
	}
	var troubles []Trouble
	var back []*corev1.Pod
	for _, name := range slices.Sorted(maps.Keys(expected.Pods)) {
		if workloads[name] == nil && expected.Missing && expected.Pods[name] > 0 {
			troubles = append(troubles, Trouble{Reason: name + " has no pod", Stuck: true})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(workloads)) {
		w := workloads[name]
		wanted, listed := expected.Pods[name]
		if !listed && expected.Unlisted {
			wanted = w.desired
		}
		if wanted == 0 {
			continue
		}
		serving, trouble := expected.examine(h, name, w, min(wanted, w.desired))
		back = append(back, serving...)
		if trouble != nil {
			troubles = append(troubles, *trouble)
		}
	}
	if slices.ContainsFunc(troubles, func(t Trouble) bool { return !t.Stuck }) {
		return troubles, nil
	}
	silent, err := c.serviceTroubles(ctx, back, pods, shell, node)
	return append(troubles, silent...), err
}

// examine returns the workload's pods that serve, and its trouble if those are fewer than wanted.
func (expected Comeback) examine(h *Health, name string, w *workload, wanted int) ([]*corev1.Pod, *Trouble) {
	var serving, starting, failing []*corev1.Pod
	for _, pod := range w.pods {
		switch {
		case h.Serving(pod) && !expected.showsEnded(pod):
			serving = append(serving, pod)
		case h.failing(pod):
			failing = append(failing, pod)
		default:
			starting = append(starting, pod)
		}
	}
	// A workload that lacked pods before may never finish its rollout.
	awaitsRollout := w.rollingOut && wanted == w.desired
	switch {
	case len(serving) >= wanted && !awaitsRollout:
		return serving, nil
	case len(failing) > 0 && len(serving)+len(starting) < wanted, len(failing) > 0 && len(starting) == 0:
		return serving, &Trouble{Reason: PodTrouble(failing[0]), Stuck: true}
	case len(starting) > 0:
		return serving, &Trouble{Reason: PodTrouble(starting[0])}
	case awaitsRollout:
		return serving, &Trouble{Reason: name + " is still rolling out", Stuck: !w.terminating}
	}
	return serving, &Trouble{Reason: fmt.Sprintf("%s has %d of its %d pods", name, len(serving), wanted), Stuck: !w.terminating}
}

func (expected Comeback) showsEnded(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		_, id, _ := strings.Cut(status.ContainerID, "://")
		return slices.Contains(expected.Ended, id)
	})
}
