package kube

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/util/deployment"
)

// outgoingDNS returns the ReplicaSets of CoreDNS whose pods are about to be deleted before any new pod is ready.
//
// In a start that reconfigures or upgrades the cluster, kubeadm rewrites the Deployment before the controllers run. The
// old pod serves until they do, so DNS seems healthy just before it goes down.
func outgoingDNS(deployments []appsv1.Deployment, sets []appsv1.ReplicaSet) []appsv1.ReplicaSet {
	var outgoing []appsv1.ReplicaSet
	for _, set := range sets {
		if *set.Spec.Replicas == 0 || awaitsRolloutWithGap(set, deployments) {
			outgoing = append(outgoing, set)
		}
	}
	return outgoing
}

// awaitsRolloutWithGap reports whether the set's Deployment is going to replace it, and leave no ready pod meanwhile.
func awaitsRolloutWithGap(set appsv1.ReplicaSet, deployments []appsv1.Deployment) bool {
	for _, d := range deployments {
		isOutdated := metav1.IsControlledBy(&set, &d) && !hasCurrentTemplate(set, d)
		if isOutdated && rollsWithAGap(d.Spec) && !rolloutIsRefused(d) {
			return true
		}
	}
	return false
}

// scaledToZero reports whether there are Deployments, and none of them wants a pod.
func scaledToZero(deployments []appsv1.Deployment) bool {
	wantsPods := func(d appsv1.Deployment) bool { return *d.Spec.Replicas > 0 }
	return len(deployments) > 0 && !slices.ContainsFunc(deployments, wantsPods)
}

// hasCurrentTemplate reports whether a ReplicaSet has the Deployment's pod template, apart from the template's hash.
func hasCurrentTemplate(set appsv1.ReplicaSet, d appsv1.Deployment) bool {
	actual := set.Spec.Template.DeepCopy()
	wanted := d.Spec.Template.DeepCopy()
	delete(actual.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	delete(wanted.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return equality.Semantic.DeepEqual(actual, wanted)
}

// rollsWithAGap reports whether a rollout deletes the last old pod before a new one is ready. Any other rollout leaves
// the cluster usable, even when it is stuck.
func rollsWithAGap(spec appsv1.DeploymentSpec) bool {
	if spec.Paused {
		return false
	}
	rolling := spec.Strategy.RollingUpdate
	if rolling == nil {
		return true // the strategy is Recreate
	}
	// The API server has validated these values, so there is no error.
	_, unavailable, _ := deployment.ResolveFenceposts(rolling.MaxSurge, rolling.MaxUnavailable, *spec.Replicas)
	return unavailable >= *spec.Replicas
}

// rolloutIsRefused reports whether a quota or a policy keeps the rollout from beginning.
func rolloutIsRefused(d appsv1.Deployment) bool {
	return slices.ContainsFunc(d.Status.Conditions, func(condition appsv1.DeploymentCondition) bool {
		return condition.Reason == "ReplicaSetCreateError"
	})
}

// isOutgoing reports whether a CoreDNS pod is about to be deleted.
func (h *Health) isOutgoing(pod *corev1.Pod) bool {
	return slices.ContainsFunc(h.outgoingDNS, func(set appsv1.ReplicaSet) bool {
		return metav1.IsControlledBy(pod, &set)
	})
}
