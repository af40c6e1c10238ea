// Package claims saves and resets the data of PersistentVolumeClaims while their cluster runs.
package claims

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

//go:embed claims.sh
var script string

// Claim is one whose data is a folder on a node.
type Claim struct {
	// Name is NAMESPACE/NAME.
	Name string
	// HostFolder is the claim's folder on the host, if it lies in a mount.
	HostFolder string
	// declared is the folder as its volume names it, and folder its real path on the machine.
	declared, folder, machine string
	mountPoint                bool
	// sharers are the claims whose folder is the same or lies around it, and inner those within it.
	sharers, inner []string
}

// staging lies beside the folder, and so on its file system.
func (c Claim) staging() string {
	return path.Join(path.Dir(c.folder), ".pulumi-minikube-restore-"+home.Digest(c.folder))
}

// FolderOf returns the node's folder that a volume is, or "".
func FolderOf(volume *corev1.PersistentVolume) string {
	switch {
	case volume.Spec.HostPath != nil:
		return path.Clean(volume.Spec.HostPath.Path)
	case volume.Spec.Local != nil:
		return path.Clean(volume.Spec.Local.Path)
	}
	return ""
}

// Find fails on each of the claims that is missing, unbound, or no folder on one node that can be swapped for another.
func Find(ctx context.Context, c *observe.Cluster, names []string) ([]Claim, error) {
	found, pods, err := locate(ctx, c, names)
	if err != nil {
		return nil, err
	}
	for _, pod := range pods {
		if pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
			return nil, fmt.Errorf("claims: the pod %s/%s uses one, and would not start again after a pause; let it finish, as with dependsOn, or delete it", pod.Namespace, pod.Name)
		}
	}
	return found, checkFolders(found)
}

// Preview is Find for a cluster that the same run may yet change. It returns the claims that can be found now, and
// fails only on one that is a mount point.
func Preview(ctx context.Context, c *observe.Cluster, names []string) ([]Claim, error) {
	found, _, err := locate(ctx, c, names)
	if err != nil {
		return nil, nil //nolint:nilerr // the run may yet make or bind the claims
	}
	found = slices.DeleteFunc(found, func(claim Claim) bool { return claim.machine == "" })
	return found, checkMountPoints(found)
}

// locate returns the claims with their folders, and the pods that use them. A claim whose folder no node has gets no machine.
func locate(ctx context.Context, c *observe.Cluster, names []string) ([]Claim, []corev1.Pod, error) {
	found, failures := make([]Claim, len(names)), make([]error, len(names))
	for i, name := range names {
		found[i].Name = name
		found[i].declared, failures[i] = declaredFolder(ctx, c.API, name)
	}
	if err := errors.Join(failures...); err != nil {
		return nil, nil, err
	}
	if err := findSharers(ctx, c.API, found); err != nil {
		return nil, nil, err
	}
	pods, err := users(ctx, c.API, found)
	if err != nil {
		return nil, nil, err
	}
	identities := make([]string, len(found))
	for _, n := range c.Nodes {
		machine := c.Machine(n)
		folders, err := foldersOn(ctx, c.Machines, machine, found)
		if err != nil {
			return nil, nil, err
		}
		for i, folder := range folders {
			claim := &found[i]
			switch {
			case folder == nil || !claim.mayBeOn(c.KubeName(n), pods):
			case claim.machine == "":
				identities[i] = folder.identity
				claim.machine, claim.folder = machine, folder.path
				claim.mountPoint, claim.HostFolder = folder.mountPoint, folder.onHost
			case identities[i] != folder.identity:
				return nil, nil, fmt.Errorf("claims: %s has one folder on the node %s and another on %s; keep its pods on one node", claim.Name, claim.machine, machine)
			}
		}
	}
	return found, pods, nil
}

// nodeFolder is what a node says of a claim's folder.
type nodeFolder struct {
	identity, path, onHost string
	mountPoint             bool
}

// foldersOn returns an entry for each claim, which is nil where the node lacks its folder.
func foldersOn(ctx context.Context, nodes machines.Machines, machine string, claims []Claim) ([]*nodeFolder, error) {
	args, hostPaths := []string{"locate"}, map[string]string{}
	for _, mount := range nodes.HostMounts(machine) {
		args = append(args, mount.NodePath)
		hostPaths[mount.NodePath] = mount.HostPath
	}
	args = append(args, "--")
	for _, claim := range claims {
		args = append(args, claim.declared)
	}
	listing, err := nodes.Shell(ctx, machine, script, args...)
	if err != nil {
		return nil, err
	}
	errOddName := fmt.Errorf("claims: a folder of these on the node %s has a tab or a line break in its name", machine)
	lines := strings.Split(listing, "\n")
	if len(lines) != len(claims) {
		return nil, errOddName
	}
	folders := make([]*nodeFolder, len(claims))
	for i, line := range lines {
		if line == "none" {
			continue
		}
		fields := strings.Split(strings.TrimSuffix(line, "\t"), "\t")
		if len(fields) != 3 && len(fields) != 5 {
			return nil, errOddName
		}
		folders[i] = &nodeFolder{identity: fields[0], mountPoint: fields[1] == "true", path: fields[2]}
		if len(fields) == 5 {
			folders[i].onHost = filepath.Join(hostPaths[fields[3]], fields[4])
		}
	}
	return folders, nil
}

