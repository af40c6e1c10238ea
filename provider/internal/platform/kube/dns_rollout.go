package kube

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/util/deployment"
)

// outgoingDNS returns the ReplicaSets of CoreDNS whose pods are about to go, with none in their place.
// kubeadm rewrites the Deployment in a start that reconfigures or upgrades, before the controllers run.
// The old pod serves until they do.
func outgoingDNS(deployments []appsv1.Deployment, sets []appsv1.ReplicaSet) []appsv1.ReplicaSet {
	return slices.DeleteFunc(sets, func(set appsv1.ReplicaSet) bool {
		return *set.Spec.Replicas > 0 && !slices.ContainsFunc(deployments, func(d appsv1.Deployment) bool {
			return metav1.IsControlledBy(&set, &d) && !isCurrent(set, d) && rollsWithAGap(d.Spec) && !isRefused(d)
		})
	})
}

func scaledToZero(deployments []appsv1.Deployment) bool {
	return len(deployments) > 0 && !slices.ContainsFunc(deployments, func(d appsv1.Deployment) bool { return *d.Spec.Replicas > 0 })
}

func isCurrent(set appsv1.ReplicaSet, d appsv1.Deployment) bool {
	templates := []*corev1.PodTemplateSpec{set.Spec.Template.DeepCopy(), d.Spec.Template.DeepCopy()}
	for _, template := range templates {
		delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	}
	return equality.Semantic.DeepEqual(templates[0], templates[1])
}

// rollsWithAGap reports whether the last old pod goes before a new one is ready. Any other rollout
// leaves the cluster usable, even when it is stuck.
func rollsWithAGap(spec appsv1.DeploymentSpec) bool {
	rolling := spec.Strategy.RollingUpdate
	if spec.Paused || rolling == nil {
		return !spec.Paused
	}
	_, unavailable, _ := deployment.ResolveFenceposts(rolling.MaxSurge, rolling.MaxUnavailable, *spec.Replicas) // the API server has checked them
	return unavailable >= *spec.Replicas
}

// isRefused reports whether a quota or a policy keeps the rollout from beginning.
func isRefused(d appsv1.Deployment) bool {
	return slices.ContainsFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Reason == "ReplicaSetCreateError" })
}

func (h *Health) isOutgoing(pod *corev1.Pod) bool {
	return slices.ContainsFunc(h.outgoingDNS, func(set appsv1.ReplicaSet) bool { return metav1.IsControlledBy(pod, &set) })
}
