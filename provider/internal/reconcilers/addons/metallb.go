package addons

import (
	"context"
	"net/netip"
	"slices"

	"go4.org/netipx"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// lacksMetalLBObjects reports whether a part of MetalLB is known to be missing. api is nil when the API server has not
// answered, and then nothing is known.
func lacksMetalLBObjects(ctx context.Context, api *kube.Client) bool {
	if api == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, kube.ProbeTimeout)
	defer cancel()

	const namespace = linked.BalancerNamespace
	_, controllerErr := api.AppsV1().Deployments(namespace).Get(ctx, linked.BalancerController, metav1.GetOptions{})
	_, speakerErr := api.AppsV1().DaemonSets(namespace).Get(ctx, linked.BalancerSpeaker, metav1.GetOptions{})
	_, configErr := api.CoreV1().ConfigMaps(namespace).Get(ctx, linked.BalancerConfig, metav1.GetOptions{})
	return slices.ContainsFunc([]error{controllerErr, speakerErr, configErr}, apierrors.IsNotFound)
}

// runSpeakerOnTaintedNodes lets MetalLB's speaker tolerate every taint, if any node has one. Only a node with one of a
// Service's pods answers for its address, so each node needs a speaker.
func runSpeakerOnTaintedNodes(ctx context.Context, c *observe.Cluster) error {
	if !hasTaintedNode(c.Health) {
		return nil
	}
	patch := []byte(`{"spec":{"template":{"spec":{"tolerations":[{"operator":"Exists"}]}}}}`)
	daemonSets := c.API.AppsV1().DaemonSets(linked.BalancerNamespace)
	_, err := daemonSets.Patch(ctx, linked.BalancerSpeaker, types.MergePatchType, patch, metav1.PatchOptions{})
	return kube.UnlessNotFound(err)
}

func hasTaintedNode(health *kube.Health) bool {
	for _, node := range health.Nodes {
		if len(node.Spec.Taints) > 0 {
			return true
		}
	}
	return false
}

func deleteMetalLBPods(ctx context.Context, api *kube.Client) error {
	pods := api.CoreV1().Pods(linked.BalancerNamespace)
	listed, err := pods.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, pod := range listed.Items {
		if err := pods.Delete(ctx, pod.Name, metav1.DeleteOptions{}); kube.UnlessNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// addressOf returns the address that a load balancer has given a Service. It is not valid if there is none.
func addressOf(service *corev1.Service) netip.Addr {
	given := service.Status.LoadBalancer.Ingress
	if len(given) == 0 {
		return netip.Addr{}
	}
	address, _ := netip.ParseAddr(given[0].IP)
	return address
}

// clearServiceAddresses removes these addresses from the status of all Services, since nothing answers there any more.
func clearServiceAddresses(ctx context.Context, api *kube.Client, addresses netipx.IPRange) error {
	listed, err := api.CoreV1().Services(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}

	patch := []byte(`{"status":{"loadBalancer":{"ingress":null}}}`)
	for _, service := range listed.Items {
		if !addresses.Contains(addressOf(&service)) {
			continue
		}
		services := api.CoreV1().Services(service.Namespace)
		_, err := services.Patch(ctx, service.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
		if kube.UnlessNotFound(err) != nil {
			return err
		}
	}
	return nil
}
