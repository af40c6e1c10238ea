package kube

import (
	"context"
	_ "embed"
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

// DiversionManager is the managed-by label of an EndpointSlice that routes a Service to the host, and not to its pods.
const DiversionManager = "host-service.minikube.pulumi.com"

// serviceProblems checks that each Service of the serving pods answers. A pod is ready some time before its
// Service reaches it, because first the endpoints and then kube-proxy's rules have to follow.
func (c *Client) serviceProblems(
	ctx context.Context, servingPods []*corev1.Pod, allPods []corev1.Pod, shell Shell, node string,
) ([]Problem, error) {
	services, err := c.CoreV1().Services("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	endpoints, diverted, err := c.readyEndpoints(ctx)
	if err != nil {
		return nil, err
	}
	podAddresses := addressesOf(allPods)

	var problems []Problem
	var dialled, dialArgs []string
	for _, service := range services.Items {
		name := service.Namespace + "/" + service.Name
		pods := selectedBy(&service, servingPods)
		if len(pods) == 0 || diverted[name] {
			continue
		}
		if !endpointsAreCurrent(endpoints[name], pods, podAddresses) {
			reason := "the endpoints of the Service " + name + " do not match its pods"
			problems = append(problems, Problem{Reason: reason, NoProgress: true})
			continue
		}

		ports := portsToDial(&service)
		if len(ports) > 0 {
			dialled = append(dialled, name)
		}
		connections := strconv.Itoa(dialsFor(len(endpoints[name])))
		for _, port := range ports {
			dialArgs = append(dialArgs, name, service.Spec.ClusterIP, port, connections)
		}
	}
	if len(dialled) == 0 {
		return problems, nil
	}

	output, err := shell(ctx, node, dialScript, dialArgs...)
	if err != nil {
		return nil, err
	}
	answered := strings.Fields(output)
	for _, name := range dialled {
		if !slices.Contains(answered, name) {
			reason := "the Service " + name + " accepts no connection on any port"
			problems = append(problems, Problem{Reason: reason, NoProgress: true})
		}
	}
	return problems, nil
}

// addressesOf returns the set of the pods' IP addresses.
func addressesOf(pods []corev1.Pod) map[string]bool {
	addresses := map[string]bool{}
	for i := range pods {
		for _, address := range pods[i].Status.PodIPs {
			addresses[address.IP] = true
		}
	}
	return addresses
}

// endpointsAreCurrent reports whether a Service's endpoints have all of its pods, and no address of a pod that is gone.
func endpointsAreCurrent(endpoints []string, pods []*corev1.Pod, podAddresses map[string]bool) bool {
	for _, pod := range pods {
		if !hasAddressAmong(pod, endpoints) {
			return false
		}
	}
	for _, address := range endpoints {
		if !podAddresses[address] {
			return false
		}
	}
	return true
}

// readyEndpoints returns the addresses that get each Service's traffic, by its NAMESPACE/NAME, and the set of
// the Services that lead to the host.
func (c *Client) readyEndpoints(ctx context.Context) (map[string][]string, map[string]bool, error) {
	listed, err := c.DiscoveryV1().EndpointSlices("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, nil, err
	}
	addresses := map[string][]string{}
	diverted := map[string]bool{}
	for _, slice := range listed.Items {
		name := slice.Namespace + "/" + slice.Labels[discoveryv1.LabelServiceName]
		if slice.Labels[discoveryv1.LabelManagedBy] == DiversionManager {
			diverted[name] = true
		}
		for _, endpoint := range slice.Endpoints {
			if endpoint.TargetRef != nil && ptr.Deref(endpoint.Conditions.Ready, true) {
				addresses[name] = append(addresses[name], endpoint.Addresses...)
			}
		}
	}
	return addresses, diverted, nil
}

// selectedBy returns those of the pods that a Service selects.
func selectedBy(service *corev1.Service, pods []*corev1.Pod) []*corev1.Pod {
	if len(service.Spec.Selector) == 0 || service.Spec.Type == corev1.ServiceTypeExternalName {
		return nil
	}

	var selected []*corev1.Pod
	selector := labels.SelectorFromSet(service.Spec.Selector)
	for _, pod := range pods {
		if pod.Namespace == service.Namespace && selector.Matches(labels.Set(pod.Labels)) {
			selected = append(selected, pod)
		}
	}
	return selected
}

func hasAddressAmong(pod *corev1.Pod, addresses []string) bool {
	return slices.ContainsFunc(pod.Status.PodIPs, func(own corev1.PodIP) bool {
		return slices.Contains(addresses, own.IP)
	})
}

// portsToDial returns a Service's TCP ports, or nil if the Service has no address that works from every node. The
// Service passes if one of them answers, since charts often list ports on which nothing listens.
func portsToDial(service *corev1.Service) []string {
	nodeLocal := ptr.Deref(service.Spec.InternalTrafficPolicy, "") == corev1.ServiceInternalTrafficPolicyLocal
	if service.Spec.ClusterIP == corev1.ClusterIPNone || nodeLocal {
		return nil
	}

	var ports []string
	for _, port := range service.Spec.Ports {
		if port.Protocol == corev1.ProtocolTCP {
			ports = append(ports, strconv.Itoa(int(port.Port)))
		}
	}
	return ports
}

// dialsFor returns how many connections in a row make it likely that every endpoint was tried, given that
// kube-proxy picks one at random.
func dialsFor(endpoints int) int {
	const perEndpoint, most = 4, 40
	if endpoints == 1 {
		return 1
	}
	return min(perEndpoint*endpoints, most)
}
