package forward

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// errNoTarget says that the Service or its port does not exist.
var errNoTarget = errors.New("there is nothing to forward to")

// route says where in the cluster a forward's connections go.
type route struct {
	// host is a DNS name that the relay looks up for each connection, so the Service may get another address.
	host string
	port int
	// portName is the name of that port in the Service.
	portName string
	// hasEndpoint is set when a pod, or another endpoint, is ready for connections.
	hasEndpoint bool
	// podRanges is set only when host may resolve to a pod's own address.
	podRanges []podRange
	// standIn is the stand-in Service that the route needs, or nil.
	standIn *corev1.Service
	// standInStale is set when the cluster lacks that Service, or has a different one.
	standInStale bool
}

// podRange is the address range of one node's pods.
type podRange struct{ cidr, nodeAddress string }

func (r route) leadsToPods() bool { return len(r.podRanges) > 0 }

// findRoute reads the forward's Service and changes nothing. clusterDomain is what the names of Services end in.
func (f Forward) findRoute(ctx context.Context, api *kube.Client, clusterDomain string) (route, error) {
	service, err := f.getService(ctx, api)
	if err != nil {
		return route{}, err
	}
	port, err := f.servicePort(service)
	if err != nil {
		return route{}, err
	}
	endpointPort, err := f.readyEndpointPort(ctx, api, port.Name)
	if err != nil {
		return route{}, err
	}

	isHeadless := service.Spec.ClusterIP == corev1.ClusterIPNone
	isExternalName := service.Spec.Type == corev1.ServiceTypeExternalName
	hostOf := func(service string) string { return service + "." + f.Namespace + ".svc." + clusterDomain + "." }
	r := route{
		host:        hostOf(f.Service),
		port:        int(port.Port),
		portName:    port.Name,
		hasEndpoint: endpointPort != 0 || isExternalName,
	}

	switch {
	case isHeadless && len(service.Spec.Selector) > 0:
		r.standIn = f.standInFor(service, port)
		r.standInStale = !hasService(ctx, api, r.standIn)
		r.host = hostOf(r.standIn.Name)
	case isHeadless || isExternalName:
		// The name resolves to the endpoints themselves, so kube-proxy does not translate the port.
		r.port = cmp.Or(endpointPort, r.port)
		r.podRanges, err = listPodRanges(ctx, api)
		if err != nil {
			return route{}, err
		}
	}
	return r, nil
}

func (f Forward) getService(ctx context.Context, api *kube.Client) (*corev1.Service, error) {
	service, err := api.CoreV1().Services(f.Namespace).Get(ctx, f.Service, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%w: the namespace %q has no Service %q. "+
			"If this program makes it, take the name from its output, or use dependsOn",
			errNoTarget, f.Namespace, f.Service)
	}
	return service, err
}

// servicePort returns the Service's TCP port that the forward names.
func (f Forward) servicePort(service *corev1.Service) (corev1.ServicePort, error) {
	var offered []string
	for _, port := range service.Spec.Ports {
		number := strconv.Itoa(int(port.Port))
		matches := f.Port == number || f.Port == port.Name
		if matches && port.Protocol == corev1.ProtocolTCP {
			return port, nil
		}
		offered = append(offered, strings.TrimSpace(fmt.Sprintf("%s %s/%s", port.Name, number, port.Protocol)))
	}

	// A headless Service, or one with an external name, need not list any port. Then every number is accepted.
	if len(service.Spec.Ports) == 0 {
		if number, err := strconv.ParseUint(f.Port, 10, 16); err == nil {
			return corev1.ServicePort{
				Port:       int32(number),
				Protocol:   corev1.ProtocolTCP,
				TargetPort: intstr.FromInt32(int32(number)),
			}, nil
		}
	}
	return corev1.ServicePort{}, fmt.Errorf("%w: the Service %s/%s has no TCP port %s; it has %s",
		errNoTarget, f.Namespace, f.Service, f.Port, cmp.Or(strings.Join(offered, ", "), "none with a name"))
}

// readyEndpointPort returns the number that the named port has on an endpoint that is ready, or 0 if there is none.
func (f Forward) readyEndpointPort(ctx context.Context, api *kube.Client, portName string) (int, error) {
	endpointSlices, err := f.listEndpointSlices(ctx, api)
	if err != nil {
		return 0, err
	}

	isReady := func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) }
	for _, slice := range endpointSlices.Items {
		if !slices.ContainsFunc(slice.Endpoints, isReady) {
			continue
		}
		for _, port := range slice.Ports {
			if ptr.Deref(port.Name, "") == portName {
				return int(ptr.Deref(port.Port, 0)), nil
			}
		}
	}
	return 0, nil
}

// awaitEndpointSlice gives Kubernetes some seconds to list the pods of a Service that has just been made. Until then,
// the Service would seem to have none. Any error is left to findRoute.
func (f Forward) awaitEndpointSlice(ctx context.Context, api *kube.Client) {
	service, err := f.getService(ctx, api)
	if err != nil || len(service.Spec.Selector) == 0 || service.Spec.Type == corev1.ServiceTypeExternalName {
		return
	}
	isListed := func(ctx context.Context) (bool, error) {
		endpointSlices, err := f.listEndpointSlices(ctx, api)
		return err == nil && len(endpointSlices.Items) > 0, err
	}
	_ = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 10*time.Second, true, isListed)
}

func (f Forward) listEndpointSlices(ctx context.Context, api *kube.Client) (*discoveryv1.EndpointSliceList, error) {
	ofService := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + f.Service}
	return api.DiscoveryV1().EndpointSlices(f.Namespace).List(ctx, ofService)
}

// listPodRanges returns a range for each node that has an internal address and an IPv4 range for its pods.
func listPodRanges(ctx context.Context, api *kube.Client) ([]podRange, error) {
	nodes, err := api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}

	isInternal := func(a corev1.NodeAddress) bool { return a.Type == corev1.NodeInternalIP }
	var ranges []podRange
	for _, node := range nodes.Items {
		pods, err := netip.ParsePrefix(node.Spec.PodCIDR)
		if err != nil || !pods.Addr().Is4() {
			continue
		}
		if i := slices.IndexFunc(node.Status.Addresses, isInternal); i >= 0 {
			ranges = append(ranges, podRange{cidr: pods.String(), nodeAddress: node.Status.Addresses[i].Address})
		}
	}
	return ranges, nil
}
