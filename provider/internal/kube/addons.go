package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/minikube/pkg/minikube/assets"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
)

// LacksProvisioner reports whether the storage provisioner is known to have no pod.
func (c *Client) LacksProvisioner(ctx context.Context) bool {
	_, err := c.CoreV1().Pods(metav1.NamespaceSystem).Get(ctx, linked.Provisioner, metav1.GetOptions{})
	return apierrors.IsNotFound(err)
}

// fromAddons reports whether a pod runs an image of one of the addons.
func fromAddons(pod corev1.PodSpec, addons []string) bool {
	return slices.ContainsFunc(addons, func(name string) bool {
		for _, image := range assets.Addons[name].Images {
			if slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool { return strings.HasSuffix(c.Image, image) }) {
				return true
			}
		}
		return false
	})
}

// StuckPod returns a clause about a pod of the addons that is not running, or "".
func (c *Client) StuckPod(ctx context.Context, h *Health, addons []string) string {
	ctx, cancel := context.WithTimeout(ctx, ProbeTimeout)
	defer cancel()
	pods, err := c.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "status.phase!=Succeeded"})
	if err != nil {
		return ""
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; fromAddons(pod.Spec, addons) && !h.Serving(pod) {
			return ": " + podTrouble(pod)
		}
	}
	return ""
}

// AddonTrouble names a Deployment or a DaemonSet of the addons that is not available, or is "".
func (c *Client) AddonTrouble(ctx context.Context, h *Health, addons []string) string {
	apps := c.AppsV1()
	deployments, err := apps.Deployments("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err.Error()
	}
	for _, d := range deployments.Items {
		if fromAddons(d.Spec.Template.Spec, addons) && d.Status.AvailableReplicas < *d.Spec.Replicas {
			return fmt.Sprintf("the Deployment %s of an addon is not available%s", d.Name, c.StuckPod(ctx, h, addons))
		}
	}
	daemonSets, err := apps.DaemonSets("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err.Error()
	}
	for _, d := range daemonSets.Items {
		if fromAddons(d.Spec.Template.Spec, addons) && (d.Status.ObservedGeneration < d.Generation || d.Status.NumberUnavailable > 0) {
			return fmt.Sprintf("the DaemonSet %s of an addon is not available%s", d.Name, c.StuckPod(ctx, h, addons))
		}
	}
	return ""
}
