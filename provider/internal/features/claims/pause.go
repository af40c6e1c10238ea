package claims

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// guarded runs work while each node waits to undo it. A node lets its kubelet go on and removes the folders
// as soon as the plugin lets go of it, so a kill leaves neither.
func guarded(ctx context.Context, h *operation.Handle, folders []string, work step.Step) error {
	var guards errgroup.Group
	var holds []io.Closer
	var err error
	for _, machine := range h.Cluster.MachineNames(h.Cluster.Nodes) {
		// With any other reader, a client that has failed would be waited for until its input ends.
		var input, hold *os.File
		if input, hold, err = os.Pipe(); err != nil {
			break
		}
		said, output := io.Pipe()
		holds = append(holds, hold)
		guards.Go(func() error {
			defer input.Close()
			err := h.Cluster.Machines.Engine().Pipe(ctx, machine, input, output, container.Bash(script, append([]string{"guard"}, folders...)...)...)
			output.CloseWithError(err)
			return err
		})
		if _, err = bufio.NewReader(said).ReadString('\n'); err != nil {
			break
		}
	}
	err = step.Run(ctx, step.Result(err), work)
	for _, hold := range holds {
		_ = hold.Close() // nothing was written
	}
	return cmp.Or(err, guards.Wait())
}

// Paused says what is to come back after a pause.
type Paused struct {
	comeback kube.Comeback
	// pods are as they were before the pause.
	pods []corev1.Pod
}

// pause runs work while no pod has the claims. It needs a guard.
func (p *Paused) pause(ctx context.Context, h *operation.Handle, claims []Claim, work step.Step) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	h.Cluster.Log.Status("Stopping the pods that use the claims")
	running := map[string][]machines.PodContainer{}
	for _, n := range h.Cluster.Nodes {
		listing, err := h.Cluster.Machines.Shell(ctx, h.Cluster.Machine(n), script, "freeze")
		if err != nil {
			return err
		}
		go renewLease(ctx, h.Cluster.API, h.Cluster.KubeName(n))
		running[h.Cluster.Machine(n)], err = machines.ParsePodContainers(listing)
		if err != nil {
			return err
		}
	}
	// Only now can no further pod start.
	pods, err := users(ctx, h.Cluster.API, claims)
	if err != nil {
		return err
	}
	p.pods = pods
	p.comeback.Pods, err = h.Cluster.API.DisturbedWorkloads(ctx, h.Cluster.Health, pods)
	if err != nil {
		return err
	}

	var group errgroup.Group
	for _, n := range h.Cluster.Nodes {
		machine := h.Cluster.Machine(n)
		own := slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool { return pod.Spec.NodeName != h.Cluster.KubeName(n) })
		containers := containersOf(own, running[machine])
		for _, one := range containers {
			p.comeback.Ended = append(p.comeback.Ended, one.ID)
		}
		group.Go(func() error { return endPods(ctx, h.Cluster.Machines, machine, own, containers) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return work(ctx)
}

func containersOf(pods []corev1.Pod, running []machines.PodContainer) []machines.PodContainer {
	return slices.DeleteFunc(running, func(one machines.PodContainer) bool {
		return !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return string(pod.UID) == one.PodUID })
	})
}

// endPods stops the pods' containers with their hooks, and then removes the pods from the node's runtime.
func endPods(ctx context.Context, nodes machines.Machines, machine string, pods []corev1.Pod, containers []machines.PodContainer) error {
	if len(pods) == 0 {
		return nil
	}
	if err := machines.StopPodContainers(ctx, nodes, machine, containers); err != nil {
		return err
	}
	args := []string{"halt"}
	for _, pod := range pods {
		grace := min(ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, machines.MaxGrace), machines.MaxGrace)
		args = append(args, fmt.Sprint(grace, ":", pod.UID))
	}
	_, err := nodes.Shell(ctx, machine, script, args...)
	return err
}

// renewLease stands in for a frozen kubelet. A node that is not heard from would take all its pods out of their Services.
func renewLease(ctx context.Context, api *kube.Client, node string) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		patch := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, time.Now().UTC().Format(metav1.RFC3339Micro))
		_, _ = api.CoordinationV1().Leases(corev1.NamespaceNodeLease).Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{}) // four may fail in a row
	}, 8*time.Second)
}

// Await returns once the pods serve again. It only warns of one that does not, which the rest of the program may fix.
func (p Paused) Await(ctx context.Context, h *operation.Handle) error {
	if len(p.comeback.Pods) == 0 {
		return nil
	}
	h.Cluster.Log.Status("Starting the pods again")
	// The kubelet may never have seen a pod that it had only begun to start, and then misses that it is gone.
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
