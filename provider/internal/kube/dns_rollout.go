package kube

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// dnsRollout tells which pods of CoreDNS are about to go. kubeadm rewrites their Deployment in a start
// that reconfigures or upgrades, before the controllers run. The old pod serves until they do, and
// then goes at once, since the Deployment allows one pod to be unavailable.
type dnsRollout struct {
	deployments []appsv1.Deployment
	sets        []appsv1.ReplicaSet
}

// readDNSRollout reads in the order in which the controllers act, so that none of their steps is
// missed. The pods must be read after it.
func (c *Client) readDNSRollout(ctx context.Context) (dnsRollout, error) {
	ofDNS := metav1.ListOptions{LabelSelector: dnsSelector}
	deployments, err := c.AppsV1().Deployments(metav1.NamespaceSystem).List(ctx, ofDNS)
	if err != nil {
		return dnsRollout{}, err
	}
	sets, err := c.AppsV1().ReplicaSets(metav1.NamespaceSystem).List(ctx, ofDNS)
	if err != nil {
		return dnsRollout{}, err
	}
	return dnsRollout{deployments: deployments.Items, sets: sets.Items}, nil
}

// dooms leaves out a rollout that is stuck and keeps an old pod, for that cluster is usable.
func (r dnsRollout) dooms(pod *corev1.Pod) bool {
	return slices.ContainsFunc(r.deployments, func(d appsv1.Deployment) bool { return d.Status.ObservedGeneration < d.Generation }) ||
		slices.ContainsFunc(r.sets, func(set appsv1.ReplicaSet) bool {
			return metav1.IsControlledBy(pod, &set) && set.Spec.Replicas != nil && *set.Spec.Replicas == 0
		})
}
