package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// declared returns what a user gave of an object's metadata.
func declared(meta metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: meta.Name, Namespace: meta.Namespace, Labels: meta.Labels, Annotations: meta.Annotations,
		OwnerReferences: meta.OwnerReferences, Finalizers: meta.Finalizers,
	}
}

// removal deletes that very object at once. Nothing of it runs here.
func removal(meta metav1.ObjectMeta) metav1.DeleteOptions {
	return metav1.DeleteOptions{GracePeriodSeconds: new(int64), Preconditions: metav1.NewUIDPreconditions(string(meta.UID))}
}

func unlessGone(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return UnlessNotFound(err)
}

var noFinalizers = mergePatch("metadata", map[string]any{"finalizers": nil})

// removePods is needed under the same name too: a pod that began early has the old authority.
func (r *Rebinding) removePods(ctx context.Context, c *Client) error {
	var group errgroup.Group
	group.SetLimit(8)
	for _, pod := range r.pods {
		group.Go(func() error {
			return unlessGone(removePod(ctx, c, pod))
		})
	}
	return group.Wait()
}

// removePod also takes a pod's finalizers off, since a StatefulSet can't make the next pod of that name while one holds.
// The Job controller needs its own in order to count the pod, and removes it by itself.
func removePod(ctx context.Context, c *Client, pod corev1.Pod) error {
	pods := c.CoreV1().Pods(pod.Namespace)
	if err := pods.Delete(ctx, pod.Name, removal(pod.ObjectMeta)); err != nil {
		return err
	}
	if len(pod.Finalizers) == 0 || slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer) {
		return nil
	}
	patch := mergePatch("metadata", map[string]any{"uid": pod.UID, "finalizers": nil})
	_, err := pods.Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// remakePods makes those again that no controller would.
func (r *Rebinding) remakePods(ctx context.Context, c *Client) (failure error) {
	r.bare = slices.DeleteFunc(r.bare, func(pod corev1.Pod) bool {
		err := remake(ctx, c, pod)
		if r.GiveUp != nil && IsRefusal(err) {
			r.GiveUp(pod.Namespace+"/"+pod.Name, err)
			return true
		}
		failure = errors.Join(failure, err)
		return err == nil
	})
	return failure
}

func remake(ctx context.Context, c *Client, pod corev1.Pod) error {
	pods, again := c.CoreV1().Pods(pod.Namespace), &corev1.Pod{ObjectMeta: declared(pod.ObjectMeta), Spec: pod.Spec}
	// A kubelet rejects for good a pod that comes before the node's labels. The scheduler waits for them.
	again.Spec.NodeName, again.Spec.EphemeralContainers = "", nil
	_, err := pods.Create(ctx, again, metav1.CreateOptions{})
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	other, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
	if err == nil && other.UID == pod.UID {
		return fmt.Errorf("the pod %s has yet to go", pod.Name)
	}
	return err
}

// retie points a volume that is tied to the saved node at the new one, and reports whether it was.
func (r *Rebinding) retie(volume *corev1.PersistentVolume) (tied bool) {
	if volume.Spec.NodeAffinity == nil || volume.Spec.NodeAffinity.Required == nil || r.From == r.To {
		return false
	}
	for _, term := range volume.Spec.NodeAffinity.Required.NodeSelectorTerms {
		for _, requirement := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			if i := slices.Index(requirement.Values, r.From); i >= 0 && namesNode(requirement.Key) {
				requirement.Values[i], tied = r.To, true
			}
		}
	}
	return tied
}

// moveVolumes makes such volumes again, since that can't be changed. Their claims find them by name.
func (r *Rebinding) moveVolumes(ctx context.Context, c *Client) error {
	volumes := c.CoreV1().PersistentVolumes()
	listed, err := volumes.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, volume := range listed.Items {
		if r.volumes[volume.Name] == nil && r.retie(&volume) {
			r.volumes[volume.Name] = &volume
		}
	}
	for name, volume := range r.volumes {
		// With the policy Delete, a provisioner could take its removal for leave to erase the data.
		_, err := volumes.Patch(ctx, name, types.MergePatchType,
			mergePatch("spec", map[string]any{"persistentVolumeReclaimPolicy": corev1.PersistentVolumeReclaimRetain}), metav1.PatchOptions{})
		if err == nil {
			err = volumes.Delete(ctx, name, metav1.DeleteOptions{})
		}
		if err == nil {
			_, err = volumes.Patch(ctx, name, types.MergePatchType, noFinalizers, metav1.PatchOptions{})
		}
		if err = UnlessNotFound(err); err == nil {
			_, err = volumes.Create(ctx, &corev1.PersistentVolume{ObjectMeta: declared(volume.ObjectMeta), Spec: volume.Spec}, metav1.CreateOptions{})
		}
		if err != nil {
			return err
		}
		delete(r.volumes, name)
	}
	return nil
}
