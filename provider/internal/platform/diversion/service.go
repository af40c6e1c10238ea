package diversion

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// Where a diversion has no Service, it gets one with no selector. Several diversions may share that Service. Each has a
// port that is named after its token, and the Service goes with its last port.

// madeLabel marks such a Service.
const madeLabel = "minikube.pulumi.com/host-services"

// NewService returns such a Service, as yet without a port.
func NewService(namespace, name string) *corev1.Service {
	return &corev1.Service{
		Namespace: namespace,
		Name:      name,
		Labels:    map[string]string{madeLabel: "true"},
	}
}

// OwnsService reports whether a Service exists only for diversions. One that has got a selector since it was made is
// somebody else's now.
func OwnsService(service *corev1.Service) bool {
	return service.Labels[madeLabel] != "" && len(service.Spec.Selector) == 0
}

// OwnPort returns the port that the diversion with that token has in such a Service.
func OwnPort(token string, number int32) corev1.ServicePort {
	return corev1.ServicePort{
		Name:       ownPortName(token),
		Port:       number,
		TargetPort: intstr.FromInt32(number),
		Protocol:   corev1.ProtocolTCP,
	}
}

func ownPortName(token string) string { return "host-" + token }

// withoutPort returns a Service's ports, apart from the one with that name.
func withoutPort(service *corev1.Service, name string) []corev1.ServicePort {
	hasName := func(port corev1.ServicePort) bool { return port.Name == name }
	return slices.DeleteFunc(slices.Clone(service.Spec.Ports), hasName)
}

// AddPort puts a port into a Service that the diversions own. It creates the Service if that is from NewService.
func AddPort(ctx context.Context, api *kube.Client, service *corev1.Service, port corev1.ServicePort) error {
	isNew := len(service.Spec.Ports) == 0
	service = service.DeepCopy()
	service.Spec.Ports = append(withoutPort(service, port.Name), port)
	if isNew {
		return createService(ctx, api, service)
	}
	_, err := api.CoreV1().Services(service.Namespace).Update(ctx, service, metav1.UpdateOptions{})
	return err
}

func createService(ctx context.Context, api *kube.Client, service *corev1.Service) error {
	created, err := api.CoreV1().Services(service.Namespace).Create(ctx, service, metav1.CreateOptions{})
	if err != nil {
		return err
	}

	// Pulumi's Kubernetes provider holds an Ingress back until its Service has an Endpoints object, even an empty one.
	owner := metav1.OwnerReference{APIVersion: "v1", Kind: "Service", Name: created.Name, UID: created.UID}
	endpoints := &corev1.Endpoints{ //nolint:staticcheck // that provider reads the deprecated kind
		Name:            created.Name,
		OwnerReferences: []metav1.OwnerReference{owner},
	}
	_, err = api.CoreV1().Endpoints(created.Namespace).Create(ctx, endpoints, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

// releaseService takes the diversion's port out of a Service that the diversions own.
func (d Diversion) releaseService(ctx context.Context, api *kube.Client) error {
	client := api.CoreV1().Services(d.Namespace)
	service, err := client.Get(ctx, d.Service, metav1.GetOptions{})
	if err != nil {
		return kube.UnlessNotFound(err)
	}
	remaining := withoutPort(service, ownPortName(d.Token))
	if !OwnsService(service) || len(remaining) == len(service.Spec.Ports) {
		return nil
	}

	if len(remaining) == 0 {
		return kube.UnlessNotFound(client.Delete(ctx, d.Service, metav1.DeleteOptions{}))
	}
	service.Spec.Ports = remaining
	_, err = client.Update(ctx, service, metav1.UpdateOptions{})
	return err
}
