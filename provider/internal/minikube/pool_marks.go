package minikube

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
)

// markPoolNode gives a pool's node its labels and taints. For a node that has yet to join it makes
// the Node object, which the kubelet then takes over: no pod can get there before the taints.
func (op *operation) markPoolNode(ctx context.Context, n config.Node) error {
	c := op.c
	pool := c.poolOf(n)
	record := c.record.Pools[pool]
	if record == nil {
		return nil
	}
	if slices.ContainsFunc(record.Taints, func(t Taint) bool { return t.Effect == string(corev1.TaintEffectNoExecute) }) {
		if err := op.letCNITolerateAll(ctx); err != nil {
			return err
		}
	}
	nodes := c.client.CoreV1().Nodes()
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		node, err := nodes.Get(ctx, c.machineName(n), metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			node = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: c.machineName(n)}}
			record.mark(node, pool)
			_, err = nodes.Create(ctx, node, metav1.CreateOptions{})
		} else if err == nil && record.mark(node, pool) {
			_, err = nodes.Update(ctx, node, metav1.UpdateOptions{})
		}
		return err
	})
}

// letCNITolerateAll mends minikube's kindnet and flannel, which a NoExecute taint would keep off a
// node, so that it never became Ready.
func (op *operation) letCNITolerateAll(ctx context.Context) error {
	const patch = `{"spec":{"template":{"spec":{"tolerations":[{"operator":"Exists"}]}}}}`
	for namespace, name := range map[string]string{metav1.NamespaceSystem: "kindnet", "kube-flannel": "kube-flannel-ds"} {
		_, err := op.c.client.AppsV1().DaemonSets(namespace).Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// mark sets the pool's labels and taints on a node, leaves others' alone, and reports any change.
func (r *poolRecord) mark(node *corev1.Node, pool string) bool {
	labels := map[string]string{}
	maps.Copy(labels, node.Labels)
	for _, key := range r.RetiredLabels {
		delete(labels, key)
	}
	maps.Copy(labels, r.Labels)
	labels[PoolLabel] = pool
	changed := !maps.Equal(labels, node.Labels)
	node.Labels = labels

	missing := slices.Clone(r.Taints)
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		found := Taint{Key: t.Key, Value: t.Value, Effect: string(t.Effect)}
		if slices.Contains(r.Taints, found) {
			missing = slices.DeleteFunc(missing, func(wanted Taint) bool { return wanted == found })
			return false
		}
		ours := slices.ContainsFunc(slices.Concat(r.Taints, r.RetiredTaints), func(o Taint) bool { return o.Key == found.Key && o.Effect == found.Effect })
		changed = changed || ours
		return ours
	})
	for _, t := range missing {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)})
	}
	return changed || len(missing) > 0
}
