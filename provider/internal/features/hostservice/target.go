package hostservice

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/diversion"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// refusedError says why the cluster, as it is now, can't have the resource. The rest of the program may yet change
// that, so it is no error in a diff.
type refusedError struct{ error }

func refusef(format string, args ...any) error { return refusedError{fmt.Errorf(format, args...)} }

// target is the Service's port that is to be routed to the host.
type target struct {
	service *corev1.Service
	port    corev1.ServicePort
	// missing is set when the port, and perhaps its Service, has yet to be made.
	missing bool
	// standIns are the Services through which Forwards reach that port of a headless Service.
	standIns []corev1.Service
	// entryPort is the port that a pod would listen on, since the clients of a headless Service dial it.
	entryPort int32
}

func (t target) isHeadless() bool { return t.service.Spec.ClusterIP == corev1.ClusterIPNone }

// otherPorts describes the Service's ports that none of the diversions routes anywhere.
func (t target) otherPorts(all []diversion.Diversion) []string {
	var others []string
	for _, port := range t.service.Spec.Ports {
		leadsIt := func(d diversion.Diversion) bool {
			return d.IsOf(t.service.Namespace, t.service.Name) && d.PortName == port.Name
		}
		if !slices.ContainsFunc(all, leadsIt) {
			others = append(others, describePort(port))
		}
	}
	return others
}

func describePort(port corev1.ServicePort) string {
	return strings.TrimSpace(fmt.Sprintf("%s %d/%s", port.Name, port.Port, port.Protocol))
}

// findTarget reads the Service, and changes nothing. existing are the cluster's diversions.
func (s HostService) findTarget(ctx context.Context, api *kube.Client, existing []diversion.Diversion) (target, error) {
	service, err := s.getService(ctx, api)
	if err != nil {
		return target{}, err
	}
	t, err := s.choosePort(service)
	if err != nil {
		return target{}, err
	}
	if err := s.checkUnshared(ctx, api, t, existing); err != nil {
		return target{}, err
	}

	t.entryPort = cmp.Or(t.port.TargetPort.IntVal, t.port.Port)
	if !t.isHeadless() {
		return t, nil
	}
	if t.port.TargetPort.StrVal != "" && len(service.Spec.Selector) > 0 {
		t.entryPort, err = s.resolveTargetPort(ctx, api, t, existing)
		if err != nil {
			return target{}, err
		}
	}
	t.standIns, err = findStandIns(ctx, api, t)
	return t, err
}

// resolveTargetPort returns the number that the Service's pods give to its named targetPort. If they have been scaled
// away, the resource keeps the number that it has.
func (s HostService) resolveTargetPort(
	ctx context.Context, api *kube.Client, t target, existing []diversion.Diversion,
) (int32, error) {
	selected := metav1.ListOptions{LabelSelector: labels.FormatLabels(t.service.Spec.Selector)}
	pods, err := api.CoreV1().Pods(s.Namespace).List(ctx, selected)
	if err != nil {
		return 0, err
	}

	name := t.port.TargetPort.StrVal
	for _, pod := range pods.Items {
		for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
			for _, port := range container.Ports {
				if port.Name == name {
					return port.ContainerPort, nil
				}
			}
		}
	}
	for _, d := range existing {
		isOwnDiversion := d.Token == s.Token && d.IsOf(s.Namespace, s.Service) && d.PortName == t.port.Name
		if isOwnDiversion && d.Endpoint.Port != 0 {
			return d.Endpoint.Port, nil
		}
	}
	return 0, refusef("port: no pod of the headless Service %s gives a number to its targetPort %q; "+
		"let this resource depend on those pods, or make the targetPort a number", s.serviceName(), name)
}

