// Package claims saves and restores the data of PersistentVolumeClaims while their cluster runs. The pods that use the
// claims are paused meanwhile. claims.sh does the work on the nodes.
package claims

import (
	"context"
	_ "embed"
	"path"

	corev1 "k8s.io/api/core/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

//go:embed claims.sh
var script string

// scriptCommand returns the command line that calls a function of claims.sh.
func scriptCommand(function string, args ...string) []string {
	return container.Bash(script, append([]string{function}, args...)...)
}

// runScript calls a function of claims.sh on a node, and returns what it prints.
func runScript(ctx context.Context, nodes machines.Machines, machine, function string, args ...string) (string, error) {
	return nodes.Shell(ctx, machine, script, append([]string{function}, args...)...)
}

// Claim is a PersistentVolumeClaim whose data is a folder on a node.
type Claim struct {
	// Name is NAMESPACE/NAME.
	Name string
	// HostFolder is the claim's folder on the host, if it lies in a mount.
	HostFolder string

	// declaredFolder is the folder as the claim's volume names it.
	declaredFolder string
	// machine is the node that has the folder, or "" if none has. folder is its real path there.
	machine, folder string
	isMountPoint    bool
	// outerClaims are the claims whose folder is the same as this one's, or contains it.
	outerClaims []string
	// innerClaims are the claims whose folder is inside this one's.
	innerClaims []string
}

// stagingFolder returns the folder into which saved data is unpacked. It lies beside the claim's folder, because only
// folders on one file system can be swapped.
func (c Claim) stagingFolder() string {
	return path.Join(path.Dir(c.folder), ".pulumi-minikube-restore-"+home.Digest(c.folder))
}

// FolderOf returns the folder on a node that holds a volume's data, or "" for another kind of volume.
func FolderOf(volume *corev1.PersistentVolume) string {
	switch {
	case volume.Spec.HostPath != nil:
		return path.Clean(volume.Spec.HostPath.Path)
	case volume.Spec.Local != nil:
		return path.Clean(volume.Spec.Local.Path)
	}
	return ""
}
