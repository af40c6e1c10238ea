package kube

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	k8stesting "k8s.io/client-go/testing"
)

func TestABarePodOutlivesAWebhookThatRefusesItAtFirst(t *testing.T) {
	pod := func(name string, phase corev1.PodPhase, owners ...metav1.OwnerReference) *corev1.Pod {
		return &corev1.Pod{
			Namespace: "default", Name: name, OwnerReferences: owners, UID: "saved",
			Spec: corev1.PodSpec{NodeName: "old", RestartPolicy: corev1.RestartPolicyAlways},
			Status: corev1.PodStatus{
				Phase:             phase,
				ContainerStatuses: []corev1.ContainerStatus{{Ready: phase == corev1.PodRunning}},
			},
		}
	}
	clients := fake.NewClientset(
		&corev1.Node{
			Name: "old",
			Labels: map[string]string{
				"team":                       "blue",
				corev1.LabelHostname:         "old",
				"topology.hostpath.csi/node": "old",
			},
		},
		&corev1.Node{
			Name: "new", Labels: map[string]string{corev1.LabelHostname: "new"},
		},
		&discoveryv1.EndpointSlice{
			Namespace: "default", Name: "kubernetes",
			Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"192.0.2.2"}}},
		},
		pod("bare", corev1.PodRunning),
		pod("ended", corev1.PodSucceeded),
		pod("db-0", corev1.PodRunning, metav1.OwnerReference{Name: "db", Controller: new(true)}),
	)
	refusal := errors.New("the webhook does not answer")
	refuses := true
	clients.PrependReactor("create", "pods", func(k8stesting.Action) (bool, runtime.Object, error) {
		return refuses, nil, refusal
	})
	client := &Client{Interface: clients}
	r := &Rebinding{From: "old", To: "new", Address: "192.0.2.2"}
	require.ErrorIs(t, r.Run(t.Context(), client), refusal)
	refuses = false
	require.NoError(t, r.Run(t.Context(), client))

	require.Equal(t, Workloads{"default/bare": 1, "default/db": 1}, r.Ready)
	pods, err := clients.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.Len(t, pods.Items, 1)
	require.Equal(t, []string{"bare", ""}, []string{pods.Items[0].Name, pods.Items[0].Spec.NodeName})
	nodes, err := clients.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.Len(t, nodes.Items, 1)
	require.Equal(t, map[string]string{"team": "blue", corev1.LabelHostname: "new"}, nodes.Items[0].Labels)
}
