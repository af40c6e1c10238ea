package forward

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/diversion"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// A headless Service has no address, and its pods' own addresses can't be reached from outside the nodes. So a forward
// to one adds a stand-in: an ordinary Service with the same selector.

func (f Forward) standInName() string { return "forward-" + f.Token }

// standInFor returns the stand-in for a headless Service. Its owner reference makes Kubernetes remove both together.
func (f Forward) standInFor(headless *corev1.Service, port corev1.ServicePort) *corev1.Service {
	owner := metav1.OwnerReference{APIVersion: "v1", Kind: "Service", Name: headless.Name, UID: headless.UID}
	return &corev1.Service{
		Name:            f.standInName(),
		Namespace:       f.Namespace,
		Labels:          f.labels(),
		OwnerReferences: []metav1.OwnerReference{owner},
		Spec: corev1.ServiceSpec{
			Selector:                 headless.Spec.Selector,
			PublishNotReadyAddresses: headless.Spec.PublishNotReadyAddresses,
			Ports: []corev1.ServicePort{
				{Port: port.Port, TargetPort: port.TargetPort, Protocol: port.Protocol},
			},
		},
	}
}

// hasService reports whether the cluster has the wanted stand-in. A failed request counts as no.
func hasService(ctx context.Context, api *kube.Client, wanted *corev1.Service) bool {
	found, err := api.CoreV1().Services(wanted.Namespace).Get(ctx, wanted.Name, metav1.GetOptions{})
	return err == nil && sameService(found, wanted)
}

// sameService compares the fields that standInFor sets, except for the labels.
func sameService(a, b *corev1.Service) bool {
	return a.Namespace == b.Namespace &&
		a.Name == b.Name &&
		slices.Equal(a.OwnerReferences, b.OwnerReferences) &&
		maps.Equal(a.Spec.Selector, b.Spec.Selector) &&
		slices.Equal(a.Spec.Ports, b.Spec.Ports) &&
		a.Spec.PublishNotReadyAddresses == b.Spec.PublishNotReadyAddresses
}

// syncStandIn creates the stand-in that the route needs, if any. It deletes all others of the resource and of its
// predecessors.
func (f Forward) syncStandIn(ctx context.Context, api *kube.Client, r route) error {
	existing, err := listServices(ctx, api, ownerLabel+"="+f.Owner)
	if err != nil {
		return err
	}

	missing := r.standIn != nil
	for _, service := range existing {
		if r.standIn != nil && sameService(&service, r.standIn) {
			missing = false
			continue
		}
		if err := deleteService(ctx, api, &service); err != nil {
			return err
		}
		if err := removeDiversions(ctx, api, service.Name); err != nil {
			return err
		}
	}

	if !missing {
		return nil
	}

	// A HostService may have taken the headless Service from its pods, and the stand-in must not lead to them then.
	if err := diversion.Copy(ctx, api, f.Namespace, f.Service, r.portName, r.standIn.Name); err != nil {
		return err
	}
	_, err = api.CoreV1().Services(f.Namespace).Create(ctx, r.standIn, metav1.CreateOptions{})
	return err
}

// removeStandIn deletes the stand-in that has the forward's token. It leaves that of a replacement of the resource.
func (f Forward) removeStandIn(ctx context.Context, api *kube.Client) error {
	existing, err := listServices(ctx, api, tokenLabel+"="+f.Token)
	if err != nil {
		return err
	}
	for _, service := range existing {
		if err := deleteService(ctx, api, &service); err != nil {
			return err
		}
	}
	return removeDiversions(ctx, api, f.standInName())
}

// removeDiversions removes what has routed a deleted stand-in to a HostService.
func removeDiversions(ctx context.Context, api *kube.Client, standIn string) error {
	_, err := diversion.RemoveWhere(ctx, api, func(d diversion.Diversion) bool { return d.Service == standIn })
	return err
}

// listServices returns the Services of all namespaces that match the label selector.
func listServices(ctx context.Context, api *kube.Client, selector string) ([]corev1.Service, error) {
	list, err := api.CoreV1().Services(metav1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func deleteService(ctx context.Context, api *kube.Client, service *corev1.Service) error {
	err := api.CoreV1().Services(service.Namespace).Delete(ctx, service.Name, metav1.DeleteOptions{})
	return kube.UnlessNotFound(err)
}