// getService returns the Service, or the one to make if there is none.
func (s HostService) getService(ctx context.Context, api *kube.Client) (*corev1.Service, error) {
	service, err := api.CoreV1().Services(s.Namespace).Get(ctx, s.Service, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		return service, err
	}

	_, err = api.CoreV1().Namespaces().Get(ctx, s.Namespace, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, refusef("namespace: the cluster has no namespace %q. "+
			"If this program makes it, take the name from its output, or use dependsOn", s.Namespace)
	}
	return diversion.NewService(s.Namespace, s.Service), err
}

func (s HostService) choosePort(service *corev1.Service) (target, error) {
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return target{}, refusef("service: %s is only another name for %s; give that Service, or remove this one",
			s.serviceName(), service.Spec.ExternalName)
	}

	number := int32(s.Port) //nolint:gosec // Check has refused what is no port
	var offered []string
	for _, port := range service.Spec.Ports {
		if port.Port == number && port.Protocol == corev1.ProtocolTCP {
			return target{service: service, port: port}, nil
		}
		offered = append(offered, describePort(port))
	}

	switch {
	case diversion.OwnsService(service):
		return target{service: service, port: diversion.OwnPort(s.Token, number), missing: true}, nil
	case len(offered) == 0: // A headless Service need not list any port.
		return target{service: service, port: corev1.ServicePort{Port: number}}, nil
	}
	return target{}, refusef("port: the Service %s has no TCP port %d; it has %s",
		s.serviceName(), s.Port, strings.Join(offered, ", "))
}

// checkUnshared refuses a port whose traffic would be split between the host and something other than pods.
func (s HostService) checkUnshared(
	ctx context.Context,
	api *kube.Client,
	t target,
	existing []diversion.Diversion,
) error {
	for _, d := range existing {
		if d.Token == s.Token || !d.IsOf(s.Namespace, s.Service) || d.Endpoint == (diversion.Endpoint{}) {
			continue
		}
		if d.PortName == t.port.Name {
			return refusef("another HostService, with the ID %s, routes the port %d of the Service %s to the host; "+
				"remove that one first", d.Token, s.Port, s.serviceName())
		}
		// The Service's name would resolve to both relays, and each listens on its own port alone.
		if t.isHeadless() {
			return refusef("the headless Service %s can have only one HostService, and has the one with the ID %s; "+
				"remove that one first", s.serviceName(), d.Token)
		}
	}

	slice, err := diversion.ForeignSlice(ctx, api, s.Namespace, s.Service)
	if err != nil {
		return err
	}
	if slice != "" {
		return refusef("the Service %s has endpoints that are not its pods, and they would get a part of the traffic; "+
			"remove the EndpointSlice %s, or the Endpoints that it mirrors", s.serviceName(), slice)
	}
	return nil
}

func findStandIns(ctx context.Context, api *kube.Client, t target) ([]corev1.Service, error) {
	listed, err := api.CoreV1().Services(t.service.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}

	isTarget := func(owner metav1.OwnerReference) bool {
		return owner.Kind == "Service" && owner.Name == t.service.Name
	}
	var standIns []corev1.Service
	for _, service := range listed.Items {
		hasPort := len(service.Spec.Ports) == 1 && service.Spec.Ports[0].Port == t.port.Port
		if hasPort && slices.ContainsFunc(service.OwnerReferences, isTarget) {
			standIns = append(standIns, service)
		}
	}
	return standIns, nil
}

// diversionsTo returns the diversions that route the target to an endpoint.
func (s HostService) diversionsTo(t target, endpoint diversion.Endpoint) []diversion.Diversion {
	d := diversion.Diversion{
		Token:     s.Token,
		Owner:     s.Owner,
		Namespace: s.Namespace,
		Service:   s.Service,
		PortName:  t.port.Name,
		Endpoint:  endpoint,
	}
	all := []diversion.Diversion{d}
	for _, standIn := range t.standIns {
		d.Service = standIn.Name
		d.PortName = standIn.Spec.Ports[0].Name
		all = append(all, d)
	}
	return all
}
