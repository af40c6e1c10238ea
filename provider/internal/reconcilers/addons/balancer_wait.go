package addons

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"

	"go4.org/netipx"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// trialService is the name of a Service that is created only to see whether it gets an address.
const trialService = "pulumi-minikube-trial"

// errRangeFull says that MetalLB runs, and has no address left to give.
var errRangeFull = errors.New("every address is in use")

// awaitBalancer waits until a new Service gets an address.
func awaitBalancer(ctx context.Context, e *reconcile.Env) error {
	c := e.Op.Cluster
	if err := runSpeakerOnTaintedNodes(ctx, c); err != nil {
		return err
	}

	// A trial Service that a killed run has left would have its address already, and so prove nothing.
	if err := deleteTrialService(ctx, c.API); err != nil {
		return err
	}
	err := e.Op.Poll(ctx, func(ctx context.Context) string { return balancerProblem(ctx, e.Op.Cluster) })
	if err != nil {
		return err
	}
	if err := deleteTrialService(ctx, c.API); err != nil {
		return err
	}
	return warnIfUnroutable(ctx, c)
}

// warnIfUnroutable warns when this machine is not on the cluster's network, as with an engine in a virtual machine.
func warnIfUnroutable(ctx context.Context, c *observe.Cluster) error {
	if !c.Access.Forwarded {
		return nil
	}
	network, err := c.Machines.Network(ctx)
	if err != nil || network == nil {
		return err
	}
	if !slices.ContainsFunc(container.OwnAddresses(), network.Subnet.Contains) {
		c.Log.Warning(fmt.Sprintf("This machine is not on the cluster's network, so only pods and containers on %q "+
			"can reach a LoadBalancer Service's address. To reach a Service from here, declare a Forward",
			network.Name))
	}
	return nil
}

// balancerProblem says why the load balancer does not work yet, or returns "". A full range gets only a warning.
func balancerProblem(ctx context.Context, c *observe.Cluster) string {
	addresses := c.Record.Balancer.Range
	err := checkMetalLBPods(ctx, c)
	if err == nil {
		err = checkTrialService(ctx, c.API, addresses)
	}

	switch {
	case err == nil:
		return ""
	case errors.Is(err, errRangeFull):
		c.Log.Warning(fmt.Sprintf(
			"Every address of %s is in use, so a further LoadBalancer Service gets none; widen loadBalancerRange",
			addresses))
		return ""
	case errors.As(err, new(net.Error)):
		return kube.APIProblem(err)
	}
	return "the load balancer is not ready: " + err.Error()
}

// checkMetalLBPods returns nil once MetalLB's controller and speakers serve. It ignores pods on nodes that are down.
func checkMetalLBPods(ctx context.Context, c *observe.Cluster) error {
	pods, err := c.API.CoreV1().Pods(linked.BalancerNamespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}

	serving := map[string]bool{}
	for _, pod := range pods.Items {
		scheduled := pod.Spec.NodeName != ""
		if scheduled && c.Health.NodeProblem(pod.Spec.NodeName) != "" {
			continue
		}
		if !c.Health.Serving(&pod) {
			return errors.New(kube.PodProblem(&pod))
		}
		serving[pod.Labels["component"]] = true
	}
	if !serving[linked.BalancerController] || !serving[linked.BalancerSpeaker] {
		return errors.New("its pods do not exist yet")
	}
	return nil
}

// checkTrialService returns nil once the trial Service has one of the addresses. It creates that Service if it is
// missing and an address is free.
func checkTrialService(ctx context.Context, api *kube.Client, addresses netipx.IPRange) error {
	services, err := api.CoreV1().Services(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}

	var trial *corev1.Service
	var unused netipx.IPSetBuilder
	unused.AddRange(addresses)
	for _, service := range services.Items {
		if service.Namespace == linked.BalancerNamespace && service.Name == trialService {
			trial = &service
		} else if address := addressOf(&service); address.IsValid() {
			unused.Remove(address)
		}
	}

	if trial != nil && addresses.Contains(addressOf(trial)) {
		return nil
	}
	if free, _ := unused.IPSet(); len(free.Ranges()) == 0 {
		return errRangeFull
	}
	if trial == nil {
		if err := createTrialService(ctx, api); err != nil {
			return err
		}
	}
	return fmt.Errorf("a new Service has no address from %s yet", addresses)
}

func createTrialService(ctx context.Context, api *kube.Client) error {
	service := &corev1.Service{
		Name: trialService,
		Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 80}}},
	}
	_, err := api.CoreV1().Services(linked.BalancerNamespace).Create(ctx, service, metav1.CreateOptions{})
	return err
}

func deleteTrialService(ctx context.Context, api *kube.Client) error {
	err := api.CoreV1().Services(linked.BalancerNamespace).Delete(ctx, trialService, metav1.DeleteOptions{})
	return kube.UnlessNotFound(err)
}
