package kube

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
)

func TestDNSThatIsAboutToBeReplacedDoesNotCount(t *testing.T) {
	const pending = "DNS has a change that is yet to be rolled out"
	meta := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name, UID: types.UID(name), Generation: 2, Labels: map[string]string{"k8s-app": "kube-dns"}}
	}
	for name, c := range map[string]struct {
		observed         int64
		ownSet, otherSet int32
		want             string
	}{
		"settled, beside an emptied set":       {observed: 2, ownSet: 1},
		"the controllers have not seen it yet": {observed: 1, ownSet: 1, want: pending},
		"the pod's set is scaled down":         {observed: 2, otherSet: 1, want: pending},
		"a stuck rollout keeps the pod":        {observed: 2, ownSet: 1, otherSet: 2},
	} {
		t.Run(name, func(t *testing.T) {
			own := &appsv1.ReplicaSet{ObjectMeta: meta("own"), Spec: appsv1.ReplicaSetSpec{Replicas: &c.ownSet}}
			pod := &corev1.Pod{ObjectMeta: meta("pod"), Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{
				{Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}},
			}}}
			pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(own, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
			client := &Client{Version: func(context.Context) (string, error) { return "v1.34.3", nil }, Interface: fake.NewClientset(
				own, pod,
				&appsv1.ReplicaSet{ObjectMeta: meta("other"), Spec: appsv1.ReplicaSetSpec{Replicas: &c.otherSet}},
				&appsv1.Deployment{ObjectMeta: meta("coredns"), Status: appsv1.DeploymentStatus{ObservedGeneration: c.observed}},
				&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "default"}},
			)}
			health, err := client.Probe(t.Context(), func(string) time.Time { return time.Time{} })
			require.NoError(t, err)
			require.Equal(t, c.want, health.Unusable(nil, false))
		})
	}
}
