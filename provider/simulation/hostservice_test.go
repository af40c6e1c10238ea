package simulation

import (
	"maps"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/diversion"
)

// hostServiceOf returns the inputs of a HostService. The Service "api" has a pod, and "model" does not exist.
func hostServiceOf(service string) inputs {
	return inputs{"service": service, "port": 80.0, "hostPort": 3100.0}
}

func (s *stack) hostServiceContainers() (found []*fakeService) {
	for _, one := range s.services {
		if one.labels[diversion.TokenLabel] != "" {
			found = append(found, one)
		}
	}
	return found
}

// requireHostService requires that the declared Service leads to a relay alone, and that the other is untouched.
func (s *stack) requireHostService() {
	t, plane := s.t, s.plane()
	t.Helper()
	want := map[any][]string{"api": {podAddress}, "model": nil}
	declared := s.others[hostServiceKind]
	if declared == nil {
		require.Empty(t, s.hostServiceContainers())
		require.Empty(t, plane.webhooks())
	} else {
		var relays []string
		for _, one := range s.hostServiceContainers() {
			require.Equal(t, s.inState(hostServiceKind).id, one.labels[diversion.TokenLabel])
			if address := one.addresses[s.cluster.Name]; address != "" {
				relays = append(relays, address)
			}
		}
		require.Len(t, relays, 1)
		want[declared["service"]] = relays
	}

	for service, addresses := range want {
		require.Equal(t, addresses, plane.endpointsOf(service.(string)), "the endpoints of %s", service)
	}
	_, err := plane.etcd.Get(servicesResource, metav1.NamespaceDefault, "model")
	require.Equal(t, declared["service"] == "model", err == nil, "the Service model exists")
}

func TestAnInterruptedHostServiceNeverSplitsTrafficOrLeavesAnything(t *testing.T) {
	declare := func(s *stack, service string) {
		delete(s.others, hostServiceKind)
		if service != "" {
			s.others[hostServiceKind] = hostServiceOf(service)
		}
	}
	for name, move := range map[string]struct{ from, to string }{
		"to the host": {"", "api"}, "back": {"api", ""}, "made": {"", "model"}, "unmade": {"model", ""},
		"another Service": {"model", "api"},
	} {
		change := map[string]func(*stack){name: func(s *stack) { declare(s, move.to) }}
		onEachAftermath(t, change, func(t *testing.T, change func(*stack), a aftermath) {
			atEachCall(t, a.kill, oneNode, func(s *stack, planned *fault) string {
				declare(s, move.from)
				s.upTo(nil)
				change(s)
				struck, _ := s.upWith(planned)
				require.LessOrEqual(s.t, len(s.plane().endpointsOf("api")), 1, "the traffic is split")
				if a.giveUp {
					declare(s, move.from)
				}
				s.upTo(nil)
				return struck
			})
		})
	}
}

func TestAHostServiceThatIsDeletedFromAStoppedClusterGoesAtItsStart(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.others[hostServiceKind] = hostServiceOf("api")
		s.upTo(nil)
		delete(s.others, hostServiceKind)
		s.upTo(inputs{"running": false})
		require.Empty(t, s.hostServiceContainers())
		s.upTo(inputs{"running": true})
		require.Equal(t, []string{podAddress}, s.plane().endpointsOf("api"))
	})
}

