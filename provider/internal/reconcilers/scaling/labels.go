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

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// applyLabelsAndTaints gives a pool's node its labels and taints. For a node that has yet to join, it creates the Node
// object, which the kubelet then takes over. That way no pod can reach the node before the taints do.
func (g nodeGroup) applyLabelsAndTaints(ctx context.Context, c *observe.Cluster, n config.Node) error {
	pool := c.PoolOf(n)
	record := c.Record.Pools[pool]
	if record == nil {
		return nil
	}

	name := c.Machine(n)
	wanted := record.LabelsAndTaints
	if g.labels != nil {
		wanted = *g.labels
	} else if record.Relabeling && c.Health.Nodes[name] != nil {
		// The record has both the old and the new ones, and only the pool's own update can tell them apart.
		return nil
	}

	isNoExecute := func(taint home.Taint) bool { return taint.Effect == string(corev1.TaintEffectNoExecute) }
	if slices.ContainsFunc(wanted.Taints, isNoExecute) {
		if err := letCNITolerateAll(ctx, c.API); err != nil {
			return err
		}
	}

	edit := func(node *corev1.Node) bool { return setLabelsAndTaints(node, pool, wanted, record.LabelsAndTaints) }
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		return createOrUpdateNode(ctx, c.API, name, edit)
	})
}

// createOrUpdateNode edits a Node object, which need not exist yet. edit reports whether it has changed anything.
func createOrUpdateNode(ctx context.Context, api *kube.Client, name string, edit func(*corev1.Node) bool) error {
	nodes := api.CoreV1().Nodes()
	node, err := nodes.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		node = &corev1.Node{Name: name}
		edit(node)
		_, err := nodes.Create(ctx, node, metav1.CreateOptions{})
		return err
	}
	if err != nil {
		return err
	}

	if changed := edit(node); !changed {
		return nil
	}
	_, err = nodes.Update(ctx, node, metav1.UpdateOptions{})
	return err
}

// letCNITolerateAll lets minikube's kindnet and flannel tolerate every taint. A NoExecute taint would otherwise keep
// them off a node, which then never becomes Ready.
func letCNITolerateAll(ctx context.Context, api *kube.Client) error {
	patch := []byte(`{"spec":{"template":{"spec":{"tolerations":[{"operator":"Exists"}]}}}}`)
	daemonSets := map[string]string{metav1.NamespaceSystem: "kindnet", "kube-flannel": "kube-flannel-ds"}
	for namespace, name := range daemonSets {
		client := api.AppsV1().DaemonSets(namespace)
		_, err := client.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		if kube.UnlessNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// setLabelsAndTaints gives a Node object the wanted labels and taints, and reports whether that was a change. ours are
// all that the pool may have given the node: those that are no longer wanted are removed. Any others stay.
func setLabelsAndTaints(node *corev1.Node, pool string, wanted, ours home.LabelsAndTaints) bool {
	before := node.DeepCopy()
	setLabels(node, pool, wanted, ours)
	setTaints(node, wanted, ours)
	return !maps.Equal(node.Labels, before.Labels) || !slices.Equal(node.Spec.Taints, before.Spec.Taints)
}

func setLabels(node *corev1.Node, pool string, wanted, ours home.LabelsAndTaints) {
	labels := map[string]string{}
	maps.Copy(labels, node.Labels)
	for key := range ours.Labels {
		delete(labels, key)
	}
	maps.Copy(labels, wanted.Labels)
	labels[kube.PoolLabel] = pool
	node.Labels = labels
}

func setTaints(node *corev1.Node, wanted, ours home.LabelsAndTaints) {
	managed := wanted.MergedOver(ours).Taints
	missing := slices.Clone(wanted.Taints)

	var taints []corev1.Taint
	for _, taint := range node.Spec.Taints {
		present := home.Taint{Key: taint.Key, Value: taint.Value, Effect: string(taint.Effect)}
		missing = slices.DeleteFunc(missing, func(other home.Taint) bool { return other == present })

		isManaged := slices.ContainsFunc(managed, present.ConflictsWith)
		if !isManaged || slices.Contains(wanted.Taints, present) {
			taints = append(taints, taint)
		}
	}
	for _, taint := range missing {
		effect := corev1.TaintEffect(taint.Effect)
		taints = append(taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: effect})
	}
	node.Spec.Taints = taints
}
