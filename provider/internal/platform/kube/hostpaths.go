package kube

import (
	"context"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HostPath is a path of the nodes that something in the cluster writes to.
type HostPath struct {
	// User names that, such as "the pod shop/db".
	Path, User string
	// Volume is set for a PersistentVolume, and Agent for a pod that runs on every node.
	Volume, Agent bool
}

// HostPaths leaves out Kubernetes's own. It includes those of workloads that have no pod just now.
func (c *Client) HostPaths(ctx context.Context) (paths []HostPath, err error) {
	add := func(kind string, meta metav1.ObjectMeta, spec corev1.PodSpec) {
		owner := metav1.GetControllerOf(&meta)
		for _, volume := range spec.Volumes {
			if volume.HostPath != nil && meta.Namespace != metav1.NamespaceSystem && writesTo(spec, volume.Name) {
				paths = append(paths, HostPath{
					Path: path.Clean(volume.HostPath.Path), User: "the " + kind + " " + meta.Namespace + "/" + meta.Name, Agent: owner != nil && owner.Kind == "DaemonSet",
				})
			}
		}
	}
	all := metav1.ListOptions{}
	pods, err := c.CoreV1().Pods("").List(ctx, all)
	if err != nil {
		return nil, err
	}
	for _, pod := range pods.Items {
		add("pod", pod.ObjectMeta, pod.Spec)
	}
	deployments, err := c.AppsV1().Deployments("").List(ctx, all)
	if err != nil {
		return nil, err
	}
	for _, deployment := range deployments.Items {
		add("Deployment", deployment.ObjectMeta, deployment.Spec.Template.Spec)
	}
	sets, err := c.AppsV1().StatefulSets("").List(ctx, all)
	if err != nil {
		return nil, err
	}
	for _, set := range sets.Items {
		add("StatefulSet", set.ObjectMeta, set.Spec.Template.Spec)
	}
	jobs, err := c.BatchV1().CronJobs("").List(ctx, all)
	if err != nil {
		return nil, err
	}
	for _, job := range jobs.Items {
		add("CronJob", job.ObjectMeta, job.Spec.JobTemplate.Spec.Template.Spec)
	}
	volumes, err := c.CoreV1().PersistentVolumes().List(ctx, all)
	if err != nil {
		return nil, err
	}
	for _, volume := range volumes.Items {
		if used := (HostPath{User: "the PersistentVolume " + volume.Name, Volume: true}); volume.Spec.HostPath != nil {
			used.Path = path.Clean(volume.Spec.HostPath.Path)
			paths = append(paths, used)
		} else if volume.Spec.Local != nil {
			used.Path = path.Clean(volume.Spec.Local.Path)
			paths = append(paths, used)
		}
	}
	return paths, nil
}

func writesTo(spec corev1.PodSpec, volume string) bool {
	return slices.ContainsFunc(slices.Concat(spec.InitContainers, spec.Containers), func(c corev1.Container) bool {
		return slices.ContainsFunc(c.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume && !mount.ReadOnly })
	})
}
