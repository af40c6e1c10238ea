package hostservice

import (
	"context"
	_ "embed"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/diversion"
)

// kube-proxy follows a change of endpoints a moment later. The waits here let a request that comes right after
// `pulumi up` go to the new place.

const (
	switchInterval = 50 * time.Millisecond
	switchTimeout  = 10 * time.Second
	// followTimeout is longer, since `pulumi up` fails after it, and a node may just have started.
	followTimeout = 30 * time.Second
)

//go:embed connections.sh
var connectionsScript string

// serviceAddress is where kube-proxy serves a port of a Service.
type serviceAddress struct {
	ip   string
	port int32
	// entrances are the other ways into that port, in the form that connections.sh takes.
	entrances []string
}

// addressOf returns the address of a Service's named port. It returns false if it has none, as when headless.
func addressOf(service *corev1.Service, portName string) (serviceAddress, bool) {
	if service.Spec.ClusterIP == corev1.ClusterIPNone {
		return serviceAddress{}, false
	}
	for _, port := range service.Spec.Ports {
		if port.Name == portName {
			entrances := entrancesOf(service, port)
			return serviceAddress{ip: service.Spec.ClusterIP, port: port.Port, entrances: entrances}, true
		}
	}
	return serviceAddress{}, false
}

// entrancesOf returns a port's NodePort, and the port at each external address and each address of a load balancer.
func entrancesOf(service *corev1.Service, port corev1.ServicePort) []string {
	var entrances []string
	if port.NodePort != 0 {
		entrances = append(entrances, fmt.Sprintf(":%d", port.NodePort))
	}
	for _, ip := range service.Spec.ExternalIPs {
		entrances = append(entrances, fmt.Sprintf("%s:%d", ip, port.Port))
	}
	for _, balancer := range service.Status.LoadBalancer.Ingress {
		if balancer.IP != "" {
			entrances = append(entrances, fmt.Sprintf("%s:%d", balancer.IP, port.Port))
		}
	}
	return entrances
}

// run runs an action of connections.sh on a node.
func (a serviceAddress) run(
	ctx context.Context, c *observe.Cluster, node, action string, d diversion.Diversion,
) (string, error) {
	args := append([]string{action, a.ip, fmt.Sprint(a.port), d.Endpoint.Address}, a.entrances...)
	return c.Machines.Shell(ctx, node, connectionsScript, args...)
}

// awaitReceiver reports whether a node comes to send new connections to the receiver, which is "relay" or "pod".
func (a serviceAddress) awaitReceiver(
	ctx context.Context, c *observe.Cluster, node, receiver string, d diversion.Diversion, timeout time.Duration,
) bool {
	switched := func(ctx context.Context) (bool, error) {
		found, err := a.run(ctx, c, node, "probe", d)
		return err == nil && found == receiver, nil
	}
	return wait.PollUntilContextTimeout(ctx, switchInterval, timeout, true, switched) == nil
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

	isLocal := ptr.Deref(service.Spec.InternalTrafficPolicy, "") == corev1.ServiceInternalTrafficPolicyLocal
	for _, node := range c.RunningMachines() {
		// Under the policy Local, only the endpoint's own node sends it anything.
		reachesRelay := !isLocal || node == d.Endpoint.Node
		if reachesRelay && !address.awaitReceiver(ctx, c, node, "relay", d, followTimeout) {
			return explainUnfollowed(ctx, c, node, d)
		}
		if _, err := address.run(ctx, c, node, "cut", d); err != nil {
			return err
		}
	}
	return nil
}

// explainUnfollowed returns the error for a node that was not seen to follow a diversion. Without kube-proxy it only
// warns, since what serves the Services then need not use the table that connections.sh reads.
func explainUnfollowed(ctx context.Context, c *observe.Cluster, node string, d diversion.Diversion) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	_, err := c.API.AppsV1().DaemonSets(metav1.NamespaceSystem).Get(ctx, "kube-proxy", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		c.Log.Warning(fmt.Sprintf("The cluster has no kube-proxy, so open connections to the Service %s may stay "+
			"with its pods; restart its clients", d.Service))
		return nil
	}
	return fmt.Errorf("the node %s does not route the Service %s/%s to the host after %s; check its kube-proxy",
		node, d.Namespace, d.Service, followTimeout)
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
		if !address.awaitReceiver(ctx, c, node, "pod", d, switchTimeout) {
			return
		}
	}
}
