package forward

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

var ports = []corev1.ServicePort{
	{Name: "dns", Port: 53, Protocol: corev1.ProtocolUDP},
	{Name: "http", Port: 80, Protocol: corev1.ProtocolTCP, TargetPort: intstr.FromString("web")},
}

func clusterWith(spec corev1.ServiceSpec, more ...runtime.Object) *kube.Client {
	service := &corev1.Service{Namespace: "shop", Name: "web", Spec: spec}
	return &kube.Client{Interface: fake.NewClientset(append(more, service)...)}
}

func to(port string) Forward {
	return Forward{Token: "first", Owner: "owner", Namespace: "shop", Service: "web", Port: port}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	api, elsewhere := clusterWith(corev1.ServiceSpec{Ports: ports}), to("80")
	elsewhere.Namespace = "default"
	for want, f := range map[string]Forward{
		`the namespace "default" has no Service "web"`:        elsewhere,
		"has no TCP port 81; it has dns 53/UDP, http 80/TCP":  to("81"),
		"has no TCP port dns; it has dns 53/UDP, http 80/TCP": to("dns"),
	} {
		_, err := f.findRoute(t.Context(), api, "cluster.local")
		require.ErrorIs(t, err, errNoTarget)
		require.ErrorContains(t, err, want)
	}
}

func TestAHeadlessServiceWithItsOwnEndpointsIsDialledAtTheirPort(t *testing.T) {
	api := clusterWith(corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Ports: ports}, &discoveryv1.EndpointSlice{
		Namespace: "shop",
		Name:      "by-hand",
		Labels:    map[string]string{discoveryv1.LabelServiceName: "web"},
		Endpoints: []discoveryv1.Endpoint{{}},
		Ports:     []discoveryv1.EndpointPort{{Name: new("http"), Port: new(int32(8080))}},
	})
	found, err := to("80").findRoute(t.Context(), api, "other.test")
	require.NoError(t, err)
	require.Equal(t, route{host: "web.shop.svc.other.test.", port: 8080, portName: "http", hasEndpoint: true}, found)
}

func TestAStandInGoesWithItsResourceAndNotWithAPredecessor(t *testing.T) {
	selector := map[string]string{"app": "web"}
	api := clusterWith(corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Ports: ports, Selector: selector})
	names := func() (found []string) {
		services, err := api.CoreV1().Services("").List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		for _, service := range services.Items {
			found = append(found, service.Name)
		}
		return found
	}
	first, second := to("http"), to("http")
	second.Token = "second"
	for _, f := range []Forward{first, second} {
		for _, stale := range []bool{true, false} {
			found, err := f.findRoute(t.Context(), api, "cluster.local")
			require.NoError(t, err)
			require.Equal(t, stale, found.standInStale)
			require.NoError(t, f.syncStandIn(t.Context(), api, found))
		}
	}
	require.NoError(t, first.removeStandIn(t.Context(), api))
	require.ElementsMatch(t, []string{"web", "forward-second"}, names())
	require.NoError(t, second.removeStandIn(t.Context(), api))
	require.Equal(t, []string{"web"}, names())
}
