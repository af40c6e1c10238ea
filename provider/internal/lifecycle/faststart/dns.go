package faststart

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// quickProbe asks every second, and still allows 30 seconds of failures.
const quickProbe = `{"op": "add", "path": "/spec/template/spec/containers/0/readinessProbe/periodSeconds", "value": 1},
{"op": "add", "path": "/spec/template/spec/containers/0/readinessProbe/failureThreshold", "value": 30}`

func patchDNS(ctx context.Context, client kubernetes.Interface, operations string) error {
	deployments := client.AppsV1().Deployments(metav1.NamespaceSystem)
	_, err := deployments.Patch(ctx, "coredns", types.JSONPatchType, []byte("["+operations+"]"), metav1.PatchOptions{})
	return err
}

// scaleFrom is a patch that the API server refuses as invalid unless there are that many replicas.
func scaleFrom(from, to int) string {
	return fmt.Sprintf(`{"op": "test", "path": "/spec/replicas", "value": %d}, {"op": "replace", "path": "/spec/replicas", "value": %d}`, from, to)
}

// holdDNS takes CoreDNS from kubeadm's two pods to none, and gives it the quick probe. minikube
// edits its configuration and then asks for one pod, which is so the only one ever started.
func holdDNS(ctx context.Context, client kubernetes.Interface) {
	until(ctx, func() bool {
		err := patchDNS(ctx, client, scaleFrom(2, 0)+","+quickProbe)
		return err == nil || apierrors.IsInvalid(err) // minikube got there first
	})
}

// releaseDNS asks for that pod in case minikube, which only logs a failure, did not.
func releaseDNS(ctx context.Context, client kubernetes.Interface) (trouble string) {
	if err := patchDNS(ctx, client, scaleFrom(0, 1)); err != nil && !apierrors.IsInvalid(err) && !apierrors.IsNotFound(err) {
		return oplog.WithCause("CoreDNS can't be started", err)
	}
	return ""
}
