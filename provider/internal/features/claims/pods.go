package claims

import (
	"context"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// podsUsing returns the pods that can write to any of the claims: those that have a node, have not ended, and mount
// the claim or one whose folder contains it.
func podsUsing(ctx context.Context, api *kube.Client, claims []Claim) ([]corev1.Pod, error) {
	listed, err := api.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}

	var pods []corev1.Pod
	for _, pod := range listed.Items {
		if kube.HasEnded(&pod) || pod.Spec.NodeName == "" {
			continue
		}
		if slices.ContainsFunc(claims, func(claim Claim) bool { return claim.usedBy(pod, claim.outerClaims) }) {
			pods = append(pods, pod)
		}
	}
	return pods, nil
}

// usedBy reports whether a pod mounts the claim, one of the other named claims, or a hostPath in the claim's folder.
func (c Claim) usedBy(pod corev1.Pod, otherClaims []string) bool {
	names := append([]string{c.Name}, otherClaims...)
	return slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
		switch {
		case volume.PersistentVolumeClaim != nil:
			return slices.Contains(names, pod.Namespace+"/"+volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			// Kubernetes names the claim of an ephemeral volume after its pod and the volume.
			return slices.Contains(names, pod.Namespace+"/"+pod.Name+"-"+volume.Name)
		case volume.HostPath != nil:
			return options.Within(path.Clean(volume.HostPath.Path), c.declaredFolder)
		}
		return false
	})
}

// mayBeOn reports whether a node's folder can be the one with the claim's data. If the claim's pods all run on other
// nodes, that folder is only what an earlier pod has left.
func (c Claim) mayBeOn(node string, pods []corev1.Pod) bool {
	usedElsewhere := false
	for _, pod := range pods {
		if !c.usedBy(pod, nil) {
			continue
		}
		if pod.Spec.NodeName == node {
			return true
		}
		usedElsewhere = true
	}
	return !usedElsewhere
}
