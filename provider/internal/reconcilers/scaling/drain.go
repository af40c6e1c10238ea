package scaling

import (
	"context"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubectl/pkg/drain"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// drainNode moves the pods off a running node. A node that can't be drained is uncordoned again.
func drainNode(ctx context.Context, h *operation.Handle, machine string) error {
	node := h.Cluster.Health.Nodes[machine]
	if node == nil || h.Cluster.Machines.State(machine) != job.Running {
		return nil
	}

	h.Cluster.Log.Status("Draining the node " + machine)
	if err := h.Store.Update(func(record *home.Record) { record.Draining = machine }); err != nil {
		return err
	}
	if err := cordonAndEvict(ctx, h.Cluster.API, node.DeepCopy(), h.Timeout); err != nil {
		// If this fails too, the record still names the node, and the next operation uncordons it.
		_ = undoDrain(ctx, h)
		return fmt.Errorf("draining the node %s; a PodDisruptionBudget may forbid it: %w", machine, err)
	}
	return nil
}

// undoDrain uncordons the node whose removal did not finish, if there is one.
func undoDrain(ctx context.Context, h *operation.Handle) error {
	machine := h.Cluster.Record.Draining
	if machine == "" {
		return nil
	}

	patch := []byte(`{"spec":{"unschedulable":null}}`)
	_, err := h.Cluster.API.CoreV1().Nodes().Patch(ctx, machine, types.MergePatchType, patch, metav1.PatchOptions{})
	if kube.UnlessNotFound(err) != nil {
		return err
	}
	return h.Store.Update(func(record *home.Record) { record.Draining = "" })
}

func cordonAndEvict(ctx context.Context, api *kube.Client, node *corev1.Node, timeout time.Duration) error {
	drainer := newDrainer(ctx, api, timeout)
	if err := drain.RunCordonOrUncordon(drainer, node, true); err != nil {
		return err
	}
	return drain.RunNodeDrain(drainer, node.Name)
}

func newDrainer(ctx context.Context, client kubernetes.Interface, timeout time.Duration) *drain.Helper {
	return &drain.Helper{
		Ctx:                 ctx,
		Client:              client,
		Timeout:             timeout,
		GracePeriodSeconds:  -1, // Each pod gets its own grace period.
		Force:               true,
		IgnoreAllDaemonSets: true,
		DeleteEmptyDirData:  true,
		Out:                 io.Discard,
		ErrOut:              io.Discard,
		// A cancellation has to wait for the end of this pause, so it is shorter than kubectl's.
		EvictErrorRetryDelay: time.Second,
	}
}
