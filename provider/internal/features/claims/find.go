package claims

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// Find returns the named claims with their folders. It fails if one of them is missing or unbound, if its data is not
// one folder that can be swapped for another, or if a pod that uses it can't be paused.
func Find(ctx context.Context, c *observe.Cluster, names []string) ([]Claim, error) {
	found, pods, err := locate(ctx, c, names)
	if err != nil {
		return nil, err
	}
	for _, pod := range pods {
		if pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
			return nil, fmt.Errorf("claims: the pod %s/%s uses one of them, and would not start again after a pause; "+
				"let it finish, as with dependsOn, or delete it", pod.Namespace, pod.Name)
		}
	}
	if err := checkFolders(found); err != nil {
		return found, err
	}
	return found, checkMountPoints(found)
}

// Preview returns those of the named claims that can be found now. The same run may yet change the cluster, so unlike
// Find it fails only on a claim that is a mount point.
func Preview(ctx context.Context, c *observe.Cluster, names []string) ([]Claim, error) {
	found, _, err := locate(ctx, c, names)
	if err != nil {
		return nil, nil //nolint:nilerr // The run may yet make or bind the claims.
	}
	found = slices.DeleteFunc(found, func(claim Claim) bool { return claim.machine == "" })
	return found, checkMountPoints(found)
}

// CheckExist fails when the cluster lacks any of the named claims. The error lists those that the cluster has.
func CheckExist(ctx context.Context, api *kube.Client, names []string) error {
	listed, err := api.CoreV1().PersistentVolumeClaims(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	var present []string
	for _, claim := range listed.Items {
		present = append(present, claim.Namespace+"/"+claim.Name)
	}

	missing := set.Without(names, present...)
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("claims: the cluster has no claim %s; "+
		"correct the name, or depend on what makes it. It has %.500s",
		strings.Join(missing, ", "), cmp.Or(strings.Join(present, ", "), "none"))
}

// locate returns the named claims with their folders, and the pods that use them.
func locate(ctx context.Context, c *observe.Cluster, names []string) ([]Claim, []corev1.Pod, error) {
	var found []Claim
	var failures []error
	for _, name := range names {
		folder, err := declaredFolderOf(ctx, c.API, name)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		found = append(found, Claim{Name: name, declaredFolder: folder})
	}
	if len(failures) > 0 {
		return nil, nil, errors.Join(failures...)
	}

	if err := findNestedClaims(ctx, c.API, found); err != nil {
		return nil, nil, err
	}
	pods, err := podsUsing(ctx, c.API, found)
	if err != nil {
		return nil, nil, err
	}
	if err := findOnNodes(ctx, c, found, pods); err != nil {
		return nil, nil, err
	}
	return found, pods, nil
}

// declaredFolderOf returns the folder that a claim's volume names.
func declaredFolderOf(ctx context.Context, api *kube.Client, name string) (string, error) {
	namespace, shortName, _ := strings.Cut(name, "/")
	claim, err := api.CoreV1().PersistentVolumeClaims(namespace).Get(ctx, shortName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		if explained := CheckExist(ctx, api, []string{name}); explained != nil {
			return "", explained
		}
	}
	if err != nil {
		return "", err
	}
	if claim.Status.Phase != corev1.ClaimBound {
		return "", fmt.Errorf("claims: %s is not bound to a volume; depend on the workload that uses it", name)
	}

	volume, err := api.CoreV1().PersistentVolumes().Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{})
	if err != nil {
		return "", fmt.Errorf("claims: the volume of %s: %w", name, err)
	}
	folder := FolderOf(volume)
	if folder == "" {
		return "", fmt.Errorf("claims: %s is not a folder on a node; "+
			"give it the default storage class, or a hostPath or local volume", name)
	}
	return folder, nil
}

// findNestedClaims fills in the outerClaims and the innerClaims of each claim.
func findNestedClaims(ctx context.Context, api *kube.Client, claims []Claim) error {
	volumes, err := api.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, volume := range volumes.Items {
		otherFolder := FolderOf(&volume)
		bound := volume.Spec.ClaimRef != nil && volume.Status.Phase == corev1.VolumeBound
		if otherFolder == "" || !bound {
			continue
		}

		other := volume.Spec.ClaimRef.Namespace + "/" + volume.Spec.ClaimRef.Name
		for i := range claims {
			claim := &claims[i]
			switch {
			case options.Within(claim.declaredFolder, otherFolder):
				claim.outerClaims = append(claim.outerClaims, other)
			case options.Within(otherFolder, claim.declaredFolder):
				claim.innerClaims = append(claim.innerClaims, other)
			}
		}
	}
	return nil
}

// checkFolders fails unless each claim has a folder that holds no other claim's data.
func checkFolders(claims []Claim) error {
	for i, claim := range claims {
		if claim.machine == "" {
			return fmt.Errorf("claims: %s is not a folder on a node, since its node lacks a folder %s; "+
				"start a pod that uses it", claim.Name, claim.declaredFolder)
		}
		if len(claim.innerClaims) > 0 {
			return fmt.Errorf("claims: the folder of %s holds that of %s; give each a folder of its own",
				claim.Name, claim.innerClaims[0])
		}
		for _, other := range claims[:i] {
			if other.machine == claim.machine && options.Nested(other.folder, claim.folder) {
				outer := min(other.folder, claim.folder)
				return fmt.Errorf("claims: %s and %s share the folder %s; name one of them",
					other.Name, claim.Name, outer)
			}
		}
	}
	return nil
}

// checkMountPoints fails if a claim's folder is a mount point. That goes for a save too, since its data could never be
// restored.
func checkMountPoints(claims []Claim) error {
	for _, claim := range claims {
		if claim.isMountPoint {
			return fmt.Errorf("claims: the folder %s of %s is a mount point, which can't be swapped for saved data; "+
				"give its volume a folder inside that", claim.declaredFolder, claim.Name)
		}
	}
	return nil
}