// Missing fails when the cluster lacks any of the claims, and says which it has.
func Missing(ctx context.Context, api *kube.Client, names []string) error {
	listed, err := api.CoreV1().PersistentVolumeClaims("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	var present []string
	for _, claim := range listed.Items {
		present = append(present, claim.Namespace+"/"+claim.Name)
	}
	if missing := set.Without(names, present...); len(missing) > 0 {
		return fmt.Errorf("claims: the cluster has no claim %s; correct the name, or depend on what makes it. It has %.500s",
			strings.Join(missing, ", "), cmp.Or(strings.Join(present, ", "), "none"))
	}
	return nil
}

func declaredFolder(ctx context.Context, api *kube.Client, name string) (string, error) {
	namespace, own, _ := strings.Cut(name, "/")
	claim, err := api.CoreV1().PersistentVolumeClaims(namespace).Get(ctx, own, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return "", cmp.Or(Missing(ctx, api, []string{name}), err)
	case err != nil:
		return "", err
	case claim.Status.Phase != corev1.ClaimBound:
		return "", fmt.Errorf("claims: %s is not bound to a volume; depend on the workload that uses it", name)
	}
	volume, err := api.CoreV1().PersistentVolumes().Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{})
	if err != nil {
		return "", fmt.Errorf("claims: the volume of %s: %w", name, err)
	} else if FolderOf(volume) == "" {
		return "", fmt.Errorf("claims: %s is not a folder on a node; give it the default storage class, or a hostPath or local volume", name)
	}
	return FolderOf(volume), nil
}

func findSharers(ctx context.Context, api *kube.Client, found []Claim) error {
	volumes, err := api.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, volume := range volumes.Items {
		folder, other := FolderOf(&volume), volume.Spec.ClaimRef
		if folder == "" || other == nil || volume.Status.Phase != corev1.VolumeBound {
			continue
		}
		for i, claim := range found {
			if name := other.Namespace + "/" + other.Name; options.Within(claim.declared, folder) {
				found[i].sharers = append(found[i].sharers, name)
			} else if options.Within(folder, claim.declared) {
				found[i].inner = append(found[i].inner, name)
			}
		}
	}
	return nil
}

func checkFolders(found []Claim) error {
	for i, claim := range found {
		if claim.machine == "" {
			return fmt.Errorf("claims: %s is not a folder on a node, since its node lacks a folder %s; start a pod that uses it", claim.Name, claim.declared)
		}
		if len(claim.inner) > 0 {
			return fmt.Errorf("claims: the folder of %s holds that of %s; give each a folder of its own", claim.Name, claim.inner[0])
		}
		for _, other := range found[:i] {
			if other.machine == claim.machine && options.Nested(other.folder, claim.folder) {
				return fmt.Errorf("claims: %s and %s share the folder %s; name one of them", other.Name, claim.Name, min(other.folder, claim.folder))
			}
		}
	}
	return checkMountPoints(found)
}

// checkMountPoints refuses a save too, since its file could never be put back.
func checkMountPoints(found []Claim) error {
	for _, claim := range found {
		if claim.mountPoint {
			return fmt.Errorf("claims: the folder %s of %s is a mount point, which can't be swapped for saved data; give its volume a folder inside that",
				claim.declared, claim.Name)
		}
	}
	return nil
}

// mayBeOn leaves out the nodes on which a pod has left a folder that it no longer uses.
func (c Claim) mayBeOn(node string, pods []corev1.Pod) bool {
	own := slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool { return !c.usedBy(pod, nil) })
	return len(own) == 0 || slices.ContainsFunc(own, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node })
}

func (c Claim) usedBy(pod corev1.Pod, others []string) bool {
	names := append([]string{c.Name}, others...)
	return slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
		switch {
		case volume.PersistentVolumeClaim != nil:
			return slices.Contains(names, pod.Namespace+"/"+volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			return slices.Contains(names, pod.Namespace+"/"+pod.Name+"-"+volume.Name)
		}
		return volume.HostPath != nil && options.Within(path.Clean(volume.HostPath.Path), c.declared)
	})
}

// users returns the pods on nodes that mount any of the claims.
func users(ctx context.Context, api *kube.Client, claims []Claim) ([]corev1.Pod, error) {
	pods, err := api.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return kube.HasEnded(&pod) || pod.Spec.NodeName == "" || !slices.ContainsFunc(claims, func(claim Claim) bool { return claim.usedBy(pod, claim.sharers) })
	}), nil
}
