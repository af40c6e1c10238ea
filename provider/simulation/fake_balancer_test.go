package simulation

import (
	"go4.org/netipx"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	k8stesting "k8s.io/client-go/testing"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// fakeBalancer is MetalLB, which takes a new range only when its controller starts.
type fakeBalancer struct {
	// node is where its pods run. It is "" unless MetalLB is installed.
	node string
	// configured is the range in its ConfigMap, and loaded the one that its controller started with.
	configured, loaded netipx.IPRange
}

// apply enables or disables the addon, with the range in the profile.
func (b *fakeBalancer) apply(p *home.Profile, enabled bool) {
	switch {
	case !enabled:
		*b = fakeBalancer{}
	case b.node == "":
		*b = fakeBalancer{p.Name, p.BalancerRange(), p.BalancerRange()}
	default:
		b.configured = p.BalancerRange()
	}
}

// serve answers a request in MetalLB's namespace. If handled is false, the request goes on to the stored objects.
func (b *fakeBalancer) serve(action k8stesting.Action) (handled bool, answer runtime.Object, err error) {
	switch resource := action.GetResource(); {
	case b.node == "":
		return false, nil, nil
	case action.Matches("create", "services") && b.loaded.IsValid():
		service := action.(k8stesting.CreateAction).GetObject().(*corev1.Service)
		service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: b.loaded.From().String()}}
		return false, nil, nil
	case resource.Resource == "services":
		return false, nil, nil
	case action.Matches("list", "pods"):
		pods := &corev1.PodList{}
		for _, part := range []string{linked.BalancerController, linked.BalancerSpeaker} {
			pod := systemPod(part, b.node)
			pod.Labels["component"] = part
			pods.Items = append(pods.Items, *pod)
		}
		return true, pods, nil
	case action.Matches("delete", "pods") && action.(k8stesting.DeleteAction).GetName() == linked.BalancerController:
		b.loaded = b.configured
	}
	return true, nil, nil
}
