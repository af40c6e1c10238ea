package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// keptRevisions counts a workload's current revision, and the one that `kubectl rollout undo` goes back to.
	keptRevisions = 2
	// revisionAnnotation numbers the ReplicaSets of a Deployment.
	revisionAnnotation = "deployment.kubernetes.io/revision"
)

// ImageUse holds the images that a cluster's workloads need.
type ImageUse struct {
	// Names has the image names exactly as the pods and the templates spell them.
	Names map[string]bool
	// Running has the image ID of each running container, with whatever prefix its runtime gives that.
	Running []string
}

// ImagesInUse collects the images of every pod, of every workload of a built-in kind, and of those workloads' last two
// revisions.
func (c *Client) ImagesInUse(ctx context.Context) (ImageUse, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()

	use := ImageUse{Names: map[string]bool{}}
	// Owners are read before the objects that they create, so that an image is seen in one of the two during a rollout.
	sources := []func(context.Context, *ImageUse) error{
		c.addDeployments, c.addStatefulSets, c.addDaemonSets, c.addCronJobs, c.addJobs, c.addReplicationControllers,
		c.addReplicaSets, c.addControllerRevisions, c.addPods,
	}
	for _, add := range sources {
		if err := add(ctx, &use); err != nil {
			return ImageUse{}, fmt.Errorf("listing the images that the workloads use: %w", err)
		}
	}
	return use, nil
}

// add records the images that a pod spec names.
func (u *ImageUse) add(pod corev1.PodSpec) {
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		u.Names[container.Image] = true
	}
	for _, container := range pod.EphemeralContainers {
		u.Names[container.Image] = true
	}
	for _, volume := range pod.Volumes {
		if volume.Image != nil {
			u.Names[volume.Image.Reference] = true
		}
	}
}

func (c *Client) addDeployments(ctx context.Context, use *ImageUse) error {
	list, err := c.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, item := range list.Items {
		use.add(item.Spec.Template.Spec)
	}
	return nil
}

func (c *Client) addStatefulSets(ctx context.Context, use *ImageUse) error {
	list, err := c.AppsV1().StatefulSets("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, item := range list.Items {
		use.add(item.Spec.Template.Spec)
	}
	return nil
}

func (c *Client) addDaemonSets(ctx context.Context, use *ImageUse) error {
	list, err := c.AppsV1().DaemonSets("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, item := range list.Items {
		use.add(item.Spec.Template.Spec)
	}
	return nil
}

func (c *Client) addCronJobs(ctx context.Context, use *ImageUse) error {
	list, err := c.BatchV1().CronJobs("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, item := range list.Items {
		use.add(item.Spec.JobTemplate.Spec.Template.Spec)
	}
	return nil
}

func (c *Client) addJobs(ctx context.Context, use *ImageUse) error {
	list, err := c.BatchV1().Jobs("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, item := range list.Items {
		use.add(item.Spec.Template.Spec)
	}
	return nil
}

func (c *Client) addReplicationControllers(ctx context.Context, use *ImageUse) error {
	list, err := c.CoreV1().ReplicationControllers("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, item := range list.Items {
		if item.Spec.Template != nil {
			use.add(item.Spec.Template.Spec)
		}
	}
	return nil
}

// addReplicaSets adds every ReplicaSet, except for a Deployment's older revisions that want no pods.
func (c *Client) addReplicaSets(ctx context.Context, use *ImageUse) error {
	list, err := c.AppsV1().ReplicaSets("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	revisions := histories{}
	for _, item := range list.Items {
		owner := metav1.GetControllerOf(&item)
		number, err := strconv.ParseInt(item.Annotations[revisionAnnotation], 10, 64)
		isRevision := owner != nil && err == nil
		if isRevision {
			revisions[owner.UID] = append(revisions[owner.UID], revision{number, item.Spec.Template.Spec})
		}
		wantsPods := item.Spec.Replicas == nil || *item.Spec.Replicas > 0
		if !isRevision || wantsPods {
			use.add(item.Spec.Template.Spec)
		}
	}
	revisions.addLatest(use)
	return nil
}

// addControllerRevisions adds the last revisions of StatefulSets and DaemonSets. Each holds a patch of its owner.
func (c *Client) addControllerRevisions(ctx context.Context, use *ImageUse) error {
	list, err := c.AppsV1().ControllerRevisions("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	revisions := histories{}
	for _, item := range list.Items {
		owner := metav1.GetControllerOf(&item)
		if owner == nil {
			continue
		}
		var patch appsv1.DaemonSet // a StatefulSet has its template in the same place
		if err := json.Unmarshal(item.Data.Raw, &patch); err != nil {
			continue // other controllers store data of any form in their revisions
		}
		revisions[owner.UID] = append(revisions[owner.UID], revision{item.Revision, patch.Spec.Template.Spec})
	}
	revisions.addLatest(use)
	return nil
}

func (c *Client) addPods(ctx context.Context, use *ImageUse) error {
	list, err := c.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, pod := range list.Items {
		use.add(pod.Spec)
		for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if status.State.Running != nil {
				use.Running = append(use.Running, status.ImageID)
			}
		}
	}
	return nil
}

// revision is one version of a workload's pod template.
type revision struct {
	number int64
	pod    corev1.PodSpec
}

// histories holds revisions by the workload that they belong to.
type histories map[types.UID][]revision

// addLatest adds the images of each workload's newest revisions.
func (h histories) addLatest(use *ImageUse) {
	for _, history := range h {
		slices.SortFunc(history, func(a, b revision) int { return cmp.Compare(b.number, a.number) })
		for _, latest := range history[:min(keptRevisions, len(history))] {
			use.add(latest.pod)
		}
	}
}
