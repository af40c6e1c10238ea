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
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/fake"
)

func TestDNSThatIsAboutToBeReplacedDoesNotCount(t *testing.T) {
	const pending = "DNS has a change that is yet to be rolled out"
	const refused = "ReplicaSetCreateError"
	meta := func(name string, owner metav1.Object) metav1.ObjectMeta {
		meta := metav1.ObjectMeta{
			Namespace: metav1.NamespaceSystem,
			Name:      name,
			UID:       types.UID(name),
			Labels:    map[string]string{"k8s-app": "kube-dns"},
		}
		if owner != nil {
			meta.OwnerReferences = []metav1.OwnerReference{{UID: owner.GetUID(), Controller: new(true)}}
		}
		return meta
	}
	rolling := func(unavailable string) appsv1.DeploymentStrategy {
		return appsv1.DeploymentStrategy{
			RollingUpdate: &appsv1.RollingUpdateDeployment{
				MaxSurge:       new(intstr.Parse("25%")),
				MaxUnavailable: new(intstr.Parse(unavailable)),
			},
		}
	}
	for name, c := range map[string]struct {
		changed, paused, emptied bool
		replicas                 int32
		strategy                 appsv1.DeploymentStrategy
		reason, want             string
	}{
		"settled":                         {replicas: 1, strategy: rolling("1")},
		"rewritten by kubeadm":            {changed: true, replicas: 1, strategy: rolling("1"), want: pending},
		"to be recreated":                 {changed: true, replicas: 2, want: pending},
		"one of two pods stays":           {changed: true, replicas: 2, strategy: rolling("1")},
		"the new pod must be ready first": {changed: true, replicas: 1, strategy: rolling("25%")},
		"refused by a quota":              {changed: true, replicas: 1, strategy: rolling("1"), reason: refused},
		"changed and changed back":        {emptied: true, replicas: 1, strategy: rolling("1"), want: pending},
		"paused":                          {changed: true, paused: true, replicas: 1, strategy: rolling("1")},
	} {
		t.Run(name, func(t *testing.T) {
			deployment := &appsv1.Deployment{
				ObjectMeta: meta("coredns", nil),
				Spec:       appsv1.DeploymentSpec{Replicas: &c.replicas, Strategy: c.strategy, Paused: c.paused},
			}
			deployment.Status.Conditions = []appsv1.DeploymentCondition{{Reason: c.reason}}
			if c.changed {
				deployment.Spec.Template.Spec.Containers = []corev1.Container{{Image: "newer"}}
			}
			set := &appsv1.ReplicaSet{
				ObjectMeta: meta("set", deployment),
				Spec:       appsv1.ReplicaSetSpec{Replicas: new(c.replicas)},
			}
			if c.emptied {
				*set.Spec.Replicas = 0
			}
			set.Spec.Template.Labels = map[string]string{"pod-template-hash": "5bc857b44c"}
			pod := &corev1.Pod{
				ObjectMeta: meta("pod", set),
				Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{
					{
						Ready: true,
						State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}},
					},
				}},
			}
			client := &Client{
				Version: func(context.Context) (string, error) { return "v1.34.3", nil },
				Interface: fake.NewClientset(
					deployment,
					set,
					pod,
					&corev1.ServiceAccount{
						Namespace: metav1.NamespaceDefault, Name: "default",
					},
				),
			}
			health, err := client.Probe(t.Context(), func(string) time.Time { return time.Time{} })
			require.NoError(t, err)
			require.Equal(t, c.want, health.Unusable(nil, false))
		})
	}
}
