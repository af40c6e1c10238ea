package scaling

import (
	"context"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/kubectl/pkg/drain"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

func newDrainer(ctx context.Context, client kubernetes.Interface, limit time.Duration) *drain.Helper {
	return &drain.Helper{
		Ctx: ctx, Client: client, Timeout: limit, GracePeriodSeconds: -1,
		Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, Out: io.Discard, ErrOut: io.Discard,
		// A cancellation waits this pause out, so it is shorter than kubectl's.
		EvictErrorRetryDelay: time.Second,
	}
}

// evict cordons a node and moves its pods off it.
func evict(ctx context.Context, c *kube.Client, node *corev1.Node, limit time.Duration) error {
	drainer := newDrainer(ctx, c, limit)
	if err := drain.RunCordonOrUncordon(drainer, node, true); err != nil {
		return err
	}
	return drain.RunNodeDrain(drainer, node.Name)
}

// uncordon lets a node take pods again, if it exists.
func uncordon(ctx context.Context, c *kube.Client, node string) error {
	_, err := c.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, []byte(`{"spec":{"unschedulable":null}}`), metav1.PatchOptions{})
	return kube.UnlessNotFound(err)
}

// volumeClaims returns the claims whose volumes are tied to the node, and by folder those whose data lies
// on whichever node ran their pod, as that of minikube's own volumes does.
func volumeClaims(ctx context.Context, c *kube.Client, node *corev1.Node) (tied []string, byFolder map[string]string, err error) {
	volumes, err := c.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, nil, err
	}
	byFolder = map[string]string{}
	for _, v := range volumes.Items {
		kept := v.Status.Phase == corev1.VolumeBound || v.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain
		if v.Spec.ClaimRef == nil || !kept {
			continue
		}
		claim := v.Spec.ClaimRef.Namespace + "/" + v.Spec.ClaimRef.Name
		if affinity := v.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
			if here, _ := scheduling.MatchNodeSelectorTerms(node, affinity.Required); here {
				tied = append(tied, claim)
			}
		} else if v.Spec.HostPath != nil {
			byFolder[v.Spec.HostPath.Path] = claim
		}
	}
	return tied, byFolder, nil
}
