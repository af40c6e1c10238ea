package scaling

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// markNode gives a pool's node its labels and taints. For a node that has yet to join it makes the
// Node object, which the kubelet then takes over: no pod can get there before the taints.
func (g group) markNode(ctx context.Context, e *reconcile.Env, n config.Node) error {
	pool := e.Op.Cluster.PoolOf(n)
	record := e.Op.Cluster.Record.Pools[pool]
	if record == nil {
		return nil
	}
	wanted, nodes := record.LabelsAndTaints, e.Op.Cluster.API.CoreV1().Nodes()
	if g.labels != nil {
		wanted = *g.labels
	} else if record.Relabeling && e.Op.Cluster.Health.Nodes[e.Op.Cluster.Machine(n)] != nil {
		return nil // only the pool's own update knows which of them count
	}
	if slices.ContainsFunc(wanted.Taints, func(t home.Taint) bool { return t.Effect == string(corev1.TaintEffectNoExecute) }) {
		if err := letCNITolerateAll(ctx, e.Op.Cluster.API); err != nil {
			return err
		}
	}
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		node, err := nodes.Get(ctx, e.Op.Cluster.Machine(n), metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			node = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: e.Op.Cluster.Machine(n)}}
			mark(node, pool, wanted, record.LabelsAndTaints)
			_, err = nodes.Create(ctx, node, metav1.CreateOptions{})
		} else if err == nil && mark(node, pool, wanted, record.LabelsAndTaints) {
			_, err = nodes.Update(ctx, node, metav1.UpdateOptions{})
		}
		return err
	})
}

// letCNITolerateAll mends minikube's kindnet and flannel, which a NoExecute taint would keep off a
// node, so that it never became Ready.
func letCNITolerateAll(ctx context.Context, c *kube.Client) error {
	const patch = `{"spec":{"template":{"spec":{"tolerations":[{"operator":"Exists"}]}}}}`
	for namespace, name := range map[string]string{metav1.NamespaceSystem: "kindnet", "kube-flannel": "kube-flannel-ds"} {
		_, err := c.AppsV1().DaemonSets(namespace).Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		if kube.UnlessNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// mark sets the wanted labels and taints on a node, takes our others off, and reports any change.
func mark(node *corev1.Node, pool string, wanted, ours home.LabelsAndTaints) bool {
	before := node.DeepCopy()
	node.Labels = maps.Collect(maps.All(node.Labels))
	for key := range ours.Labels {
		delete(node.Labels, key)
	}
	maps.Copy(node.Labels, wanted.Labels)
	node.Labels[kube.PoolLabel] = pool

	missing := slices.Clone(wanted.Taints)
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		found := home.Taint{Key: t.Key, Value: t.Value, Effect: string(t.Effect)}
		missing = slices.DeleteFunc(missing, func(one home.Taint) bool { return one == found })
		return !slices.Contains(wanted.Taints, found) && slices.ContainsFunc(wanted.MergedOver(ours).Taints, found.ConflictsWith)
	})
	for _, t := range missing {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)})
	}
	return !maps.Equal(node.Labels, before.Labels) || !slices.Equal(node.Spec.Taints, before.Spec.Taints)
}
