package kube

import "time"

const (
	// backOffMemory is how long client-go remembers an outage: two minutes from its last retry, which may be late.
	backOffMemory = 3 * time.Minute
	// startedTogether is the most time between the starts of etcd and the API server when their node boots.
	startedTogether = 5 * time.Second
)

// ClientsAreBackedOff reports whether the API server has restarted without etcd so recently that its clients still have
// a longer back-off from that.
func (h *Health) ClientsAreBackedOff(now time.Time) bool {
	api, etcd := h.APIServerStart(), h.componentStart("etcd")
	restartedAlone := !etcd.IsZero() && api.Sub(etcd) > startedTogether
	return restartedAlone && now.Sub(api) < backOffMemory
}

// APIServerStart returns when the API server last started, or zero if it has no pod.
func (h *Health) APIServerStart() time.Time { return h.componentStart("kube-apiserver") }

// componentStart returns when a component of the control plane last started, or zero if it has no pod.
func (h *Health) componentStart(name string) time.Time {
	for _, pod := range h.SystemPods {
		if pod.Labels["component"] != name {
			continue
		}
		for _, status := range pod.Status.ContainerStatuses {
			if running := status.State.Running; running != nil {
				return running.StartedAt.Time
			}
		}
		// A new pod may have no status yet.
		return pod.CreationTimestamp.Time
	}
	return time.Time{}
}
