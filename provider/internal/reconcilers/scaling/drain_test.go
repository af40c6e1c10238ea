package scaling

import (
	"testing"
	"testing/synctest"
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
	synctest.Test(t, func(t *testing.T) {
		client := fake.NewClientset()
		client.Resources = []*metav1.APIResourceList{{
			GroupVersion: "v1",
			APIResources: []metav1.APIResource{
				{Name: "pods/eviction", Kind: "Eviction", Group: "policy", Version: "v1"},
			},
		}}
		began := time.Now()
		var evictions []time.Duration
		client.PrependReactor("create", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
			evictions = append(evictions, time.Since(began))
			// With no pause, the test's clock would never reach the limit.
			if len(evictions) > 10 {
				return true, nil, apierrors.NewBadRequest("asked too often")
			}
			return true, nil, apierrors.NewTooManyRequests("the budget forbids it", 0)
		})

		guarded := corev1.Pod{Name: "guarded", Namespace: "default"}
		err := newDrainer(t.Context(), client, 2500*time.Millisecond).DeleteOrEvictPods([]corev1.Pod{guarded})
		require.ErrorContains(t, err, "timeout")
		require.Equal(t, []time.Duration{0, time.Second, 2 * time.Second}, evictions)
	})
}
