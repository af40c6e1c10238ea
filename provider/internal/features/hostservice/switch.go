package hostservice

import (
	"context"
	_ "embed"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/diversion"
)

// kube-proxy follows a change of endpoints a moment later. The waits here let a request that comes right after
// `pulumi up` go to the new place.

const (
	switchInterval = 50 * time.Millisecond
	switchTimeout  = 10 * time.Second
)

//go:embed connections.sh
var connectionsScript string

// serviceAddress is where kube-proxy serves a port of a Service.
type serviceAddress struct {
	ip   string
	port int32
}

// addressOf returns the address of a Service's named port. It returns false if it has none, as when headless.
func addressOf(service *corev1.Service, portName string) (serviceAddress, bool) {
	if service.Spec.ClusterIP == corev1.ClusterIPNone {
		return serviceAddress{}, false
	}
	for _, port := range service.Spec.Ports {
		if port.Name == portName {
			return serviceAddress{ip: service.Spec.ClusterIP, port: port.Port}, true
		}
	}
	return serviceAddress{}, false
}

// run runs an action of connections.sh on a node.
func (a serviceAddress) run(
	ctx context.Context, c *observe.Cluster, node, action string, d diversion.Diversion,
) (string, error) {
	return c.Machines.Shell(ctx, node, connectionsScript, action, a.ip, fmt.Sprint(a.port), d.Endpoint.Address)
}

// awaitReceiver reports whether a node comes to send new connections to the receiver, which is "relay" or "pod".
func (a serviceAddress) awaitReceiver(
	ctx context.Context, c *observe.Cluster, node, receiver string, d diversion.Diversion,
) bool {
	switched := func(ctx context.Context) (bool, error) {
		found, err := a.run(ctx, c, node, "probe", d)
		return err == nil && found == receiver, nil
	}
	return wait.PollUntilContextTimeout(ctx, switchInterval, switchTimeout, true, switched) == nil
}

// switchToHost waits until the nodes follow a new diversion. It then ends the connections that pods still have, since
// a client with a pool of connections would otherwise go on talking to a pod.
func switchToHost(ctx context.Context, c *observe.Cluster, d diversion.Diversion) error {
	service, err := c.API.CoreV1().Services(d.Namespace).Get(ctx, d.Service, metav1.GetOptions{})
	if err != nil {
		return err
	}
	address, served := addressOf(service, d.PortName)
	if !served {
		return nil
	}

	for _, node := range c.RunningMachines() {
		if !address.awaitReceiver(ctx, c, node, "relay", d) {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			c.Log.Warning(fmt.Sprintf("The node %s does not lead the Service %s to the host yet; check its kube-proxy",
				node, d.Service))
			continue
		}
		if _, err := address.run(ctx, c, node, "cut", d); err != nil {
			return err
		}
	}
	return nil
}

// awaitPods waits until the pods get the traffic of a removed diversion, if one of them is ready. It gives up quietly,
// since the pods' health is not this resource's concern.
func awaitPods(ctx context.Context, c *observe.Cluster, d diversion.Diversion) {
	service, err := c.API.CoreV1().Services(d.Namespace).Get(ctx, d.Service, metav1.GetOptions{})
	if err != nil || len(service.Spec.Selector) == 0 {
		return
	}

	hasReadyPod := false
	listed := func(ctx context.Context) (isListed bool, err error) {
		isListed, hasReadyPod, err = diversion.PodEndpoints(ctx, c.API, d.Namespace, d.Service)
		return isListed, err
	}
	if err := wait.PollUntilContextTimeout(ctx, switchInterval, switchTimeout, true, listed); err != nil {
		return
	}

	address, served := addressOf(service, d.PortName)
	if !served || !hasReadyPod {
		return
	}
	for _, node := range c.RunningMachines() {
		if !address.awaitReceiver(ctx, c, node, "pod", d) {
			return
		}
	}
}
