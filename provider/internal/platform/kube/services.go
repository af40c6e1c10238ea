package kube

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

//go:embed dial.sh
var dialScript string

// serviceTroubles names the Services of the pods that are back which don't answer. A pod is ready before its Service
// leads to it: first the endpoints follow, and then kube-proxy's rules. all has every pod of the cluster.
func (c *Client) serviceTroubles(ctx context.Context, back []*corev1.Pod, all []corev1.Pod, shell Shell, node string) ([]Trouble, error) {
	services, err := c.CoreV1().Services("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	endpoints, err := c.readyEndpoints(ctx)
	if err != nil {
		return nil, err
	}
	podAddresses := map[string]bool{}
	for i := range all {
		for _, address := range all[i].Status.PodIPs {
			podAddresses[address.IP] = true
		}
	}

	var troubles []Trouble
	var dialled, args []string
	for _, service := range services.Items {
		name := service.Namespace + "/" + service.Name
		pods := selectedBy(&service, back)
		if len(pods) == 0 {
			continue
		}
		lacksPod := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !hasAddressAmong(pod, endpoints[name]) })
		hasOldPod := slices.ContainsFunc(endpoints[name], func(address string) bool { return !podAddresses[address] })
		if lacksPod || hasOldPod {
			troubles = append(troubles, Trouble{Reason: "the endpoints of the Service " + name + " are not those of its pods", Stuck: true})
			continue
		}
		ports := portsToDial(&service)
		if len(ports) > 0 {
			dialled = append(dialled, name)
		}
		for _, port := range ports {
			args = append(args, name, service.Spec.ClusterIP, port, strconv.Itoa(dialsFor(len(endpoints[name]))))
		}
	}
	if len(dialled) == 0 {
		return troubles, nil
	}
	output, err := shell(ctx, node, dialScript, args...)
	if err != nil {
		return nil, err
	}
	answered := strings.Fields(output)
	for _, name := range dialled {
		if !slices.Contains(answered, name) {
			troubles = append(troubles, Trouble{Reason: fmt.Sprintf("the Service %s takes no connection on any port", name), Stuck: true})
		}
	}
	return troubles, nil
}

// readyEndpoints returns the addresses that get each Service's traffic, by its NAMESPACE/NAME.
func (c *Client) readyEndpoints(ctx context.Context) (map[string][]string, error) {
	listed, err := c.DiscoveryV1().EndpointSlices("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	addresses := map[string][]string{}
	for _, slice := range listed.Items {
		name := slice.Namespace + "/" + slice.Labels[discoveryv1.LabelServiceName]
		for _, endpoint := range slice.Endpoints {
			if endpoint.TargetRef != nil && ptr.Deref(endpoint.Conditions.Ready, true) {
				addresses[name] = append(addresses[name], endpoint.Addresses...)
			}
		}
	}
	return addresses, nil
}

func selectedBy(service *corev1.Service, pods []*corev1.Pod) (selected []*corev1.Pod) {
	if len(service.Spec.Selector) == 0 || service.Spec.Type == corev1.ServiceTypeExternalName {
		return nil
	}
	selector := labels.SelectorFromSet(service.Spec.Selector)
	for _, pod := range pods {
		if pod.Namespace == service.Namespace && selector.Matches(labels.Set(pod.Labels)) {
			selected = append(selected, pod)
		}
	}
	return selected
}

func hasAddressAmong(pod *corev1.Pod, addresses []string) bool {
	return slices.ContainsFunc(pod.Status.PodIPs, func(own corev1.PodIP) bool { return slices.Contains(addresses, own.IP) })
}

// portsToDial returns the Service's TCP ports, if every node reaches them at one address. One that answers is enough,
// since charts often list ports on which nothing listens.
func portsToDial(service *corev1.Service) (ports []string) {
	nodeLocal := ptr.Deref(service.Spec.InternalTrafficPolicy, "") == corev1.ServiceInternalTrafficPolicyLocal
	if service.Spec.ClusterIP == corev1.ClusterIPNone || nodeLocal {
		return nil
	}
	for _, port := range service.Spec.Ports {
		if port.Protocol == corev1.ProtocolTCP {
			ports = append(ports, strconv.Itoa(int(port.Port)))
		}
	}
	return ports
}

// dialsFor returns how many connections in a row make it likely that every endpoint was tried. kube-proxy picks at random.
func dialsFor(endpoints int) int {
	const perEndpoint, most = 4, 40
	if endpoints == 1 {
		return 1
	}
	return min(perEndpoint*endpoints, most)
}
