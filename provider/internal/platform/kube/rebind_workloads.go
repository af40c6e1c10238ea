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

// metadataForCreate returns an object's metadata without the fields that the API server sets.
func metadataForCreate(meta metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:            meta.Name,
		Namespace:       meta.Namespace,
		Labels:          meta.Labels,
		Annotations:     meta.Annotations,
		OwnerReferences: meta.OwnerReferences,
		Finalizers:      meta.Finalizers,
	}
}

// deleteSavedPods deletes the saved pods, so that new ones are made. That is needed even if the node has kept its name,
// because a pod that started early has the old CA.
func (r *Rebinding) deleteSavedPods(ctx context.Context, c *Client) error {
	var group errgroup.Group
	group.SetLimit(8)
	for _, pod := range r.savedPods {
		group.Go(func() error {
			err := c.forceDeletePod(ctx, pod)
			if apierrors.IsConflict(err) {
				return nil // the saved pod is gone, and a new one has its name
			}
			return UnlessNotFound(err)
		})
	}
	return group.Wait()
}

// forceDeletePod deletes the pod with this UID. It gives no grace period, since the pod's saved processes never ran on
// this node.
func (c *Client) forceDeletePod(ctx context.Context, pod corev1.Pod) error {
	pods := c.CoreV1().Pods(pod.Namespace)
	immediately := metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
	}
	if err := pods.Delete(ctx, pod.Name, immediately); err != nil {
		return err
	}

	// The Job controller needs its finalizer in order to count the pod, and removes it by itself.
	if len(pod.Finalizers) == 0 || slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer) {
		return nil
	}
	// Other finalizers are removed, because a StatefulSet can't create the next pod of this name while one remains.
	patch := mergePatch("metadata", map[string]any{"uid": pod.UID, "finalizers": nil})
	_, err := pods.Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// recreateBarePods creates the deleted pods that no controller would bring back. A pod that fails stays in r.barePods
// for the next run.
func (r *Rebinding) recreateBarePods(ctx context.Context, c *Client) error {
	var remaining []corev1.Pod
	var failures []error
	for _, pod := range r.barePods {
		err := c.recreatePod(ctx, pod)
		if err == nil {
			continue
		}
		if r.GiveUp != nil && IsRefusal(err) {
			r.GiveUp(pod.Namespace+"/"+pod.Name, err)
			continue
		}
		remaining = append(remaining, pod)
		failures = append(failures, err)
	}
	r.barePods = remaining
	return errors.Join(failures...)
}

// recreatePod creates a copy of a saved pod, unless a new pod of that name exists.
func (c *Client) recreatePod(ctx context.Context, saved corev1.Pod) error {
	pod := &corev1.Pod{ObjectMeta: metadataForCreate(saved.ObjectMeta), Spec: saved.Spec}
	// The scheduler chooses the node, since it waits for the labels that the pod needs. A kubelet would reject the pod
	// for good if it came before them.
	pod.Spec.NodeName = ""
	pod.Spec.EphemeralContainers = nil

	pods := c.CoreV1().Pods(saved.Namespace)
	_, err := pods.Create(ctx, pod, metav1.CreateOptions{})
	if !apierrors.IsAlreadyExists(err) {
		return err
	}

	existing, err := pods.Get(ctx, saved.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if existing.UID == saved.UID {
		return fmt.Errorf("the saved pod %s is still being deleted", saved.Name)
	}
	return nil
}

// moveVolumes moves the PersistentVolumes that are tied to the saved node over to the new one. A volume's node affinity
// can't be changed, so each is deleted and created again. Its claim finds it by name.
func (r *Rebinding) moveVolumes(ctx context.Context, c *Client) error {
	listed, err := c.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, volume := range listed.Items {
		if r.volumesToMove[volume.Name] != nil {
			continue
		}
		if changed := r.rewriteNodeAffinity(&volume); changed {
			r.volumesToMove[volume.Name] = &volume
		}
	}

	for name, volume := range r.volumesToMove {
		if err := UnlessNotFound(c.deleteVolumeKeepingData(ctx, name)); err != nil {
			return err
		}
		moved := &corev1.PersistentVolume{ObjectMeta: metadataForCreate(volume.ObjectMeta), Spec: volume.Spec}
		if _, err := c.CoreV1().PersistentVolumes().Create(ctx, moved, metav1.CreateOptions{}); err != nil {
			return err
		}
		delete(r.volumesToMove, name)
	}
	return nil
}

// rewriteNodeAffinity replaces the saved node's name with the new one's in this copy of a volume. It reports whether
// that changed anything.
func (r *Rebinding) rewriteNodeAffinity(volume *corev1.PersistentVolume) bool {
	affinity := volume.Spec.NodeAffinity
	if r.From == r.To || affinity == nil || affinity.Required == nil {
		return false
	}

	changed := false
	for _, term := range affinity.Required.NodeSelectorTerms {
		for _, requirement := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			i := slices.Index(requirement.Values, r.From)
			if i >= 0 && holdsNodeName(requirement.Key) {
				requirement.Values[i] = r.To
				changed = true
			}
		}
	}
	return changed
}

// deleteVolumeKeepingData deletes a PersistentVolume, even one that is bound to a claim, and leaves its data alone.
func (c *Client) deleteVolumeKeepingData(ctx context.Context, name string) error {
	volumes := c.CoreV1().PersistentVolumes()

	// Under the reclaim policy Delete, a provisioner could erase the data when the volume is deleted.
	retain := mergePatch("spec", map[string]any{"persistentVolumeReclaimPolicy": corev1.PersistentVolumeReclaimRetain})
	if _, err := volumes.Patch(ctx, name, types.MergePatchType, retain, metav1.PatchOptions{}); err != nil {
		return err
	}
	if err := volumes.Delete(ctx, name, metav1.DeleteOptions{}); err != nil {
		return err
	}

	noFinalizers := mergePatch("metadata", map[string]any{"finalizers": nil})
	_, err := volumes.Patch(ctx, name, types.MergePatchType, noFinalizers, metav1.PatchOptions{})
	return err
}
