package scaling

import (
	"context"
	_ "embed"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

//go:embed folders_with_data.sh
var foldersWithDataScript string

// claimsOn returns the claims, as NAMESPACE/NAME, whose data would be lost with a node. It returns none for a node
// that can't be asked.
func claimsOn(ctx context.Context, c *observe.Cluster, machine string) ([]string, error) {
	if c.API == nil || c.Machines.State(machine) != job.Running {
		return nil, nil
	}
	held, byFolder, err := volumeClaims(ctx, c.API, c.Health.Nodes[machine])
	if err != nil {
		return nil, err
	}

	// A hostPath volume is a plain folder on whichever node ran the pod. Its data outlives the node only if the node
	// shares that folder with the host or with the first node.
	maps.DeleteFunc(byFolder, func(folder, _ string) bool { return c.SharedWithHost(folder) })
	if len(byFolder) == 0 {
		return held, nil
	}
	args := slices.AppendSeq([]string{machines.SharedClaims}, maps.Keys(byFolder))
	withData, err := c.Machines.Shell(ctx, machine, foldersWithDataScript, args...)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(withData) {
		held = append(held, byFolder[strings.TrimSuffix(line, "\n")])
	}
	return held, nil
}

// volumeClaims lists the claims whose data may be on a node. pinned are those whose volume has an affinity for the
// node. byFolder has those whose volume is a hostPath with no affinity, as minikube's own volumes are.
func volumeClaims(
	ctx context.Context, api *kube.Client, node *corev1.Node,
) (pinned []string, byFolder map[string]string, err error) {
	volumes, err := api.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, nil, err
	}

	byFolder = map[string]string{}
	for _, volume := range volumes.Items {
		bound := volume.Status.Phase == corev1.VolumeBound
		retained := volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain
		dataMatters := bound || retained
		if volume.Spec.ClaimRef == nil || !dataMatters {
			continue
		}

		claim := volume.Spec.ClaimRef.Namespace + "/" + volume.Spec.ClaimRef.Name
		affinity := volume.Spec.NodeAffinity
		switch {
		case affinity != nil && affinity.Required != nil:
			if matches, _ := scheduling.MatchNodeSelectorTerms(node, affinity.Required); matches {
				pinned = append(pinned, claim)
			}
		case volume.Spec.HostPath != nil:
			byFolder[volume.Spec.HostPath.Path] = claim
		}
	}
	return pinned, byFolder, nil
}
