// Package claims saves and resets the data of PersistentVolumeClaims while their cluster runs.
package claims

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/set"
)

//go:embed claims.sh
var script string

// Claim is one whose data is a folder on a node.
type Claim struct {
	// Name is NAMESPACE/NAME.
	Name string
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

// Find fails on each of the claims that is missing, unbound, or no folder on one node.
func Find(ctx context.Context, h *operation.Handle, names []string) ([]Claim, error) {
	found, failures := make([]Claim, len(names)), make([]error, len(names))
	for i, name := range names {
		found[i].Name = name
		found[i].declared, failures[i] = declaredFolder(ctx, h.API, name)
	}
	if err := errors.Join(failures...); err != nil {
		return nil, err
	}
	if err := findSharers(ctx, h.API, found); err != nil {
		return nil, err
	}
	pods, err := users(ctx, h.API, found)
	if err != nil {
		return nil, err
	}
	for _, pod := range pods {
		if pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
			return nil, fmt.Errorf("claims: the pod %s/%s uses one, and would not start again after a pause; let it finish, as with dependsOn, or delete it", pod.Namespace, pod.Name)
		}
	}
	identities := make([]string, len(found))
	for _, n := range h.Nodes {
		args := []string{"locate"}
		for _, claim := range found {
			args = append(args, claim.declared)
		}
		listing, err := h.Machines.Shell(ctx, h.Machine(n), script, args...)
		lines := strings.Split(listing, "\n")
		if err != nil || len(lines) != len(found) {
			return nil, cmp.Or(err, fmt.Errorf("claims: a folder of these on the node %s has a line break in its name", h.Machine(n)))
		}
		for i, line := range lines {
			claim, fields := &found[i], strings.SplitN(line, " ", 3)
			switch {
			case len(fields) < 3 || !claim.mayBeOn(h.KubeName(n), pods):
			case claim.machine == "":
				identities[i], claim.mountPoint, claim.folder, claim.machine = fields[0], fields[1] == "true", fields[2], h.Machine(n)
			case identities[i] != fields[0]:
				return nil, fmt.Errorf("claims: %s has one folder on the node %s and another on %s; keep its pods on one node", claim.Name, claim.machine, h.Machine(n))
			}
		}
	}
	return found, checkFolders(found)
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
