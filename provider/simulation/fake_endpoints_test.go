package simulation

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	k8stesting "k8s.io/client-go/testing"
)

// This file plays the parts of Kubernetes that decide where a Service's traffic goes: admission webhooks that have no
// server, the controller of EndpointSlices, and kube-proxy.

// podAddress is that of the one pod that every selector has.
const podAddress = "10.244.0.9"

const apiServiceIP = "10.96.0.30"

var (
	slicesResource   = discoveryv1.SchemeGroupVersion.WithResource("endpointslices")
	webhooksResource = admissionv1.SchemeGroupVersion.WithResource("validatingwebhookconfigurations")
)

// addAPIService adds the Service default/api, which has a pod.
func (f *fake) addAPIService(p *fakeControlPlane) {
	service := &corev1.Service{
		Namespace: metav1.NamespaceDefault, Name: "api",
		Spec: corev1.ServiceSpec{
			ClusterIP: apiServiceIP,
			Selector:  map[string]string{"app": "api"},
			Ports:     []corev1.ServicePort{{Name: "http", Port: 80, Protocol: corev1.ProtocolTCP}},
		},
	}
	f.must(p.etcd.Add(&corev1.Namespace{Name: metav1.NamespaceDefault}))
	f.must(p.etcd.Add(service))
	p.listPodsOf(service)
}

func (p *fakeControlPlane) webhooks() []admissionv1.ValidatingWebhookConfiguration {
	found, _ := p.etcd.List(
		webhooksResource,
		admissionv1.SchemeGroupVersion.WithKind("ValidatingWebhookConfiguration"),
		"",
	)
	return found.(*admissionv1.ValidatingWebhookConfigurationList).Items
}

func (p *fakeControlPlane) admit(namespace string, slice *discoveryv1.EndpointSlice) error {
	selects := func(selector *metav1.LabelSelector, given labels.Set) bool {
		return labels.SelectorFromSet(selector.MatchLabels).Matches(given)
	}
	for _, configuration := range p.webhooks() {
		for _, hook := range configuration.Webhooks {
			inNamespace := selects(hook.NamespaceSelector, labels.Set{corev1.LabelMetadataName: namespace})
			if inNamespace && selects(hook.ObjectSelector, slice.Labels) {
				return fmt.Errorf("failed calling webhook %q", hook.Name)
			}
		}
	}
	return nil
}

// trialSlice returns the EndpointSlice that a request creates in a dry run, or nil.
func trialSlice(action k8stesting.Action) *discoveryv1.EndpointSlice {
	create, isCreate := action.(k8stesting.CreateActionImpl)
	if !isCreate || len(create.CreateOptions.DryRun) == 0 {
		return nil
	}
	slice, _ := create.Object.(*discoveryv1.EndpointSlice)
	return slice
}

// listPodsOf is the controller. Like one that has given up after many refusals, it acts only when a Service changes.
func (p *fakeControlPlane) listPodsOf(service *corev1.Service) {
	slice := &discoveryv1.EndpointSlice{
		Namespace: service.Namespace,
		Name:      service.Name + "-pods",
		Labels: map[string]string{
			discoveryv1.LabelServiceName: service.Name,
			discoveryv1.LabelManagedBy:   "endpointslice-controller.k8s.io",
		},
		Endpoints: []discoveryv1.Endpoint{{Addresses: []string{podAddress}}},
	}
	if len(service.Spec.Selector) > 0 && p.admit(service.Namespace, slice) == nil {
		_ = p.etcd.Add(slice) // It may exist already.
	}
}

// endpointsOf returns the addresses that get the traffic of a Service in the namespace default.
func (p *fakeControlPlane) endpointsOf(service string) (addresses []string) {
	found, _ := p.etcd.List(slicesResource, discoveryv1.SchemeGroupVersion.WithKind("EndpointSlice"), "default")
	for _, slice := range found.(*discoveryv1.EndpointSliceList).Items {
		for _, endpoint := range slice.Endpoints {
			if slice.Labels[discoveryv1.LabelServiceName] == service {
				addresses = append(addresses, endpoint.Addresses...)
			}
		}
	}
	return addresses
}

// receiver is the probe of a HostService's connections.sh. Any Service other than api counts as routed to the relay.
func (p *fakeControlPlane) receiver(serviceIP, relay string) string {
	if p.proxyIsStuck {
		return "pod"
	}
	if serviceIP != apiServiceIP || slices.Contains(p.endpointsOf("api"), relay) {
		return "relay"
	}
	return printIf(len(p.endpointsOf("api")) > 0, "pod")
}
