package diversion

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// podSliceManager is the label of the EndpointSlices that Kubernetes makes from a Service's selector.
const podSliceManager = "endpointslice-controller.k8s.io"

// serviceSlices are the EndpointSlices of one Service, sorted by who keeps them.
type serviceSlices struct {
	diversions     []Diversion
	ofPods, others []discoveryv1.EndpointSlice
}

func listSlices(ctx context.Context, api *kube.Client, namespace, service string) (serviceSlices, error) {
	ofService := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service}
	listed, err := api.DiscoveryV1().EndpointSlices(namespace).List(ctx, ofService)
	if err != nil {
		return serviceSlices{}, err
	}

	var found serviceSlices
	for _, slice := range listed.Items {
		switch slice.Labels[discoveryv1.LabelManagedBy] {
		case kube.DiversionManager:
			found.diversions = append(found.diversions, fromSlice(&slice))
		case podSliceManager:
			found.ofPods = append(found.ofPods, slice)
		default:
			found.others = append(found.others, slice)
		}
	}
	return found, nil
}

// ForeignSlice returns the name of an EndpointSlice that gives the Service endpoints other than its pods and its
// diversions, or "". A diversion can't take such a slice away, since nobody would put it back.
func ForeignSlice(ctx context.Context, api *kube.Client, namespace, service string) (string, error) {
	found, err := listSlices(ctx, api, namespace, service)
	if err != nil {
		return "", err
	}
	for _, slice := range found.others {
		if len(slice.Endpoints) > 0 {
			return slice.Name, nil
		}
	}
	return "", nil
}

// PodEndpoints reports whether Kubernetes has listed the Service's pods, and whether one of them is ready.
func PodEndpoints(ctx context.Context, api *kube.Client, namespace, service string) (listed, ready bool, err error) {
	found, err := listSlices(ctx, api, namespace, service)
	if err != nil {
		return false, false, err
	}
	isReady := func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) }
	hasReady := func(s discoveryv1.EndpointSlice) bool { return slices.ContainsFunc(s.Endpoints, isReady) }
	return len(found.ofPods) > 0, slices.ContainsFunc(found.ofPods, hasReady), nil
}

func (d Diversion) slice() *discoveryv1.EndpointSlice {
	labels := d.labels()
	labels[discoveryv1.LabelServiceName] = d.Service
	labels[discoveryv1.LabelManagedBy] = kube.DiversionManager
	return &discoveryv1.EndpointSlice{
		Name:        d.name(),
		Namespace:   d.Namespace,
		Labels:      labels,
		AddressType: discoveryv1.AddressTypeIPv4,
		Ports: []discoveryv1.EndpointPort{
			{Name: &d.PortName, Port: &d.Endpoint.Port, Protocol: new(corev1.ProtocolTCP)},
		},
		Endpoints: []discoveryv1.Endpoint{{
			Addresses:  []string{d.Endpoint.Address},
			NodeName:   &d.Endpoint.Node,
			Conditions: discoveryv1.EndpointConditions{Ready: new(true), Serving: new(true)},
		}},
	}
}

func fromSlice(slice *discoveryv1.EndpointSlice) Diversion {
	d := Diversion{
		Token:     slice.Labels[TokenLabel],
		Owner:     slice.Labels[OwnerLabel],
		Namespace: slice.Namespace,
		Service:   slice.Labels[discoveryv1.LabelServiceName],
	}
	if len(slice.Ports) != 1 {
		return d
	}
	d.PortName = ptr.Deref(slice.Ports[0].Name, "")
	if len(slice.Endpoints) == 1 {
		d.Endpoint = Endpoint{
			Address: slice.Endpoints[0].Addresses[0],
			Port:    ptr.Deref(slice.Ports[0].Port, 0),
			Node:    ptr.Deref(slice.Endpoints[0].NodeName, ""),
		}
	}
	return d
}

func (d Diversion) writeSlice(ctx context.Context, api *kube.Client) error {
	client := api.DiscoveryV1().EndpointSlices(d.Namespace)
	_, err := client.Create(ctx, d.slice(), metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		_, err = client.Update(ctx, d.slice(), metav1.UpdateOptions{})
	}
	return err
}

func (d Diversion) emptySlice(ctx context.Context, api *kube.Client) error {
	client := api.DiscoveryV1().EndpointSlices(d.Namespace)
	_, err := client.Patch(ctx, d.name(), types.MergePatchType, []byte(`{"endpoints":[]}`), metav1.PatchOptions{})
	return kube.UnlessNotFound(err)
}

func deleteSlice(ctx context.Context, api *kube.Client, namespace, name string) error {
	return kube.UnlessNotFound(api.DiscoveryV1().EndpointSlices(namespace).Delete(ctx, name, metav1.DeleteOptions{}))
}

// requestPodSlices makes Kubernetes list a Service's pods now. After the refusals of a block, its controller would
// wait for minutes, or for the Service to change. So the Service gets an annotation, and loses it again.
func requestPodSlices(ctx context.Context, api *kube.Client, namespace, service string) error {
	for _, value := range []string{`"ended"`, "null"} {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, TokenLabel, value)
		_, err := api.CoreV1().
			Services(namespace).
			Patch(ctx, service, types.MergePatchType, patch, metav1.PatchOptions{})
		if err != nil {
			return kube.UnlessNotFound(err)
		}
	}
	return nil
}
