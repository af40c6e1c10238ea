package kube

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// outgoingDNS returns the ReplicaSets of CoreDNS whose pods are about to go, with none in their place.
// kubeadm rewrites the Deployment in a start that reconfigures or upgrades, before the controllers run.
// The old pod serves until they do.
func (c *Client) outgoingDNS(ctx context.Context) ([]appsv1.ReplicaSet, error) {
	ofDNS := metav1.ListOptions{LabelSelector: dnsSelector}
	deployments, err := c.AppsV1().Deployments(metav1.NamespaceSystem).List(ctx, ofDNS)
	if err != nil {
		return nil, err
	}
	sets, err := c.AppsV1().ReplicaSets(metav1.NamespaceSystem).List(ctx, ofDNS)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(sets.Items, func(set appsv1.ReplicaSet) bool {
		return !slices.ContainsFunc(deployments.Items, func(d appsv1.Deployment) bool {
			return metav1.IsControlledBy(&set, &d) && !isCurrent(set, d) && rollsWithAGap(d.Spec) && !isRefused(d)
		})
	}), nil
}

func isCurrent(set appsv1.ReplicaSet, d appsv1.Deployment) bool {
	template := set.Spec.Template.DeepCopy()
	delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return equality.Semantic.DeepEqual(*template, d.Spec.Template)
}

// rollsWithAGap reports whether the last old pod goes before a new one is ready. Any other rollout
// leaves the cluster usable, even when it is stuck.
func rollsWithAGap(spec appsv1.DeploymentSpec) bool {
	if spec.Paused || spec.Strategy.RollingUpdate == nil {
		return !spec.Paused
	}
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(spec.Strategy.RollingUpdate.MaxUnavailable, int(*spec.Replicas), false) // the API server has checked it
	return unavailable >= int(*spec.Replicas)
}

// isRefused reports whether a quota or a policy keeps the rollout from beginning.
func isRefused(d appsv1.Deployment) bool {
	return slices.ContainsFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Reason == "ReplicaSetCreateError" })
}

func (h *Health) isOutgoing(pod *corev1.Pod) bool {
	return slices.ContainsFunc(h.outgoingDNS, func(set appsv1.ReplicaSet) bool { return metav1.IsControlledBy(pod, &set) })
}
