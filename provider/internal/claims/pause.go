package claims

import (
	"bufio"
	"cmp"
	"context"
	"errors"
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

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/step"
)

// guarded runs work while each node waits to undo it. A node lets its kubelet go on and removes the folders
// as soon as the plugin lets go of it, so a kill leaves neither.
func guarded(ctx context.Context, h *operation.Handle, folders []string, work step.Step) error {
	var guards errgroup.Group
	var holds []io.Closer
	var err error
	for _, machine := range h.MachineNames(h.Nodes) {
		// With any other reader, a client that has failed would be waited for until its input ends.
		var input, hold *os.File
		if input, hold, err = os.Pipe(); err != nil {
			break
		}
		said, output := io.Pipe()
		holds = append(holds, hold)
		guards.Go(func() error {
			defer input.Close()
			err := h.Machines.Engine().Pipe(ctx, machine, input, output, container.Bash(script, append([]string{"guard"}, folders...)...)...)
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

// maxGrace caps the seconds that a container gets between SIGTERM and SIGKILL.
const maxGrace = 30

// Paused are pods as they were before their pause.
type Paused []corev1.Pod

// pause runs work while no pod has the claims. It needs a guard.
func (p *Paused) pause(ctx context.Context, h *operation.Handle, claims []Claim, work step.Step) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	h.Log.Status("Stopping the pods that use the claims")
	for _, n := range h.Nodes {
		if _, err := h.Machines.Shell(ctx, h.Machine(n), script, "freeze"); err != nil {
			return err
		}
		go renewLease(ctx, h.API, h.KubeName(n))
	}
	// Only now can no further pod start.
	if *p, err = users(ctx, h.API, claims); err != nil {
		return err
	}
	var group errgroup.Group
	for _, n := range h.Nodes {
		var pods []string
		for _, pod := range *p {
			if pod.Spec.NodeName == h.KubeName(n) {
				pods = append(pods, fmt.Sprint(min(*cmp.Or(pod.Spec.TerminationGracePeriodSeconds, new(int64(maxGrace))), maxGrace), ":", pod.UID))
			}
		}
		group.Go(func() error {
			_, err := h.Machines.Shell(ctx, h.Machine(n), script, append([]string{"halt"}, pods...)...)
			return err
		})
	}
	return step.Run(ctx, step.Result(group.Wait()), work)
}

// renewLease stands in for a frozen kubelet. A node that is not heard from would take all its pods out of their Services.
func renewLease(ctx context.Context, api *kube.Client, node string) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		patch := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, time.Now().UTC().Format(metav1.RFC3339Micro))
		_, _ = api.CoordinationV1().Leases(corev1.NamespaceNodeLease).Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{}) // four may fail in a row
	}, 8*time.Second)
}

// Await returns once those that were ready are so again. It only warns of one that is not, which the rest of the program may mend.
func (p Paused) Await(ctx context.Context, h *operation.Handle) error {
	ready := kube.ReadyAmong(p)
	if len(ready) == 0 {
		return nil
	}
	h.Log.Status("Starting the pods again")
	err := h.Poll(ctx, h.Probed(func(ctx context.Context) string {
		for _, before := range p {
			now, err := h.API.CoreV1().Pods(before.Namespace).Get(ctx, before.Name, metav1.GetOptions{})
			if kube.UnlessNotFound(err) != nil {
				return kube.Unanswered(err)
			} else if err == nil && showsOldContainer(now, before) {
				return "the pod " + before.Name + " has yet to start again"
			}
		}
		return h.API.WorkloadTrouble(ctx, h.Health, ready)
	}))
	if errors.Is(err, operation.ErrWaitedOut) {
		h.Log.Warning("Not every pod that uses the claims is ready again: " + err.Error())
		return nil
	}
	return err
}

func showsOldContainer(now *corev1.Pod, before corev1.Pod) bool {
	return slices.ContainsFunc(now.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.Ready && slices.ContainsFunc(before.Status.ContainerStatuses, func(old corev1.ContainerStatus) bool { return old.ContainerID == status.ContainerID })
	})
}
