// Package diversion routes one port of a Service to an address outside Kubernetes, and not to the Service's pods. It
// changes no field of a Service that someone else has made.
//
// A diversion is two objects. An EndpointSlice holds the address. A block keeps Kubernetes from making the
// EndpointSlices of the pods, so that the traffic is never split, whenever those pods come. kube-proxy, CoreDNS and
// ingress controllers all read EndpointSlices, so they all follow.
package diversion

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// These labels are on both objects of a diversion, and on the containers of its HostService.
const (
	TokenLabel = "minikube.pulumi.com/host-service"
	OwnerLabel = "minikube.pulumi.com/host-service-owner"
)

// Diversion describes the two objects.
type Diversion struct {
	// Token is the ID of the HostService, and Owner is a digest of its URN.
	Token, Owner       string
	Namespace, Service string
	// PortName is the name of the Service's port. It is "" for a port that has none.
	PortName string
	// Endpoint is the zero value in a diversion that was found half made or half removed.
	Endpoint Endpoint
}

// Endpoint is where a diversion leads.
type Endpoint struct {
	Address string
	Port    int32
	// Node is the node that the endpoint counts as being on, for a Service whose traffic policy is Local.
	Node string
}

// name returns the name of both objects.
func (d Diversion) name() string {
	return "hostservice-" + d.Token + "-" + home.Digest(d.Namespace + "/" + d.Service)[:8]
}

func (d Diversion) labels() map[string]string {
	return map[string]string{TokenLabel: d.Token, OwnerLabel: d.Owner}
}

// IsOf reports whether the diversion is one of that Service.
func (d Diversion) IsOf(namespace, service string) bool {
	return d.Namespace == namespace && d.Service == service
}

// List returns the cluster's diversions, including those that lack one of their objects.
func List(ctx context.Context, api *kube.Client) ([]Diversion, error) {
	ours := metav1.ListOptions{LabelSelector: TokenLabel}
	endpointSlices, err := api.DiscoveryV1().EndpointSlices(metav1.NamespaceAll).List(ctx, ours)
	if err != nil {
		return nil, err
	}
	blocks, err := api.AdmissionregistrationV1().ValidatingWebhookConfigurations().List(ctx, ours)
	if err != nil {
		return nil, err
	}

	var all []Diversion
	for _, slice := range endpointSlices.Items {
		all = append(all, fromSlice(&slice))
	}
	for _, block := range blocks.Items {
		isListed := func(d Diversion) bool { return d.name() == block.Name }
		if !slices.ContainsFunc(all, isListed) {
			all = append(all, fromBlock(&block))
		}
	}
	return all, nil
}

// InForce reports whether the cluster has both objects as described, and no endpoint of the Service's pods.
func (d Diversion) InForce(ctx context.Context, api *kube.Client) (bool, error) {
	blocked, err := d.hasBlock(ctx, api)
	if err != nil || !blocked {
		return false, err
	}
	found, err := listSlices(ctx, api, d.Namespace, d.Service)
	if err != nil {
		return false, err
	}
	return len(found.ofPods) == 0 && slices.Contains(found.diversions, d), nil
}

// Apply creates or repairs the diversion. The pods lose the traffic before the endpoint gets any.
func (d Diversion) Apply(ctx context.Context, api *kube.Client) error {
	if err := d.addBlock(ctx, api); err != nil {
		return fmt.Errorf("keeping the pods out of the Service %s/%s: %w", d.Namespace, d.Service, err)
	}
	found, err := listSlices(ctx, api, d.Namespace, d.Service)
	if err != nil {
		return err
	}
	for _, slice := range found.ofPods {
		if err := deleteSlice(ctx, api, d.Namespace, slice.Name); err != nil {
			return err
		}
	}
	return d.writeSlice(ctx, api)
}

// Remove gives the Service's pods their traffic back, unless the Service has another diversion. It may be repeated.
func (d Diversion) Remove(ctx context.Context, api *kube.Client) error {
	// The slice is emptied first and deleted last, so that List still finds the diversion after an interruption.
	if err := d.emptySlice(ctx, api); err != nil {
		return err
	}
	if err := d.removeBlock(ctx, api); err != nil {
		return err
	}
	if err := requestPodSlices(ctx, api, d.Namespace, d.Service); err != nil {
		return err
	}
	if err := d.releaseService(ctx, api); err != nil {
		return err
	}
	return deleteSlice(ctx, api, d.Namespace, d.name())
}

// RemoveWhere removes the diversions for which unwanted is true, and returns them.
func RemoveWhere(ctx context.Context, api *kube.Client, unwanted func(Diversion) bool) ([]Diversion, error) {
	all, err := List(ctx, api)
	if err != nil {
		return nil, err
	}

	var removed []Diversion
	for _, d := range all {
		if !unwanted(d) {
			continue
		}
		if err := d.Remove(ctx, api); err != nil {
			return nil, fmt.Errorf("giving the Service %s/%s back to its pods: %w", d.Namespace, d.Service, err)
		}
		removed = append(removed, d)
	}
	return removed, nil
}

// RemoveAll removes every diversion. A restored cluster needs that, since the saved addresses mean nothing there.
func RemoveAll(ctx context.Context, api *kube.Client) error {
	_, err := RemoveWhere(ctx, api, func(Diversion) bool { return true })
	return err
}

// Copy makes the unnamed port of the Service "to" lead where the port portName of the Service "from" does: to the
// endpoint of its diversion if it has one, and otherwise to the pods.
func Copy(ctx context.Context, api *kube.Client, namespace, from, portName, to string) error {
	_, err := RemoveWhere(ctx, api, func(d Diversion) bool { return d.IsOf(namespace, to) })
	if err != nil {
		return err
	}
	found, err := listSlices(ctx, api, namespace, from)
	if err != nil {
		return err
	}

	for _, d := range found.diversions {
		if d.PortName == portName && d.Endpoint != (Endpoint{}) {
			d.Service = to
			d.PortName = ""
			return d.Apply(ctx, api)
		}
	}
	return nil
}
