package claims

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// nodeFolder is what a node says of a claim's folder.
type nodeFolder struct {
	// identity is the folder's device and inode. Nodes that share a folder report the same one.
	identity     string
	realPath     string
	isMountPoint bool
	// hostPath is the folder's path on the host, if it lies in a mount.
	hostPath string
}

// findOnNodes fills in which node has each claim's folder, and where. A claim that no node has is left as it is. pods
// are those that use the claims.
func findOnNodes(ctx context.Context, c *observe.Cluster, claims []Claim, pods []corev1.Pod) error {
	identities := make([]string, len(claims))
	for _, n := range c.Nodes {
		machine := c.Machine(n)
		folders, err := foldersOn(ctx, c.Machines, machine, claims)
		if err != nil {
			return err
		}

		for i, folder := range folders {
			claim := &claims[i]
			if folder == nil || !claim.mayBeOn(c.KubeName(n), pods) {
				continue
			}
			if claim.machine == "" {
				identities[i] = folder.identity
				claim.machine = machine
				claim.folder = folder.realPath
				claim.isMountPoint = folder.isMountPoint
				claim.HostFolder = folder.hostPath
			}
			if identities[i] != folder.identity {
				return fmt.Errorf("claims: %s has one folder on the node %s and another on %s; "+
					"keep its pods on one node", claim.Name, claim.machine, machine)
			}
		}
	}
	return nil
}

// foldersOn asks a node for the claims' folders. It returns an entry for each claim, which is nil where the node lacks
// that folder.
func foldersOn(ctx context.Context, nodes machines.Machines, machine string, claims []Claim) ([]*nodeFolder, error) {
	var args []string
	hostPaths := map[string]string{}
	for _, mount := range nodes.HostMounts(machine) {
		args = append(args, mount.NodePath)
		hostPaths[mount.NodePath] = mount.HostPath
	}
	args = append(args, "--")
	for _, claim := range claims {
		args = append(args, claim.declaredFolder)
	}
	listing, err := runScript(ctx, nodes, machine, "locate", args...)
	if err != nil {
		return nil, err
	}

	errOddName := fmt.Errorf("claims: the folder of a claim on the node %s has a tab or a line break in its name",
		machine)
	lines := strings.Split(listing, "\n")
	if len(lines) != len(claims) {
		return nil, errOddName
	}
	folders := make([]*nodeFolder, len(claims))
	for i, line := range lines {
		if line == "none" {
			continue
		}
		folder, ok := parseFolder(line, hostPaths)
		if !ok {
			return nil, errOddName
		}
		folders[i] = folder
	}
	return folders, nil
}

// parseFolder reads a line that the function locate in claims.sh has printed. hostPaths has the host's path for each
// mount, by its path on the node.
func parseFolder(line string, hostPaths map[string]string) (*nodeFolder, bool) {
	fields := strings.Split(strings.TrimSuffix(line, "\t"), "\t")
	inMount := len(fields) == 5
	if len(fields) != 3 && !inMount {
		return nil, false
	}

	folder := &nodeFolder{identity: fields[0], isMountPoint: fields[1] == "true", realPath: fields[2]}
	if inMount {
		mount, pathInMount := fields[3], fields[4]
		folder.hostPath = filepath.Join(hostPaths[mount], pathInMount)
	}
	return folder, true
}
