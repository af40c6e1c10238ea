package machines

import (
	"context"
	_ "embed"
	"fmt"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// minikube's volumes are plain folders, which are made and deleted on the first node and used on any.
// So each further node uses the first one's, and a claim's data follows its pod.
const (
	claimsFolder = "/hostpath-provisioner"
	// SharedClaims is where a further node has that folder.
	SharedClaims = "/kind/claims"
)

// ClaimsMount returns the engine's flag for that, or nothing where it can't mount a volume's folder. The volume
// itself would do everywhere, but `minikube delete` would fail to remove one that a further node holds.
func ClaimsMount(ctx context.Context, client container.Client, cluster, image string) []string {
	folder, err := client.Volumes().Folder(ctx, cluster)
	if err == nil {
		_, err = client.Run(ctx, container.Task{Image: image, Folder: folder + claimsFolder, Command: []string{"true"}})
	}
	if err != nil {
		return nil
	}
	return []string{"--mount=" + container.Bind(folder+claimsFolder, SharedClaims, false)}
}

//go:embed further_node.sh
var furtherNodeScript string

// Prepare is for a further node that minikube holds before Kubernetes. It then shares the first node's claims.
func (c *Volumes) Prepare(ctx context.Context, machine string) error {
	var remade string
	if slices.Contains(c.Record.Unstarted, machine) {
		remade = "yes"
	}
	identity, _ := c.Shell(ctx, c.Name, `stat -c %d:%i "$1"`, "/var"+claimsFolder) // with HA it may be down, and then no node joins
	said, err := c.Shell(ctx, machine, furtherNodeScript, SharedClaims, identity, remade)
	if err != nil {
		return fmt.Errorf("preparing the node %s: %w", machine, err)
	}
	if said != "" {
		c.log.Warning(fmt.Sprintf("%s can't give the node %s the first node's claims, so give each pod with a claim a nodeSelector", c.client.Program, machine))
	}
	return nil
}
