package claims

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

const (
	// leaseInterval is the time between two renewals of a node's lease.
	leaseInterval = 8 * time.Second
	// longFreeze is a little less than the shortest freeze after which a kubelet may report its node as not ready.
	longFreeze = 20 * time.Second
	// firstReportWait is the time in which a thawed kubelet sends its first report.
	firstReportWait = 2 * time.Second
)

// Paused describes the pods that were stopped for a save or a restore, and that are to come back.
type Paused struct {
	comeback kube.Comeback
	// pods are as they were before the pause.
	pods []corev1.Pod
}

// during stops the pods that use the claims, keeps them in p, and runs work. It freezes the kubelets, so that those
// start no pod meanwhile. It must be called inside withGuards, whose guards thaw the kubelets whatever happens.
func (p *Paused) during(ctx context.Context, c *observe.Cluster, claims []Claim, work func() error) error {
	// The leases are renewed until this function returns.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	c.Log.Status("Stopping the pods that use the claims")
	frozenAt := time.Now()
	defer func() {
		if time.Since(frozenAt) > longFreeze {
			thawAfterLongFreeze(ctx, c)
		}
	}()
	running, err := freezeKubelets(ctx, c)
	if err != nil {
		return err
	}

	// The pods are listed only now, when no further one can start.
	p.pods, err = podsUsing(ctx, c.API, claims)
	if err != nil {
		return err
	}
	p.comeback, err = c.API.DisturbedWorkloads(ctx, c.Health, p.pods)
	if err != nil {
		return err
	}

	if err := p.stopPods(ctx, c, running); err != nil {
		return err
	}
	return work()
}

// thawAfterLongFreeze thaws the kubelets, and keeps their nodes Ready. It only logs a failure, since the guards thaw
// the kubelets too.
func thawAfterLongFreeze(ctx context.Context, c *observe.Cluster) {
	var thaws sync.WaitGroup
	for _, n := range c.Nodes {
		thaw := func() error {
			_, err := runScript(ctx, c.Machines, c.Machine(n), "thaw")
			return err
		}
		thaws.Go(func() {
			if err := c.API.KeepReady(ctx, c.KubeName(n), firstReportWait, thaw); err != nil {
				c.Log.Notef("the node %s may be NotReady until its next report: %v", c.KubeName(n), err)
			}
		})
	}
	thaws.Wait()
}

// freezeKubelets freezes the kubelet of each node, and renews the node's lease until ctx ends. It returns the
// containers that run on each machine.
func freezeKubelets(ctx context.Context, c *observe.Cluster) (map[string][]machines.PodContainer, error) {
	running := map[string][]machines.PodContainer{}
	for _, n := range c.Nodes {
		listing, err := runScript(ctx, c.Machines, c.Machine(n), "freeze")
		if err != nil {
			return nil, err
		}
		go renewLease(ctx, c.API, c.KubeName(n))

		containers, err := machines.ParsePodContainers(listing)
		if err != nil {
			return nil, err
		}
		running[c.Machine(n)] = containers
	}
	return running, nil
}

// renewLease stands in for a frozen kubelet. Kubernetes would otherwise take the node for dead, and remove all its
// pods from their Services.
func renewLease(ctx context.Context, api *kube.Client, node string) {
	leases := api.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	renew := func(ctx context.Context) {
		patch := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, time.Now().UTC().Format(metav1.RFC3339Micro))
		// An error is ignored, since the lease outlasts four failures in a row.
		_, _ = leases.Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	wait.UntilWithContext(ctx, renew, leaseInterval)
}

// stopPods stops p.pods on all nodes at once. running has the containers that run on each machine.
func (p *Paused) stopPods(ctx context.Context, c *observe.Cluster, running map[string][]machines.PodContainer) error {
	var group errgroup.Group
	for _, n := range c.Nodes {
		machine := c.Machine(n)
		isElsewhere := func(pod corev1.Pod) bool { return pod.Spec.NodeName != c.KubeName(n) }
		pods := slices.DeleteFunc(slices.Clone(p.pods), isElsewhere)

		containers := containersOf(pods, running[machine])
		for _, stopped := range containers {
			p.comeback.Ended = append(p.comeback.Ended, stopped.ID)
		}
		group.Go(func() error { return stopPodsOn(ctx, c.Machines, machine, pods, containers) })
	}
	return group.Wait()
}

// containersOf returns those of the running containers that belong to the pods.
func containersOf(pods []corev1.Pod, running []machines.PodContainer) []machines.PodContainer {
	var containers []machines.PodContainer
	for _, candidate := range running {
		if slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return string(pod.UID) == candidate.PodUID }) {
			containers = append(containers, candidate)
		}
	}
	return containers
}

// stopPodsOn stops the pods' containers with their hooks, and then removes the pods from the node's runtime.
func stopPodsOn(
	ctx context.Context, nodes machines.Machines, machine string, pods []corev1.Pod, containers []machines.PodContainer,
) error {
	if len(pods) == 0 {
		return nil
	}
	if err := machines.StopPodContainers(ctx, nodes, machine, containers); err != nil {
		return err
	}

	var args []string
	for _, pod := range pods {
		wanted := ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, machines.MaxGraceSeconds)
		grace := min(wanted, machines.MaxGraceSeconds)
		args = append(args, fmt.Sprintf("%d:%s", grace, pod.UID))
	}
	_, err := runScript(ctx, nodes, machine, "halt", args...)
	return err
}

// Await returns once the pods serve again. It only warns of one that does not, which the rest of the program may fix.
func (p Paused) Await(ctx context.Context, h *operation.Handle) error {
	h.Cluster.Log.Status("Starting the pods again")

	// The kubelet may never have seen the containers of a pod that it had only begun to start. It then misses that they
	// are gone, so it is told to sync that pod.
	for _, pod := range p.pods {
		if h.Cluster.Health.Serving(&pod) {
			continue
		}
		if err := h.Cluster.API.Nudge(ctx, &pod); err != nil {
			h.Cluster.Log.Notef("the kubelet will find the pod %s by itself: %v", pod.Name, err)
		}
	}
	return boot.AwaitWorkloads(ctx, h, p.comeback)
}
