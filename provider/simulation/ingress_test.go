package simulation

import (
	"crypto/tls"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/cert"
)

// ingressNames has the name that a controller's objects get, for each domain that the tests use.
var ingressNames = map[string]string{"shop.localhost": "ingress-shop-localhost", "shop.test": "ingress-shop-test"}

const (
	shopName     = "ingress-shop-localhost"
	ingressClass = "pulumi-minikube"
)

// withIngress runs a test on a stack whose IngressController is up.
func withIngress(t *testing.T, test func(*testing.T, *stack)) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.declareIngress()
		s.upTo(nil)
		test(t, s)
	})
}

func (s *stack) declareIngress() { s.others[ingressKind] = inputs{"domain": "shop.localhost"} }

// objectRef names an object of a cluster.
type objectRef struct {
	resource        schema.GroupVersionResource
	namespace, name string
}

// ingressObjects returns the objects that a controller of that name must have: one of each kind in discoverable that
// the cluster serves.
func (p *fakeControlPlane) ingressObjects(name string) []objectRef {
	var refs []objectRef
	for _, version := range slices.Sorted(maps.Keys(discoverable)) {
		groupVersion, _ := schema.ParseGroupVersion(version)
		for _, resource := range p.resourcesOf(version) {
			ref := objectRef{resource: groupVersion.WithResource(resource.Name), name: name}
			if resource.Namespaced {
				ref.namespace = metav1.NamespaceSystem
			}
			if resource.Kind == "IngressClass" {
				ref.name = ingressClass
			}
			refs = append(refs, ref)
		}
	}
	return refs
}

// existingIngressObjects returns the objects that the cluster has of controllers for any of the tests' domains.
func (p *fakeControlPlane) existingIngressObjects() []objectRef {
	var existing []objectRef
	for _, name := range ingressNames {
		for _, ref := range p.ingressObjects(name) {
			_, err := p.etcd.Get(ref.resource, ref.namespace, ref.name)
			if err == nil && !slices.Contains(existing, ref) {
				existing = append(existing, ref)
			}
		}
	}
	return existing
}

func (s *stack) plane() *fakeControlPlane { return s.controlPlane(s.cluster.Name) }

func (s *stack) corefile() string {
	found, err := s.plane().etcd.Get(configMapsResource, metav1.NamespaceSystem, "coredns")
	require.NoError(s.t, err)
	return found.(*corev1.ConfigMap).Data["Corefile"]
}

// ingressRelays returns the names of the containers that lead to a controller.
func (s *stack) ingressRelays() []string {
	isOther := func(name string) bool { return s.services[name].ingress == nil }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.services)), isOther)
}

// ingressURL returns the URL of the controller's port for "http" or "https", by the loopback's address.
func (s *stack) ingressURL(scheme string) string {
	return fmt.Sprintf("%s://127.0.0.1:%.0f", scheme, s.inState(ingressKind).outputs.Get(scheme+"Port").AsNumber())
}

// requireIngress requires that the declared controller has all its parts and answers, and that no other has any.
func (s *stack) requireIngress() {
	t := s.t
	t.Helper()
	declared := s.others[ingressKind]
	if declared == nil {
		s.requireNoIngress()
		require.Empty(t, s.caFiles())
		return
	}
	domain := declared["domain"].(string)
	name := ingressNames[domain]
	require.ElementsMatch(t, s.plane().ingressObjects(name), s.plane().existingIngressObjects())
	require.Len(t, s.ingressRelays(), 2)

	rules := regexp.MustCompile(`rewrite stop name regex (\S+) (\S+)`).FindAllStringSubmatch(s.corefile(), -1)
	require.Len(t, rules, 1, "rules in the Corefile")
	require.Regexp(t, rules[0][1], "api."+domain+".")
	clusterDomain := s.site.Library.Effective(s.values(), "dnsDomain").String()
	require.Equal(t, name+".kube-system.svc."+clusterDomain+".", rules[0][2])

	caCertificate, err := os.ReadFile(s.inState(ingressKind).output("caFile"))
	require.NoError(t, err)
	require.Equal(t, s.inState(ingressKind).output("caCertificate"), string(caCertificate))
	require.Len(t, s.caFiles(), 1)
	roots, err := cert.NewPoolFromBytes(caCertificate)
	require.NoError(t, err)
	client := &http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{RootCAs: roots, ServerName: "api." + domain},
	}}
	for _, scheme := range []string{"http", "https"} {
		response, err := client.Get(s.ingressURL(scheme))
		require.NoError(t, err, scheme)
		require.NoError(t, response.Body.Close())
		require.Equal(t, http.StatusOK, response.StatusCode, scheme)
	}
}

