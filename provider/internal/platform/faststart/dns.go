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

// quickProbePatch has CoreDNS's readiness probed every second, and still allows 30 seconds of failures.
const quickProbePatch = `{"op": "add", "path": "` + readinessProbePath + `/periodSeconds", "value": 1},
{"op": "add", "path": "` + readinessProbePath + `/failureThreshold", "value": 30}`

const readinessProbePath = "/spec/template/spec/containers/0/readinessProbe"

// patchDNS applies the operations of a JSON patch, separated by commas, to CoreDNS's Deployment.
func patchDNS(ctx context.Context, client kubernetes.Interface, operations string) error {
	deployments := client.AppsV1().Deployments(metav1.NamespaceSystem)
	_, err := deployments.Patch(ctx, "coredns", types.JSONPatchType, []byte("["+operations+"]"), metav1.PatchOptions{})
	return err
}

// scalePatch changes the number of replicas. The API server refuses it as invalid unless that number is from.
func scalePatch(from, to int) string {
	return fmt.Sprintf(`{"op": "test", "path": "/spec/replicas", "value": %d}, `+
		`{"op": "replace", "path": "/spec/replicas", "value": %d}`, from, to)
}

// holdDNS scales CoreDNS from kubeadm's two pods to none, and gives it the quick probe. minikube then edits CoreDNS's
// configuration and asks for one pod, so that is the only pod that ever starts.
func holdDNS(ctx context.Context, client kubernetes.Interface) {
	retryUntil(ctx, func() bool {
		err := patchDNS(ctx, client, scalePatch(2, 0)+","+quickProbePatch)
		return err == nil || apierrors.IsInvalid(err) // the patch is invalid if minikube has scaled CoreDNS first
	})
}

// releaseDNS scales CoreDNS to one pod if it still has none, since minikube only logs its own failure to do so. It
// returns a problem, or "".
func releaseDNS(ctx context.Context, client kubernetes.Interface) string {
	err := patchDNS(ctx, client, scalePatch(0, 1))
	if err == nil || apierrors.IsInvalid(err) || apierrors.IsNotFound(err) {
		return ""
	}
	return oplog.WithCause("CoreDNS can't be started", err)
}
