package addons

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"go4.org/netipx"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// trialService is made only to see it get an address.
const trialService = "pulumi-minikube-trial"

// lacksBalancer reports whether a part of MetalLB is known to be missing.
func lacksBalancer(ctx context.Context, c *kube.Client) bool {
	ctx, cancel := context.WithTimeout(ctx, kube.ProbeTimeout)
	defer cancel()
	_, controller := c.AppsV1().Deployments(linked.BalancerNamespace).Get(ctx, linked.BalancerController, metav1.GetOptions{})
	_, speaker := c.AppsV1().DaemonSets(linked.BalancerNamespace).Get(ctx, linked.BalancerSpeaker, metav1.GetOptions{})
	_, config := c.CoreV1().ConfigMaps(linked.BalancerNamespace).Get(ctx, linked.BalancerConfig, metav1.GetOptions{})
	return slices.ContainsFunc([]error{controller, speaker, config}, apierrors.IsNotFound)
}

// announceFromTaintedNodes lets MetalLB's speaker run on every node, if any is tainted. Only a node with
// one of a Service's pods answers for its address.
func announceFromTaintedNodes(ctx context.Context, c *kube.Client, h *kube.Health) error {
	for _, node := range h.Nodes {
		if len(node.Spec.Taints) > 0 {
			_, err := c.AppsV1().DaemonSets(linked.BalancerNamespace).Patch(ctx, linked.BalancerSpeaker, types.MergePatchType,
				[]byte(`{"spec":{"template":{"spec":{"tolerations":[{"operator":"Exists"}]}}}}`), metav1.PatchOptions{})
			return kube.UnlessNotFound(err)
		}
	}
	return nil
}

func addressOf(service *corev1.Service) (address netip.Addr) {
	if given := service.Status.LoadBalancer.Ingress; len(given) > 0 {
		address, _ = netip.ParseAddr(given[0].IP)
	}
	return address
}

// errRangeFull says that MetalLB runs, and has no address left to give.
var errRangeFull = errors.New("every address is in use")

// tryBalancer returns nil once MetalLB's pods run and it has given a new Service one of the addresses.
// It is repeated until then, and followed by endTrial.
func tryBalancer(ctx context.Context, c *kube.Client, h *kube.Health, addresses netipx.IPRange) error {
	pods, err := c.CoreV1().Pods(linked.BalancerNamespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	serving := map[string]bool{}
	for i := range pods.Items {
		pod := &pods.Items[i]
		if h.NodeTrouble(pod.Spec.NodeName) != "" && pod.Spec.NodeName != "" {
			continue
		}
		if !h.Serving(pod) {
			return errors.New(kube.PodTrouble(pod))
		}
		serving[pod.Labels["component"]] = true
	}
	if !serving[linked.BalancerController] || !serving[linked.BalancerSpeaker] {
		return errors.New("its pods do not exist yet")
	}
	return tryService(ctx, c, addresses)
}

func tryService(ctx context.Context, c *kube.Client, addresses netipx.IPRange) error {
	services, err := c.CoreV1().Services("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	var free netipx.IPSetBuilder
	free.AddRange(addresses)
	var trial *corev1.Service
	for i := range services.Items {
		if service := &services.Items[i]; service.Namespace == linked.BalancerNamespace && service.Name == trialService {
			trial = service
		} else if address := addressOf(service); address.IsValid() {
			free.Remove(address)
		}
	}
	switch left, _ := free.IPSet(); {
	case trial != nil && addresses.Contains(addressOf(trial)):
		return nil
	case len(left.Ranges()) == 0:
		return errRangeFull
	case trial == nil:
		_, err = c.CoreV1().Services(linked.BalancerNamespace).Create(ctx, &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: trialService},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 80}}},
		}, metav1.CreateOptions{})
	}
	return cmp.Or(err, fmt.Errorf("a new Service has none of %s yet", addresses))
}

// endTrial removes what tryBalancer made.
func endTrial(ctx context.Context, c *kube.Client) error {
	return kube.UnlessNotFound(c.CoreV1().Services(linked.BalancerNamespace).Delete(ctx, trialService, metav1.DeleteOptions{}))
}

// takeAddressesBack has Services no longer show addresses that nothing answers for.
func takeAddressesBack(ctx context.Context, c *kube.Client, addresses netipx.IPRange) error {
	services, err := c.CoreV1().Services("").List(ctx, metav1.ListOptions{})
	for i := 0; err == nil && i < len(services.Items); i++ {
		if service := &services.Items[i]; addresses.Contains(addressOf(service)) {
			_, err = c.CoreV1().Services(service.Namespace).Patch(ctx, service.Name, types.MergePatchType,
				[]byte(`{"status":{"loadBalancer":{"ingress":null}}}`), metav1.PatchOptions{}, "status")
			err = kube.UnlessNotFound(err)
		}
	}
	return err
}
