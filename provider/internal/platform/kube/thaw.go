package kube

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	watchtools "k8s.io/client-go/tools/watch"
)

// KeepReady calls thaw, which lets a node's frozen kubelet run again, and undoes that kubelet's false alarm.
//
// A kubelet takes its runtime for dead when its last check is 30 seconds old. After a longer freeze, its next check
// and its next report are both due at once. If the report comes first, the node is NotReady until the following one,
// ten seconds later. No pod is scheduled there meanwhile, and the next preview would find the cluster unusable.
//
// Only the first such report within patience is undone, so a runtime that is really down shows in the next one.
func (c *Client) KeepReady(ctx context.Context, node string, patience time.Duration, thaw func() error) error {
	nodes := c.CoreV1().Nodes()
	before, err := nodes.Get(ctx, node, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if !isReady(before) {
		return thaw()
	}

	// The watch names no version, since an API server that has restarted refuses that of an idle node as too old.
	changes, err := nodes.Watch(ctx, metav1.SingleObject(metav1.ObjectMeta{Name: node}))
	if err != nil {
		return err
	}
	defer changes.Stop()
	if err := thaw(); err != nil {
		return err
	}

	watchCtx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err = watchtools.UntilWithoutRetry(watchCtx, changes, reportsNotReady)
	if wait.Interrupted(err) {
		return ctx.Err()
	}
	if err != nil {
		return err
	}

	patch := mergePatch("status", map[string]any{"conditions": []*corev1.NodeCondition{readyCondition(before)}})
	_, err = nodes.Patch(ctx, node, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

// reportsNotReady is true of a change after which a node is not Ready.
func reportsNotReady(change watch.Event) (bool, error) {
	node, isNode := change.Object.(*corev1.Node)
	return isNode && !isReady(node), nil
}
