// Package forward makes a Service's port answer on the host's loopback, through a container on the
// cluster's network.
package forward

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// The labels of a forward's container and of its stand-in Service.
const (
	tokenLabel = "minikube.pulumi.com/forward"
	ownerLabel = "minikube.pulumi.com/forward-owner"
)

// Forward is one resource's wish.
type Forward struct {
	// Token tells the resource from its replacement. Owner is the same for both.
	Token, Owner       string
	Namespace, Service string
	// Port is the Service's, by number or by name.
	Port string
	// HostPort is 0 until one is chosen. Input names it in errors, unless that is hostPort.
	HostPort int
	Input    string
	// DualStack adds the loopback of IPv6, where the host and its engine have that.
	DualStack bool
}

// ErrMissing says that the Service or its port does not exist.
var ErrMissing = errors.New("there is nothing to forward to")

// Route is where in the cluster a forward's connections go.
type Route struct {
	// Host is looked up for each connection, so the Service can be made again with another address.
	Host string
	Port int
	// Served is set when a pod, or another endpoint, is ready for them.
	Served bool
	// StandInStale is set until Settle has run.
	StandInStale bool
	// pods holds each node's range of pods and then its address, for a Host that may lead to a pod itself.
	pods []string
	// standIn gives an address to the pods of a headless Service, whose own can't be reached from outside the nodes.
	standIn *corev1.Service
}

// Route asks the cluster, whose Service names end in domain, and changes nothing.
func (f Forward) Route(ctx context.Context, api *kube.Client, domain string) (route Route, err error) {
	service, err := api.CoreV1().Services(f.Namespace).Get(ctx, f.Service, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return route, fmt.Errorf("%w: the namespace %q has no Service %q. If this program makes it, take the name from its output, or use dependsOn",
			ErrMissing, f.Namespace, f.Service)
	} else if err != nil {
		return route, err
	}
	port, err := f.portOf(service)
	if err != nil {
		return route, err
	}
	endpoints, err := api.DiscoveryV1().EndpointSlices(f.Namespace).List(ctx, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + f.Service})
	if err != nil {
		return route, err
	}
	served := servedPort(endpoints.Items, port.Name)
	name := f.Service
	route.Port, route.Served = int(port.Port), served != 0 || service.Spec.Type == corev1.ServiceTypeExternalName
	switch headless := service.Spec.ClusterIP == corev1.ClusterIPNone; {
	case headless && len(service.Spec.Selector) > 0:
		route.standIn = f.standInFor(service, port)
		name = route.standIn.Name
		found, err := api.CoreV1().Services(f.Namespace).Get(ctx, name, metav1.GetOptions{})
		route.StandInStale = err != nil || !sameService(found, route.standIn)
	case headless || service.Spec.Type == corev1.ServiceTypeExternalName:
		route.Port = cmp.Or(served, route.Port)
		route.pods, err = podRanges(ctx, api)
	}
	route.Host = name + "." + f.Namespace + ".svc." + domain + "."
	return route, err
}

func podRanges(ctx context.Context, api *kube.Client) (ranges []string, err error) {
	nodes, err := api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, node := range nodes.Items {
		own := slices.IndexFunc(node.Status.Addresses, func(a corev1.NodeAddress) bool { return a.Type == corev1.NodeInternalIP })
		if pods, err := netip.ParsePrefix(node.Spec.PodCIDR); err == nil && own >= 0 && pods.Addr().Is4() {
			ranges = append(ranges, pods.String(), node.Status.Addresses[own].Address)
		}
	}
	return ranges, nil
}

func (f Forward) portOf(service *corev1.Service) (corev1.ServicePort, error) {
	var offered []string
	for _, port := range service.Spec.Ports {
		number := strconv.Itoa(int(port.Port))
		if port.Protocol == corev1.ProtocolTCP && (f.Port == number || f.Port == port.Name) {
			return port, nil
		}
		offered = append(offered, strings.TrimSpace(fmt.Sprintf("%s %s/%s", port.Name, number, port.Protocol)))
	}
	// A headless Service, or one with an external name, need not list any.
	number, err := strconv.ParseUint(f.Port, 10, 16)
	if err == nil && offered == nil {
		return corev1.ServicePort{Port: int32(number), Protocol: corev1.ProtocolTCP, TargetPort: intstr.FromInt32(int32(number))}, nil
	}
	return corev1.ServicePort{}, fmt.Errorf("%w: the Service %s/%s has no TCP port %s; it has %s",
		ErrMissing, f.Namespace, f.Service, f.Port, cmp.Or(strings.Join(offered, ", "), "none with a name"))
}

// servedPort returns the port of that name on an endpoint that is ready, or 0.
func servedPort(all []discoveryv1.EndpointSlice, name string) int {
	for _, slice := range all {
		ready := slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) })
		for _, port := range slice.Ports {
			if ready && ptr.Deref(port.Name, "") == name {
				return int(ptr.Deref(port.Port, 0))
			}
		}
	}
	return 0
}

func (f Forward) labels() map[string]string {
	return map[string]string{tokenLabel: f.Token, ownerLabel: f.Owner}
}

// standInFor returns a Service that Kubernetes removes with the headless one.
func (f Forward) standInFor(headless *corev1.Service, port corev1.ServicePort) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{
			Name: "forward-" + f.Token, Namespace: f.Namespace, Labels: f.labels(),
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Service", Name: headless.Name, UID: headless.UID}},
		},
		Spec: corev1.ServiceSpec{
			Selector: headless.Spec.Selector, PublishNotReadyAddresses: headless.Spec.PublishNotReadyAddresses,
			Ports: []corev1.ServicePort{{Port: port.Port, TargetPort: port.TargetPort, Protocol: port.Protocol}},
		},
	}
}

func sameService(a, b *corev1.Service) bool {
	return a.Namespace == b.Namespace && a.Name == b.Name && maps.Equal(a.Spec.Selector, b.Spec.Selector) &&
		slices.Equal(a.Spec.Ports, b.Spec.Ports) && slices.Equal(a.OwnerReferences, b.OwnerReferences) &&
		a.Spec.PublishNotReadyAddresses == b.Spec.PublishNotReadyAddresses
}

// Settle leaves the resource with the stand-in that the route needs, and no other.
func (f Forward) Settle(ctx context.Context, api *kube.Client, route Route) error {
	kept, err := removeStandIns(ctx, api, ownerLabel+"="+f.Owner, route.standIn)
	if err == nil && route.standIn != nil && !kept {
		_, err = api.CoreV1().Services(f.Namespace).Create(ctx, route.standIn, metav1.CreateOptions{})
	}
	return err
}

// Withdraw removes what the resource, and not its replacement, has in the cluster.
func (f Forward) Withdraw(ctx context.Context, api *kube.Client) error {
	_, err := removeStandIns(ctx, api, tokenLabel+"="+f.Token, nil)
	return err
}

func removeStandIns(ctx context.Context, api *kube.Client, selector string, wanted *corev1.Service) (kept bool, err error) {
	found, err := api.CoreV1().Services("").List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return false, err
	}
	for _, service := range found.Items {
		if wanted != nil && sameService(&service, wanted) {
			kept = true
		} else if err := api.CoreV1().Services(service.Namespace).Delete(ctx, service.Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return kept, err
		}
	}
	return kept, nil
}
