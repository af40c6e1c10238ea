package kube

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// LacksProvisioner reports whether the storage provisioner is known to have no pod.
func (c *Client) LacksProvisioner(ctx context.Context) bool {
	_, err := c.CoreV1().Pods(metav1.NamespaceSystem).Get(ctx, linked.Provisioner, metav1.GetOptions{})
	return apierrors.IsNotFound(err)
}

// runsAny reports whether a pod runs one of the images, from whichever registry.
func runsAny(pod corev1.PodSpec, images []string) bool {
	return slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool {
		return slices.ContainsFunc(images, func(image string) bool { return strings.HasSuffix(c.Image, image) })
	})
}

// StuckPod returns a clause about a pod with one of the images that is not running, or "".
func (c *Client) StuckPod(ctx context.Context, h *Health, images []string) string {
	ctx, cancel := context.WithTimeout(ctx, ProbeTimeout)
	defer cancel()
	pods, err := c.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "status.phase!=Succeeded"})
	if err != nil {
		return ""
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; runsAny(pod.Spec, images) && !h.Serving(pod) {
			return ": " + PodTrouble(pod)
		}
	}
	return ""
}

// AddonTrouble names a Deployment or a DaemonSet with one of the images that is not available, or is "".
func (c *Client) AddonTrouble(ctx context.Context, h *Health, images []string) string {
	apps := c.AppsV1()
	deployments, err := apps.Deployments("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return APITrouble(err)
	}
	for _, d := range deployments.Items {
		if runsAny(d.Spec.Template.Spec, images) && !rolledOut(&d) {
			return fmt.Sprintf("the Deployment %s of an addon is not available%s", d.Name, c.StuckPod(ctx, h, images))
		}
	}
	daemonSets, err := apps.DaemonSets("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return APITrouble(err)
	}
	for _, d := range daemonSets.Items {
		if runsAny(d.Spec.Template.Spec, images) && (d.Status.ObservedGeneration < d.Generation || d.Status.NumberUnavailable > 0) {
			return fmt.Sprintf("the DaemonSet %s of an addon is not available%s", d.Name, c.StuckPod(ctx, h, images))
		}
	}
	return c.addonPodTrouble(ctx, h, images)
}

// addonPodTrouble is for after a start. Until the controllers run, a workload's status is that from before the stop.
func (c *Client) addonPodTrouble(ctx context.Context, h *Health, images []string) string {
	pods, err := c.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return APITrouble(err)
	}
	for i := range pods.Items {
		pod := &pods.Items[i]
		owner := metav1.GetControllerOf(pod)
		counted := owner != nil && (owner.Kind == "ReplicaSet" || owner.Kind == "DaemonSet") && workloadOf(pod) != "" && h.NodeTrouble(pod.Spec.NodeName) == ""
		if counted && runsAny(pod.Spec, images) && !h.Serving(pod) {
			return PodTrouble(pod)
		}
	}
	return ""
}

// SystemDeploymentTrouble says why a Deployment of kube-system does not serve as it is declared, or "".
func (c *Client) SystemDeploymentTrouble(ctx context.Context, h *Health, name string) string {
	d, err := c.AppsV1().Deployments(metav1.NamespaceSystem).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return APITrouble(err)
	}
	trouble := fmt.Sprintf("the Deployment %s is not available", name)
	for i := range h.SystemPods {
		switch pod := &h.SystemPods[i]; {
		case workloadOf(pod) != metav1.NamespaceSystem+"/"+name:
		case !h.Serving(pod):
			return PodTrouble(pod)
		case rolledOut(d):
			trouble = ""
		}
	}
	return trouble
}

func rolledOut(d *appsv1.Deployment) bool {
	return d.Status.ObservedGeneration >= d.Generation && d.Status.UpdatedReplicas == d.Status.Replicas && d.Status.AvailableReplicas >= *d.Spec.Replicas
}

// SetSystemSecret makes a Secret in kube-system, or may overwrite one. It reports whether that was a change.
func (c *Client) SetSystemSecret(ctx context.Context, name string, data map[string]string, overwrite bool) (changed bool, err error) {
	secrets := c.CoreV1().Secrets(metav1.NamespaceSystem)
	wanted := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string][]byte{}}
	for key, value := range data {
		wanted.Data[key] = []byte(value)
	}
	switch found, err := secrets.Get(ctx, name, metav1.GetOptions{}); {
	case apierrors.IsNotFound(err):
		_, err = secrets.Create(ctx, wanted, metav1.CreateOptions{})
		return true, err
	case err != nil || !overwrite || maps.EqualFunc(found.Data, wanted.Data, bytes.Equal):
		return false, err
	}
	_, err = secrets.Update(ctx, wanted, metav1.UpdateOptions{})
	return true, err
}