// caFiles returns the files of controllers in either home.
func (s *stack) caFiles() []string {
	var files []string
	for _, h := range s.homes {
		files = append(files, namesIn(filepath.Join(h.Dir, "pulumi-ingress"))...)
	}
	return files
}

func (s *stack) requireNoIngress() {
	s.t.Helper()
	require.Empty(s.t, s.plane().existingIngressObjects(), "objects of an ingress controller")
	require.Empty(s.t, s.ingressRelays(), "containers of an ingress controller")
	require.Equal(s.t, defaultCorefile, s.corefile())
}

// ingressIdentity returns what clients rely on: the controller's two URLs and its CA.
func (s *stack) ingressIdentity() []string {
	return []string{s.ingressURL("http"), s.ingressURL("https"), s.inState(ingressKind).output("caCertificate")}
}

var ingressUpdate = preview{others: "update IngressController; "}

func TestAnIngressControllerIsCreatedChangedAndDeleted(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.declareIngress()
		require.Equal(t, preview{others: "create IngressController; "}, s.upTo(nil))
		first := *s.inState(ingressKind)

		s.others[ingressKind]["domain"] = "shop.test"
		require.Equal(t, ingressUpdate, s.upTo(nil))
		second := s.inState(ingressKind)
		require.NotEqual(t, first.output("caCertificate"), second.output("caCertificate"))
		require.Equal(t, first.outputs.Get("httpsPort"), second.outputs.Get("httpsPort"))

		// Each port is then held by the controller's other container.
		s.others[ingressKind]["httpPort"] = second.outputs.Get("httpsPort")
		s.others[ingressKind]["httpsPort"] = second.outputs.Get("httpPort")
		require.Equal(t, ingressUpdate, s.upTo(nil))
		require.Equal(t, second.outputs.Get("httpPort"), s.inState(ingressKind).outputs.Get("httpsPort"))

		delete(s.others, ingressKind)
		s.upTo(nil)
		s.requireNoIngress()
	})
}

func TestAnIngressControllerHeals(t *testing.T) {
	withIngress(t, func(t *testing.T, s *stack) {
		etcd := s.plane().etcd
		damages := map[string]func(){
			"the Corefile is reset": func() {
				require.NoError(t, etcd.Update(configMapsResource, coreDNSConfig(), metav1.NamespaceSystem))
			},
			"the caFile is gone": func() { require.NoError(t, os.Remove(s.inState(ingressKind).output("caFile"))) },
			"the Service is edited": func() {
				found, err := etcd.Get(servicesResource, metav1.NamespaceSystem, shopName)
				require.NoError(t, err)
				found.(*corev1.Service).Spec.Selector = map[string]string{"app": "other"}
				require.NoError(t, etcd.Update(servicesResource, found, metav1.NamespaceSystem))
			},
		}
		for _, ref := range s.plane().ingressObjects(shopName) {
			damages["deleted from "+ref.resource.Resource] = func() {
				require.NoError(t, etcd.Delete(ref.resource, ref.namespace, ref.name))
			}
		}
		for _, relay := range s.ingressRelays() {
			damages["removed: "+relay] = func() { s.removeContainer(relay) }
		}

		identity := s.ingressIdentity()
		for name, damage := range damages {
			t.Log(name)
			damage()
			require.Equal(t, ingressUpdate, s.upTo(nil), name)
			require.Equal(t, identity, s.ingressIdentity(), name)
		}
	})
}

func TestAnIngressControllerFollowsARestart(t *testing.T) {
	withIngress(t, func(t *testing.T, s *stack) {
		identity := s.ingressIdentity()
		s.upTo(inputs{"running": false})
		s.upTo(inputs{"running": true})

		require.NoError(t, s.stopNodes("ours"))
		require.Equal(t, preview{cluster: update}, s.upTo(nil))

		s.upTo(inputs{"ports": list("30080")}) // The node gets a new container.
		require.Equal(t, identity, s.ingressIdentity())
	})
}