func TestAHostServiceThatIsRefusedKeepsWhatItHad(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.others[forwardKind] = inputs{"service": "web", "port": 80.0, "hostPort": 23100.0}
		s.others[hostServiceKind] = hostServiceOf("api")
		s.upTo(nil)
		require.NoError(t, s.plane().etcd.Add(&corev1.Service{
			Namespace: "default", Name: "alias",
			Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "example.test"},
		}))
		require.NoError(t, s.plane().etcd.Add(&discoveryv1.EndpointSlice{
			Namespace: "default", Name: "by-hand", Labels: map[string]string{discoveryv1.LabelServiceName: "web"},
			Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"192.0.2.1"}}},
		}))

		for want, changed := range map[string]inputs{
			"has no TCP port 81; it has http 80/TCP":     {"port": 81.0},
			`has no namespace "shop"`:                    {"namespace": "shop"},
			"only another name for example.test":         {"service": "alias"},
			"remove the EndpointSlice by-hand":           {"service": "web"},
			"the port 23100 leads back into the cluster": {"hostPort": 23100.0},
		} {
			maps.Copy(s.others[hostServiceKind], changed)
			_, err := s.up(nil)
			require.ErrorContains(t, err, want)
			s.others[hostServiceKind] = hostServiceOf("api")
			s.requireConverged()
		}

		s.others[forwardKind]["hostPort"] = 3100.0
		_, err := s.up(nil)
		require.ErrorContains(t, err, "a HostService leads to the port 3100")
	})
}

func TestAHostServiceFailsIfKubeProxyDoesNotFollow(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		proxy := &appsv1.DaemonSet{Namespace: metav1.NamespaceSystem, Name: "kube-proxy"}
		require.NoError(t, s.plane().etcd.Add(proxy))
		s.plane().proxyIsStuck = true
		s.others[hostServiceKind] = hostServiceOf("api")
		_, err := s.up(nil)
		require.ErrorContains(t, err, "the node ours does not route the Service default/api to the host")
		require.Equal(t, []string{podAddress}, s.plane().endpointsOf("api"))
		require.Empty(t, s.hostServiceContainers())

		daemonSets := appsv1.SchemeGroupVersion.WithResource("daemonsets")
		require.NoError(t, s.plane().etcd.Delete(daemonSets, proxy.Namespace, proxy.Name))
		_, err = s.up(nil)
		require.NoError(t, err)
		require.Contains(t, s.said.String(), "The cluster has no kube-proxy")
		s.requireHostService()
	})
}

func TestAHostServiceThatIsDeletedFromAPausedClusterGoesAtOnce(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.others[hostServiceKind] = hostServiceOf("api")
		s.upTo(nil)
		s.nodes["ours"].podsPaused = true
		delete(s.others, hostServiceKind)
		require.NoError(t, s.run(nil, s.deleteOne(hostServiceKind)))
		s.requireHostService()
	})
}

func TestAHostServiceIsDeletedFromABrokenClusterWithAWarning(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.others[hostServiceKind] = hostServiceOf("api")
		s.upTo(nil)
		s.nodes["ours"].files.manifests = false
		require.NoError(t, s.run(nil, s.deleteOne(hostServiceKind)))
		require.Contains(t, s.said.String(), "The cluster does not answer")
		require.Empty(t, s.hostServiceContainers())
	})
}

func TestAHostServiceOutlivesAKilledRepair(t *testing.T) {
	// The kills come at questions too, since the repair ends with those.
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.others[hostServiceKind] = hostServiceOf("api")
		s.upTo(nil)
		for nth := 1; ; nth++ {
			require.NoError(t, s.plane().etcd.Delete(webhooksResource, "", s.plane().webhooks()[0].Name))
			_ = s.run(&fault{kill: true, nth: nth}, s.upOne(hostServiceKind))
			if s.struck == "" {
				require.Greater(t, nth, 1, "no fault struck")
				return
			}
			// The resource's stack goes first, and then the cluster's.
			require.NoError(t, s.run(nil, s.upOne(hostServiceKind)))
			require.NoError(t, s.run(nil, s.upOne(clusterKind)))
			s.requireHostService()
		}
	})
}

func TestAHostServiceRefusesTheDefaultNetwork(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"network": "bridge"})
		s.others[hostServiceKind] = hostServiceOf("api")
		_, err := s.up(nil)
		require.ErrorContains(t, err, "remove the Cluster's network")
		require.Empty(t, s.hostServiceContainers())
	})
}

