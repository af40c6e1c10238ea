package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
)

// drain moves the pods off a running node. One that can't be drained takes pods again.
func (c *Cluster) drain(ctx context.Context, machine string, limit time.Duration) error {
	known := c.health.Nodes[machine]
	if known == nil || c.machines.State(machine) != job.Running {
		return nil
	}
	c.log.Status("Draining the node " + machine)
	c.Record.Draining = machine
	if err := c.saveRecord(); err != nil {
		return err
	}
	if err := c.api.Drain(ctx, known, limit); err != nil {
		_ = c.undoDrain(ctx) // failing that, the next operation does it
		return fmt.Errorf("draining the node %s; a PodDisruptionBudget may forbid it: %w", machine, err)
	}
	return nil
}

// undoDrain uncordons a node whose removal did not finish.
func (c *Cluster) undoDrain(ctx context.Context) error {
	if c.Record.Draining == "" {
		return nil
	}
	if err := c.api.Uncordon(ctx, c.Record.Draining); err != nil {
		return err
	}
	c.Record.Draining = ""
	return c.saveRecord()
}

// filledScript prints those of its arguments that are folders of the node's own with something in them.
const filledScript = `for folder; do
  [[ -z $(ls -A "$folder" 2>/dev/null) || $folder -ef ` + machines.SharedClaims + `/${folder#/tmp/*/} ]] || echo "$folder"
done`

// claimsOn returns the claims whose data lies on a node. A hostPath volume is a plain folder on
// whichever node ran the pod, unless the node shares it with the first.
func (c *Cluster) claimsOn(ctx context.Context, machine string) ([]string, error) {
	if c.api == nil || c.machines.State(machine) != job.Running {
		return nil, nil
	}
	held, byFolder, err := c.api.Claims(ctx, c.health.Nodes[machine])
	maps.DeleteFunc(byFolder, func(folder, _ string) bool { return sharedWithHost(c.MountInUse(), folder) })
	if len(byFolder) == 0 {
		return held, err
	}
	filled, err := c.machines.Shell(ctx, machine, filledScript, slices.Sorted(maps.Keys(byFolder))...)
	for folder := range strings.Lines(filled) {
		held = append(held, byFolder[strings.TrimSuffix(folder, "\n")])
	}
	return held, err
}

// sharedWithHost reports whether a node's folder lies in the mount, and so outlives the node.
func sharedWithHost(mountString, folder string) bool {
	mount, err := oci.ParseMountString(mountString)
	return err == nil && mount.HostPath != "" && strings.HasPrefix(folder+"/", strings.TrimSuffix(mount.ContainerPath, "/")+"/")
}

// spareNode chooses the newest worker that can go without a volume's data going with it.
func (c *Cluster) spareNode(ctx context.Context, nodes []config.Node) (config.Node, error) {
	refusal := fmt.Errorf("the cluster has %d control planes, which can't be removed; raise nodes", len(nodes))
	for _, n := range slices.Backward(nodes) {
		if n.ControlPlane {
			continue
		}
		claims, err := c.claimsOn(ctx, c.Machine(n))
		if err != nil || len(claims) == 0 {
			return n, err
		}
		refusal = fmt.Errorf("the node %s holds the data of the volume claims %s; delete them or move their data first, or keep the node",
			c.Machine(n), strings.Join(claims, ", "))
	}
	return config.Node{}, refusal
}