func TestAnIngressControllerThatIsDeclaredOnAStoppedClusterComesWithItsStart(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"running": false})
		s.declareIngress()
		s.upTo(nil)
		require.Contains(t, s.said.String(), "The cluster is stopped, so the ingress controller")
		s.requireNoIngress()

		identity := s.ingressIdentity()
		s.upTo(inputs{"running": true})
		require.Equal(t, identity, s.ingressIdentity())
	})
}

func TestAnIngressControllerFollowsAReplacement(t *testing.T) {
	for name, replace := range replacements {
		t.Run(name, func(t *testing.T) {
			withIngress(t, func(t *testing.T, s *stack) {
				identity := s.ingressIdentity()
				replace(s)
				shown := s.upTo(nil)
				require.Equal(t, replacement, shown.cluster)
				require.Equal(t, ingressUpdate.others, shown.others)
				require.Equal(t, s.cluster.ID, s.inState(ingressKind).output("clusterId"))
				require.Equal(t, identity, s.ingressIdentity())

				require.NoError(t, s.destroy(nil))
				s.requireNothingLeft()
				require.Empty(t, s.caFiles())
			})
		})
	}
}

func TestAFailedCreateOfAnIngressControllerLeavesNothing(t *testing.T) {
	atEachCall(t, false, oneNode, func(s *stack, planned *fault) string {
		s.declareIngress()
		struck, err := s.upWith(planned)
		if err != nil && s.inState(ingressKind) == nil {
			s.requireNoIngress()
		}
		delete(s.others, ingressKind)
		s.upTo(nil)
		return struck
	})
}

func TestAKilledCreateOfAnIngressControllerIsTakenOver(t *testing.T) {
	atEachCall(t, true, oneNode, func(s *stack, planned *fault) string {
		s.declareIngress()
		struck, _ := s.upWith(planned)
		s.upTo(nil)
		delete(s.others, ingressKind)
		s.upTo(nil)
		return struck
	})
}

func TestAnInterruptedDeleteOfAnIngressControllerIsFinished(t *testing.T) {
	for _, kill := range []bool{false, true} {
		atEachCall(t, kill, oneNode, func(s *stack, planned *fault) string {
			s.declareIngress()
			s.upTo(nil)
			delete(s.others, ingressKind)
			struck, _ := s.upWith(planned)
			s.upTo(nil)
			return struck
		})
	}
}

func TestAnIngressControllerThatIsDeletedFromAStoppedClusterGoesAtItsStart(t *testing.T) {
	withIngress(t, func(t *testing.T, s *stack) {
		s.upTo(inputs{"running": false})
		delete(s.others, ingressKind)
		s.upTo(nil)
		require.Nil(t, s.inState(ingressKind))
		require.Empty(t, s.ingressRelays())
		require.NotEmpty(t, s.plane().existingIngressObjects(), "nothing can reach these yet")

		s.upTo(inputs{"running": true})
		s.requireNoIngress()
	})
}

func TestAStoppedClusterWithAnIngressControllerIsDestroyed(t *testing.T) {
	withIngress(t, func(t *testing.T, s *stack) {
		s.upTo(inputs{"running": false})
		require.NoError(t, s.destroy(nil))
		s.requireNothingLeft()
	})
}

func TestAnIngressControllerHasAGatewayOnceTheClusterServesThatKind(t *testing.T) {
	withIngress(t, func(t *testing.T, s *stack) {
		before := len(s.plane().existingIngressObjects())
		// The fake does not play the container that would create the Gateway without an up.
		s.plane().hasGatewayAPI = true
		require.Equal(t, ingressUpdate, s.upTo(nil))
		require.Len(t, s.plane().existingIngressObjects(), before+2)

		delete(s.others, ingressKind)
		s.upTo(nil)
		s.requireNoIngress()
	})
}

func TestAnIngressControllersDiffAsksOnceAboutEachAPIVersion(t *testing.T) {
	withIngress(t, func(t *testing.T, s *stack) {
		s.discoveries = nil
		_, err := s.preview()
		require.NoError(t, err)
		require.ElementsMatch(t, slices.Collect(maps.Keys(discoverable)), s.discoveries)
	})
}

