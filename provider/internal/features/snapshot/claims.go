package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/claims"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
)

// provisioned is where a whole snapshot has the claims of minikube's own storage class, each as NAMESPACE/NAME.
const provisioned = "var/hostpath-provisioner/"

// archivedAs maps a node's folders, the first that fits, to those of a whole snapshot. The others are in an archive within it.
var archivedAs = [][2]string{
	{"/tmp/hostpath-provisioner/", provisioned}, {"/tmp/hostpath_pv/", "var/hostpath_pv/"}, {"/tmp/", "var/pulumi-minikube-tmp/"}, {"/data/", "var/data/"},
	{"/var/cache/", ""}, {"/var/log/", ""}, {"/var/tmp/", ""}, {"/var/", "var/"},
}

// savedClaims lists the cluster's, with "" for one that can't be taken out of a whole snapshot.
func savedClaims(ctx context.Context, c *observe.Cluster) (map[string]string, error) {
	volumes, err := c.API.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	members := map[string]string{}
	for _, volume := range volumes.Items {
		folder, claim, member := claims.FolderOf(&volume), volume.Spec.ClaimRef, ""
		i := slices.IndexFunc(archivedAs, func(pair [2]string) bool { return strings.HasPrefix(folder, pair[0]) })
		if i >= 0 && archivedAs[i][1] != "" && !c.SharedWithHost(folder) {
			member = archivedAs[i][1] + strings.TrimPrefix(folder, archivedAs[i][0])
		}
		if volume.Status.Phase == corev1.VolumeBound && claim != nil {
			members[claim.Namespace+"/"+claim.Name] = member
		}
	}
	return members, nil
}

// Members returns the archive's folder for each of the claims, or for none for all that the file lists.
func (m Manifest) Members(names []string) (members map[string]string, err error) {
	listed := slices.Sorted(maps.Keys(m.Claims))
	if len(names) == 0 && len(listed) == 0 {
		return nil, errors.New("claims: the file lists none. If its cluster had some, name those to take")
	} else if len(names) == 0 {
		if names, err = claims.Names(listed); err != nil {
			return nil, fmt.Errorf("claims: the file's own list %w; name those to take", err)
		}
	}
	members = map[string]string{}
	for _, name := range names {
		if members[name] = m.Claims[name]; m.Claims == nil && m.Format == ClusterFormat {
			members[name] = provisioned + name
		}
		if _, known := m.Claims[name]; known && members[name] == "" {
			return nil, fmt.Errorf("claims: %s can't be taken out of a whole snapshot; name the others, and save that one with a Snapshot's claims", name)
		} else if members[name] == "" {
			return nil, fmt.Errorf("claims: the file has no data of %s, only of %.1000q", name, listed)
		} else if !fs.ValidPath(members[name]) || members[name] == "." {
			return nil, fmt.Errorf("path: the file %w: it has %s outside its archive", ErrDamaged, name)
		}
	}
	return members, nil
}

// Holds fails unless the file can stand for a snapshot of those claims, or for none of a whole cluster.
func (m Manifest) Holds(names []string) error {
	if len(names) == 0 && m.Format == ClaimsFormat {
		return errors.New("holds only claims")
	} else if _, err := m.Members(names); len(names) > 0 && err != nil {
		return errors.New("holds other claims")
	}
	return nil
}

// findClaims also refuses a cluster whose pods can't be paused.
func findClaims(ctx context.Context, h *operation.Handle, names []string) ([]claims.Claim, error) {
	if err := step.Run(ctx, h.ExaminePresent, step.Local(func() error { return CheckOn(h.Cluster.Driver, 1, h.Cluster.HasKubernetes()) })); err != nil {
		return nil, err
	}
	if trouble := h.Cluster.MachineTrouble(h.Cluster.Nodes...); trouble != "" || h.Cluster.API == nil {
		return nil, fmt.Errorf("claims need a cluster that runs, but %s; run `pulumi up` on its resource first", cmp.Or(trouble, h.Cluster.Reason))
	}
	return claims.Find(ctx, h.Cluster, names)
}

// SaveClaims is Save for those claims' data alone. Only the pods that use them pause.
func SaveClaims(ctx context.Context, h *operation.Handle, path string, origin Origin, names []string) (written Written, err error) {
	found, err := findClaims(ctx, h, names)
	if err = cmp.Or(err, CheckWritable(path)); err != nil {
		return written, err
	}
	manifest := Manifest{
		Format: ClaimsFormat, Token: origin.Token, Substitute: origin.Substitute, Writer: Writer(h.Cluster, h.Owner),
		Name: h.Cluster.Name, Claims: map[string]string{},
	}
	for _, name := range names {
		manifest.Claims[name] = name
	}
	var paused claims.Paused
	written, err = export(ctx, h, path, manifest, func(to io.Writer) (err error) {
		paused, err = claims.Export(ctx, h, found, to)
		return err
	})
	return written, step.Run(ctx, step.Result(err), step.On(h, paused.Await))
}

// RestoreClaims gives claims the file's data, which the caller has verified. done is set once they have it, even with an error.
func RestoreClaims(ctx context.Context, h *operation.Handle, file *File, members map[string]string) (done bool, err error) {
	found, err := findClaims(ctx, h, slices.Sorted(maps.Keys(members)))
	if err != nil {
		return false, err
	}
	for _, claim := range found {
		if claim.HostFolder != "" {
			h.Cluster.Log.Info(fmt.Sprintf("The claim %s is the host's folder %s, which is overwritten", claim.Name, claim.HostFolder))
		}
	}
	paused, done, err := claims.Import(ctx, h, found, claims.Archive{Members: members, Open: file.contents})
	if done {
		h.FailureNote = "The claims have the saved data."
	}
	return done, step.Run(ctx, step.Result(err), step.On(h, paused.Await))
}
