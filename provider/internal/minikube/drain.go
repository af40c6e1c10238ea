package minikube

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/kubectl/pkg/drain"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/config"
)

func newDrainer(ctx context.Context, client kubernetes.Interface, limit time.Duration) *drain.Helper {
	return &drain.Helper{
		Ctx: ctx, Client: client, Timeout: limit, GracePeriodSeconds: -1,
		Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, Out: io.Discard, ErrOut: io.Discard,
		// A cancellation waits this pause out, so it is shorter than kubectl's.
		EvictErrorRetryDelay: time.Second,
	}
}

// drainNode moves the pods off a running node. One that can't be drained takes pods again.
func (op *operation) drainNode(ctx context.Context, machine string) error {
	c := op.c
	known := c.kubeNodes[machine]
	if known == nil || c.machines[machine] != machineRunning {
		return nil
	}
	op.status("Draining the node " + machine)
	c.record.Draining = machine
	if err := op.saveRecord(); err != nil {
		return err
	}
	drainer := newDrainer(ctx, c.client, op.waitTimeout())
	err := drain.RunCordonOrUncordon(drainer, known, true)
	if err == nil {
		err = drain.RunNodeDrain(drainer, machine)
	}
	if err != nil {
		_ = op.undoDrain(ctx) // failing that, the next operation does it
		return fmt.Errorf("draining the node %s; a PodDisruptionBudget may forbid it: %w", machine, err)
	}
	return nil
}

// undoDrain uncordons a node whose removal did not finish.
func (op *operation) undoDrain(ctx context.Context) error {
	c := op.c
	if c.record.Draining == "" {
		return nil
	}
	_, err := c.client.CoreV1().Nodes().Patch(ctx, c.record.Draining, types.MergePatchType, []byte(`{"spec":{"unschedulable":null}}`), metav1.PatchOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	c.record.Draining = ""
	return op.saveRecord()
}

// filledScript prints those of its arguments that are folders with something in them.
const filledScript = `for folder; do [[ -z $(ls -A "$folder" 2>/dev/null) ]] || echo "$folder"; done`

// claimsOn returns the claims whose data lies on a node. minikube's volumes are plain folders on
// whichever node ran the pod, and nothing carries them to another.
func (op *operation) claimsOn(ctx context.Context, machine string) ([]string, error) {
	c := op.c
	if c.client == nil || c.machines[machine] != machineRunning {
		return nil, nil
	}
	volumes, err := c.client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var held []string
	claims := map[string]string{}
	for _, v := range volumes.Items {
		kept := v.Status.Phase == corev1.VolumeBound || v.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain
		if v.Spec.ClaimRef == nil || !kept {
			continue
		}
		claim := v.Spec.ClaimRef.Namespace + "/" + v.Spec.ClaimRef.Name
		if affinity := v.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
			if here, _ := scheduling.MatchNodeSelectorTerms(c.kubeNodes[machine], affinity.Required); here {
				held = append(held, claim)
			}
		} else if v.Spec.HostPath != nil && !sharedWithHost(c.profile, v.Spec.HostPath.Path) {
			claims[v.Spec.HostPath.Path] = claim
		}
	}
	if len(claims) == 0 {
		return held, nil
	}
	filled, err := op.shell(ctx, c, machine, filledScript, slices.Sorted(maps.Keys(claims))...)
	for folder := range strings.Lines(filled) {
		held = append(held, claims[strings.TrimSuffix(folder, "\n")])
	}
	return held, err
}

// sharedWithHost reports whether a node's folder lies in the mount, and so outlives the node.
func sharedWithHost(profile *config.ClusterConfig, folder string) bool {
	mount, err := oci.ParseMountString(mountInUse(profile))
	return err == nil && mount.HostPath != "" && strings.HasPrefix(folder+"/", strings.TrimSuffix(mount.ContainerPath, "/")+"/")
}

// spareNode chooses the newest worker that can go without a volume's data going with it.
func (op *operation) spareNode(ctx context.Context, nodes []config.Node) (config.Node, error) {
	refusal := fmt.Errorf("the cluster has %d control planes, which can't be removed; raise nodes", len(nodes))
	for _, n := range slices.Backward(nodes) {
		if n.ControlPlane {
			continue
		}
		claims, err := op.claimsOn(ctx, op.c.machineName(n))
		if err != nil || len(claims) == 0 {
			return n, err
		}
		refusal = fmt.Errorf("the node %s holds the data of the volume claims %s; delete them or move their data first, or keep the node",
			op.c.machineName(n), strings.Join(claims, ", "))
	}
	return config.Node{}, refusal
}