func TestAHostServiceOnAHeadlessService(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		etcd, selector := s.plane().etcd, map[string]string{"app": "db"}
		require.NoError(t, etcd.Add(&corev1.Service{
			Namespace: "default", Name: "db",
			Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: selector, Ports: []corev1.ServicePort{
				{Name: "sql", Port: 80, TargetPort: intstr.FromString("sql"), Protocol: corev1.ProtocolTCP},
				{Name: "metrics", Port: 81, Protocol: corev1.ProtocolTCP},
			}},
		}))
		apply := func() error { return s.run(nil, s.upOne(hostServiceKind)) }
		s.others[hostServiceKind] = hostServiceOf("db")
		require.ErrorContains(t, apply(), `gives a number to its targetPort "sql"`)

		ports := []corev1.ContainerPort{{Name: "other", ContainerPort: 9}, {Name: "sql", ContainerPort: 5432}}
		require.NoError(t, etcd.Add(&corev1.Pod{
			Namespace: "default", Name: "db-0", Labels: selector,
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Ports: ports}}},
		}))
		requirePort := func() {
			require.NoError(t, apply())
			slice, err := etcd.Get(slicesResource, "default", s.plane().webhooks()[0].Name)
			require.NoError(t, err)
			require.EqualValues(t, 5432, *slice.(*discoveryv1.EndpointSlice).Ports[0].Port)
		}
		requirePort()
		require.NoError(t, etcd.Delete(corev1.SchemeGroupVersion.WithResource("pods"), "default", "db-0"))
		requirePort()

		// The first resource now counts as that of another stack.
		slice, err := etcd.Get(slicesResource, "default", s.plane().webhooks()[0].Name)
		require.NoError(t, err)
		slice.(*discoveryv1.EndpointSlice).Labels[diversion.OwnerLabel] = "another"
		require.NoError(t, etcd.Update(slicesResource, slice, "default"))
		s.setState(hostServiceKind, nil, false)
		s.others[hostServiceKind]["port"] = 81.0
		require.ErrorContains(t, apply(), "can have only one HostService")
	})
}

func TestAForwardThatLeavesAHostServiceTakesItsDiversionAlong(t *testing.T) {
	for name, next := range map[string]inputs{"deleted": nil, "moved": {"service": "web", "port": 80.0}} {
		t.Run(name, func(t *testing.T) {
			withStandIn(t, func(t *testing.T, s *stack) {
				standIn := "forward-" + s.inState(forwardKind).id
				s.others[hostServiceKind] = inputs{"service": "db", "port": 5432.0}
				require.NoError(t, s.run(nil, s.upOne(hostServiceKind)))
				require.Len(t, s.plane().webhooks(), 2)
				require.Len(t, s.plane().endpointsOf(standIn), 1)

				s.others[forwardKind] = next
				require.NoError(t, s.run(nil, s.upOne(forwardKind), s.deleteUndeclared(forwardKind)))
				require.Len(t, s.plane().webhooks(), 1)
				require.Empty(t, s.plane().endpointsOf(standIn))
			})
		})
	}
}

func TestARootlessEngineIsRefusedInThePreview(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("on other systems the engine is in a virtual machine, where it may be rootless")
	}
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.rootless = true
		s.others[hostServiceKind] = hostServiceOf("api")
		_, err := s.preview()
		require.ErrorContains(t, err, "a rootless engine")
	})
}

func TestAForwardOfAnEarlierReleaseGetsItsHostInPlace(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.others[forwardKind] = inputs{"service": "web", "port": 80.0}
		s.upTo(nil)
		relays := maps.Clone(s.services)
		s.inState(forwardKind).outputs = s.inState(forwardKind).outputs.Delete("host")
		require.Equal(t, "update Forward; ", s.upTo(nil).others)
		require.Equal(t, "127.0.0.1", s.inState(forwardKind).output("host"))
		require.Equal(t, relays, s.services)
	})
}
