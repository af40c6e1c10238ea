package kube

import (
	"context"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HostPath is a path on the nodes that something in the cluster writes to.
type HostPath struct {
	Path string
	// User names the writer for messages, such as "the pod shop/db".
	User string
	// Volume is set if the writer is a PersistentVolume.
	Volume bool
	// Agent is set if the writer is a DaemonSet's pod, which runs on every node.
	Agent bool
}

// HostPaths returns the paths on the nodes that PersistentVolumes and workloads write to. It includes workloads that
// have no pod just now, and leaves out those of kube-system.
func (c *Client) HostPaths(ctx context.Context) ([]HostPath, error) {
	var paths []HostPath
	all := metav1.ListOptions{}

	pods, err := c.CoreV1().Pods("").List(ctx, all)
	if err != nil {
		return nil, err
	}
	for _, pod := range pods.Items {
		paths = append(paths, writtenHostPaths("pod", pod.ObjectMeta, pod.Spec)...)
	}

	deployments, err := c.AppsV1().Deployments("").List(ctx, all)
	if err != nil {
		return nil, err
	}
	for _, deployment := range deployments.Items {
		paths = append(paths, writtenHostPaths("Deployment", deployment.ObjectMeta, deployment.Spec.Template.Spec)...)
	}

	sets, err := c.AppsV1().StatefulSets("").List(ctx, all)
	if err != nil {
		return nil, err
	}
	for _, set := range sets.Items {
		paths = append(paths, writtenHostPaths("StatefulSet", set.ObjectMeta, set.Spec.Template.Spec)...)
	}

	jobs, err := c.BatchV1().CronJobs("").List(ctx, all)
	if err != nil {
		return nil, err
	}
	for _, job := range jobs.Items {
		paths = append(paths, writtenHostPaths("CronJob", job.ObjectMeta, job.Spec.JobTemplate.Spec.Template.Spec)...)
	}

	volumes, err := c.CoreV1().PersistentVolumes().List(ctx, all)
	if err != nil {
		return nil, err
	}
	for _, volume := range volumes.Items {
		if nodePath, isOnNode := pathOnNode(volume.Spec); isOnNode {
			paths = append(paths, HostPath{Path: nodePath, User: "the PersistentVolume " + volume.Name, Volume: true})
		}
	}
	return paths, nil
}

// writtenHostPaths returns the hostPath volumes that a pod or a workload outside kube-system can write to.
func writtenHostPaths(kind string, meta metav1.ObjectMeta, spec corev1.PodSpec) []HostPath {
	if meta.Namespace == metav1.NamespaceSystem {
		return nil
	}

	owner := metav1.GetControllerOf(&meta)
	var paths []HostPath
	for _, volume := range spec.Volumes {
		if volume.HostPath == nil || !writesTo(spec, volume.Name) {
			continue
		}
		paths = append(paths, HostPath{
			Path:  path.Clean(volume.HostPath.Path),
			User:  "the " + kind + " " + meta.Namespace + "/" + meta.Name,
			Agent: owner != nil && owner.Kind == "DaemonSet",
		})
	}
	return paths
}

// writesTo reports whether any container of a pod mounts the volume for writing.
func writesTo(spec corev1.PodSpec, volume string) bool {
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, mount := range container.VolumeMounts {
			if mount.Name == volume && !mount.ReadOnly {
				return true
			}
		}
	}
	return false
}

// pathOnNode returns the path of a hostPath or local PersistentVolume, and false for any other kind.
func pathOnNode(volume corev1.PersistentVolumeSpec) (string, bool) {
	switch {
	case volume.HostPath != nil:
		return path.Clean(volume.HostPath.Path), true
	case volume.Local != nil:
		return path.Clean(volume.Local.Path), true
	}
	return "", false
}
