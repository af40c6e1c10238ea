package machines

import (
	"context"
	_ "embed"
	"fmt"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// minikube stores a PersistentVolumeClaim's data in a plain folder, which it makes and deletes on the first node, while
// the pod can run on any node. So each further node mounts the first node's folder, and the data follows the pod.
const (
	// claimsFolder is the folder with all the claims, relative to a node's volume.
	claimsFolder = "/hostpath-provisioner"
	// SharedClaims is where a further node has mounted the first node's claimsFolder.
	SharedClaims = "/kind/claims"
)

// ClaimsMount returns the engine's flag that mounts the first node's claims in a further node. It returns nil if the
// engine can't mount a folder from inside a volume. Mounting the whole volume would work with every engine, but
// `minikube delete` would then fail to remove the volume while a further node holds it.
func ClaimsMount(ctx context.Context, client container.Client, cluster, image string) []string {
	volumeFolder, err := client.Volumes().Folder(ctx, cluster)
	if err != nil {
		return nil
	}

	source := volumeFolder + claimsFolder
	trialMount := container.Task{Image: image, Folder: source, Command: []string{"true"}}
	if _, err := client.Run(ctx, trialMount); err != nil {
		return nil
	}
	return []string{"--mount=" + container.Bind(source, SharedClaims, false)}
}

//go:embed further_node.sh
var furtherNodeScript string

// PrepareFurtherNode makes a further node share the first node's claims. Call it while the worker holds the node's
// start, after
// the container runtime is set up and before Kubernetes is.
func (v *Volumes) PrepareFurtherNode(ctx context.Context, machine string) error {
	var recreated string
	if slices.Contains(v.Record.Unstarted, machine) {
		recreated = "yes"
	}
	// With HA the first node may be down, so a failure is ignored. No node joins then, and the value is not needed.
	deviceAndInode, _ := v.Shell(ctx, v.Name, `stat -c %d:%i "$1"`, "/var"+claimsFolder)

	output, err := v.Shell(ctx, machine, furtherNodeScript, SharedClaims, deviceAndInode, recreated)
	if err != nil {
		return fmt.Errorf("preparing the node %s: %w", machine, err)
	}
	if output != "" {
		v.log.Warning(fmt.Sprintf("%s can't give the node %s the first node's claims, "+
			"so give each pod with a claim a nodeSelector", v.client.Program, machine))
	}
	return nil
}