func TestAFailedDiscoveryIsNotTakenForAMissingAPI(t *testing.T) {
	withIngress(t, func(t *testing.T, s *stack) {
		s.plane().hasGatewayAPI = true
		s.upTo(nil)
		delete(s.others, ingressKind)
		s.failUp(nil, fault{nth: 1, prefix: "api discover " + gatewayAPIVersion})
		s.upTo(nil)
		s.requireNoIngress()
	})
}

func TestHostsChangeTheCertificateAndKeepTheCA(t *testing.T) {
	withIngress(t, func(t *testing.T, s *stack) {
		certified := func() []string { return s.plane().traefik[shopName].certificate.Leaf.DNSNames }
		identity := s.ingressIdentity()
		s.others[ingressKind]["hosts"] = list("*.s3.shop.localhost", "api.dev.shop.localhost")
		require.Equal(t, ingressUpdate, s.upTo(nil))
		require.Subset(t, certified(), []string{"*.s3.shop.localhost", "api.dev.shop.localhost", "*.shop.localhost"})

		s.others[ingressKind]["hosts"] = list(" API.dev.shop.localhost.", "*.s3.shop.localhost", "shop.localhost")
		require.Equal(t, preview{}, s.upTo(nil))

		delete(s.others[ingressKind], "hosts")
		require.Equal(t, ingressUpdate, s.upTo(nil))
		require.Equal(t, []string{"shop.localhost", "*.shop.localhost"}, certified())
		require.Equal(t, identity, s.ingressIdentity())
	})
}

func TestAStateWithoutCAFileGetsOneInPlace(t *testing.T) {
	withIngress(t, func(t *testing.T, s *stack) {
		identity, state := s.ingressIdentity(), s.inState(ingressKind)
		require.NoError(t, os.Remove(state.output("caFile")))
		state.outputs = state.outputs.Delete("caFile")
		require.Equal(t, ingressUpdate, s.upTo(nil))
		require.Equal(t, identity, s.ingressIdentity())
	})
}

func TestAnUpWarnsOfAnIngressThatIsNotServedAndOfANameThatDoesNotResolve(t *testing.T) {
	withIngress(t, func(t *testing.T, s *stack) {
		require.NotRegexp(t, "could not be checked|does not resolve", s.said.String())
		require.NoError(t, s.plane().etcd.Add(&networkingv1.Ingress{
			Namespace: "shop", Name: "web",
			Spec: networkingv1.IngressSpec{
				IngressClassName: new("alb"),
				Rules:            []networkingv1.IngressRule{{Host: "web.shop.test"}},
			},
		}))
		s.upTo(nil)
		require.NotContains(t, s.said.String(), "shop/web", "it is under another domain")

		requireWarnings := func(want preview, times int) {
			s.said.all = nil
			shown, err := s.up(nil)
			require.NoError(t, err)
			require.Equal(t, want, shown)
			require.Equal(t, times, strings.Count(s.said.String(), "Ingress shop/web: its class"))
			require.Equal(t, times, strings.Count(s.said.String(), "127.0.0.1 shop.test web.shop.test"))
			require.NotContains(t, s.said.String(), "could not be checked")
		}
		s.others[ingressKind]["domain"] = "shop.test"
		requireWarnings(ingressUpdate, 1)
		// The preview and the update are two runs. The diff, which a refresh also calls, warns in each.
		requireWarnings(preview{}, 2)
		for _, relay := range s.ingressRelays() {
			s.removeContainer(relay)
		}
		requireWarnings(ingressUpdate, 2)
	})
}

func TestAnIngressClassThatAnotherTraefikWouldServeIsReplaced(t *testing.T) {
	withIngress(t, func(t *testing.T, s *stack) {
		const traefiksOwn = "traefik.io/ingress-controller" // Release 0.2.0 named this.
		classes := networkingv1.SchemeGroupVersion.WithResource("ingressclasses")
		read := func() *networkingv1.IngressClass {
			found, err := s.plane().etcd.Get(classes, "", ingressClass)
			require.NoError(t, err)
			return found.(*networkingv1.IngressClass)
		}
		class, identity := read(), s.ingressIdentity()
		class.Spec.Controller = traefiksOwn
		require.NoError(t, s.plane().etcd.Update(classes, class, ""))

		require.Equal(t, ingressUpdate, s.upTo(nil))
		require.NotEqual(t, traefiksOwn, read().Spec.Controller)
		require.Equal(t, identity, s.ingressIdentity())
	})
}
