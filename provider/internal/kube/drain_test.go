package kube

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
)

func TestARefusedEvictionIsRetriedAfterAPause(t *testing.T) {
	client := fake.NewClientset()
	client.Resources = []*metav1.APIResourceList{{
		GroupVersion: "v1",
		APIResources: []metav1.APIResource{{Name: "pods/eviction", Kind: "Eviction", Group: "policy", Version: "v1"}},
	}}
	evictions := 0
	client.PrependReactor("create", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
		evictions++
		return true, nil, apierrors.NewTooManyRequests("the budget forbids it", 0)
	})
	guarded := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "guarded", Namespace: "default"}}
	require.ErrorContains(t, newDrainer(t.Context(), client, 500*time.Millisecond).DeleteOrEvictPods([]corev1.Pod{guarded}), "timeout")
	require.LessOrEqual(t, evictions, 1)
}
