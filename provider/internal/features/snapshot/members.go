package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/claims"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
)

// A member is the folder in a snapshot's archive that has the data of one claim.

// provisionedFolder is where a cluster's snapshot has the claims of minikube's own storage class, each as
// NAMESPACE/NAME.
const provisionedFolder = "var/hostpath-provisioner/"

// archiveFolders says where a cluster's snapshot has the folders of its node. The first entry that matches counts.
// A folder with no match, or with no place here, can't be taken out by itself: it is in an archive within the archive.
var archiveFolders = []struct{ onNode, inArchive string }{
	{"/tmp/hostpath-provisioner/", provisionedFolder},
	{"/tmp/hostpath_pv/", "var/hostpath_pv/"},
	{"/tmp/", "var/pulumi-minikube-tmp/"},
	{"/data/", "var/data/"},
	{"/var/cache/", ""},
	{"/var/log/", ""},
	{"/var/tmp/", ""},
	{"/var/", "var/"},
}

// memberOf returns where a cluster's snapshot has a folder of the node, or "" if that can't be taken out of it.
func memberOf(c *observe.Cluster, folder string) string {
	for _, place := range archiveFolders {
		rest, matches := strings.CutPrefix(folder, place.onNode)
		if !matches {
			continue
		}
		if place.inArchive == "" || c.SharedWithHost(folder) {
			return ""
		}
		return place.inArchive + rest
	}
	return ""
}

// claimMembers returns the member that each bound claim will have in a snapshot of the cluster, by NAMESPACE/NAME.
func claimMembers(ctx context.Context, c *observe.Cluster) (map[string]string, error) {
	volumes, err := c.API.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	members := map[string]string{}
	for _, volume := range volumes.Items {
		claim := volume.Spec.ClaimRef
		if claim != nil && volume.Status.Phase == corev1.VolumeBound {
			members[claim.Namespace+"/"+claim.Name] = memberOf(c, claims.FolderOf(&volume))
		}
	}
	return members, nil
}

// Members returns the archive's folder for each of the named claims. With no names, it does so for all claims that the
// manifest lists.
func (m Manifest) Members(names []string) (map[string]string, error) {
	if len(names) == 0 {
		if len(m.Claims) == 0 {
			return nil, errors.New("claims: the file lists none. If its cluster had some, name the ones to restore")
		}
		all, err := claims.Names(m.listedClaims())
		if err != nil {
			return nil, fmt.Errorf("claims: the file's own list %w; name the claims to restore", err)
		}
		names = all
	}

	members := map[string]string{}
	for _, name := range names {
		member, err := m.member(name)
		if err != nil {
			return nil, err
		}
		members[name] = member
	}
	return members, nil
}

func (m Manifest) member(claim string) (string, error) {
	member, listed := m.Claims[claim]
	if m.Claims == nil && m.Format == ClusterFormat {
		// The snapshot of a stopped cluster lists no claims, nor does one from the first release.
		member = provisionedFolder + claim
	}

	switch {
	case member == "" && listed:
		return "", fmt.Errorf("claims: %s can't be taken out of a whole snapshot; "+
			"name the others, and save that one with a Snapshot's claims", claim)
	case member == "":
		return "", fmt.Errorf("claims: the file has no data of %s, only of %.1000q", claim, m.listedClaims())
	case !fs.ValidPath(member) || member == ".":
		return "", fmt.Errorf("path: the file %w: it has %s outside its archive", ErrDamaged, claim)
	}
	return member, nil
}

func (m Manifest) listedClaims() []string { return slices.Sorted(maps.Keys(m.Claims)) }

// CheckContents fails unless the file has the data of the named claims or, with no names, that of a whole cluster. The
// error reads as the rest of a sentence that begins with the file's name.
func (m Manifest) CheckContents(names []string) error {
	if len(names) == 0 {
		if m.Format == ClaimsFormat {
			return errors.New("holds only claims")
		}
		return nil
	}
	if _, err := m.Members(names); err != nil {
		return errors.New("holds other claims")
	}
	return nil
}
