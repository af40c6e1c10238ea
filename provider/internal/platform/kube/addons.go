package kube

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// LacksProvisioner reports whether the API server says that the storage provisioner has no pod.
func (c *Client) LacksProvisioner(ctx context.Context) bool {
	_, err := c.CoreV1().Pods(metav1.NamespaceSystem).Get(ctx, linked.Provisioner, metav1.GetOptions{})
	return apierrors.IsNotFound(err)
}

// runsAny reports whether a pod runs one of the images, from whichever registry.
func runsAny(pod corev1.PodSpec, images []string) bool {
	for _, container := range pod.Containers {
		for _, image := range images {
			if strings.HasSuffix(container.Image, image) {
				return true
			}
		}
	}
	return false
}

// StuckPod finds a pod that runs one of the images and does not serve. It returns a colon and that pod's problem, to be
// appended to a message, or "" if it finds none.
func (c *Client) StuckPod(ctx context.Context, h *Health, images []string) string {
	ctx, cancel := context.WithTimeout(ctx, ProbeTimeout)
	defer cancel()
	pods, err := c.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "status.phase!=Succeeded"})
	if err != nil {
		return ""
	}

	for i := range pods.Items {
		pod := &pods.Items[i]
		if runsAny(pod.Spec, images) && !h.Serving(pod) {
			return ": " + PodProblem(pod)
		}
	}
	return ""
}

// AddonProblem returns why an addon is not available, or "" if it is. It recognises the addon's Deployments and
// DaemonSets by the images that they run.
func (c *Client) AddonProblem(ctx context.Context, h *Health, images []string) string {
	deployments, err := c.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return APIProblem(err)
	}
	for _, d := range deployments.Items {
		if runsAny(d.Spec.Template.Spec, images) && !deploymentAvailable(&d) {
			return fmt.Sprintf("the Deployment %s of an addon is not available%s", d.Name, c.StuckPod(ctx, h, images))
		}
	}

	daemonSets, err := c.AppsV1().DaemonSets("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return APIProblem(err)
	}
	for _, d := range daemonSets.Items {
		if runsAny(d.Spec.Template.Spec, images) && !daemonSetAvailable(&d) {
			return fmt.Sprintf("the DaemonSet %s of an addon is not available%s", d.Name, c.StuckPod(ctx, h, images))
		}
	}

	return c.addonPodProblem(ctx, h, images)
}

// addonPodProblem checks the addon's pods themselves. After a start, a workload's status is still that from before the
// stop until the controllers run.
func (c *Client) addonPodProblem(ctx context.Context, h *Health, images []string) string {
	pods, err := c.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return APIProblem(err)
	}

	for i := range pods.Items {
		pod := &pods.Items[i]
		if !ofDeploymentOrDaemonSet(pod) || !runsAny(pod.Spec, images) {
			continue
		}
		// A pod on a node that is down would be waited for in vain.
		nodeIsUp := h.NodeProblem(pod.Spec.NodeName) == ""
		if nodeIsUp && !h.Serving(pod) {
			return PodProblem(pod)
		}
	}
	return ""
}

// ofDeploymentOrDaemonSet reports whether a pod belongs to such a workload, and has neither ended nor been deleted.
func ofDeploymentOrDaemonSet(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	if owner == nil || liveWorkloadName(pod) == "" {
		return false
	}
	return owner.Kind == "ReplicaSet" || owner.Kind == "DaemonSet"
}

// SystemDeploymentProblem returns why a Deployment of kube-system does not serve as it is declared, or "" if it does.
func (c *Client) SystemDeploymentProblem(ctx context.Context, h *Health, name string) string {
	d, err := c.AppsV1().Deployments(metav1.NamespaceSystem).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return APIProblem(err)
	}

	hasPod := false
	for i := range h.SystemPods {
		pod := &h.SystemPods[i]
		if liveWorkloadName(pod) != metav1.NamespaceSystem+"/"+name {
			continue
		}
		if !h.Serving(pod) {
			return PodProblem(pod)
		}
		hasPod = true
	}
	if !hasPod || !deploymentAvailable(d) {
		return fmt.Sprintf("the Deployment %s is not available", name)
	}
	return ""
}

// deploymentAvailable reports whether a Deployment has finished its rollout, and has all the pods that it asks for.
func deploymentAvailable(d *appsv1.Deployment) bool {
	statusIsCurrent := d.Status.ObservedGeneration >= d.Generation
	allUpdated := d.Status.UpdatedReplicas == d.Status.Replicas
	return statusIsCurrent && allUpdated && d.Status.AvailableReplicas >= *d.Spec.Replicas
}

func daemonSetAvailable(d *appsv1.DaemonSet) bool {
	statusIsCurrent := d.Status.ObservedGeneration >= d.Generation
	return statusIsCurrent && d.Status.NumberUnavailable == 0
}

// SetSystemSecret creates a Secret in kube-system. It changes an existing one only if overwrite is set.
func (c *Client) SetSystemSecret(
	ctx context.Context, name string, data map[string]string, overwrite bool,
) (changed bool, err error) {
	wanted := &corev1.Secret{Name: name, Data: map[string][]byte{}}
	for key, value := range data {
		wanted.Data[key] = []byte(value)
	}

	secrets := c.CoreV1().Secrets(metav1.NamespaceSystem)
	existing, err := secrets.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		_, err = secrets.Create(ctx, wanted, metav1.CreateOptions{})
		return true, err
	}
	if err != nil {
		return false, err
	}

	if !overwrite || maps.EqualFunc(existing.Data, wanted.Data, bytes.Equal) {
		return false, nil
	}
	_, err = secrets.Update(ctx, wanted, metav1.UpdateOptions{})
	return true, err
}
