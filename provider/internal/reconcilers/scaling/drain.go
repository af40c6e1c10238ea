package scaling

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// drainNode moves the pods off a running node. One that can't be drained takes pods again.
func drainNode(ctx context.Context, h *operation.Handle, machine string) error {
	known := h.Cluster.Health.Nodes[machine]
	if known == nil || h.Cluster.Machines.State(machine) != job.Running {
		return nil
	}
	h.Cluster.Log.Status("Draining the node " + machine)
	if err := h.Store.Update(func(r *home.Record) { r.Draining = machine }); err != nil {
		return err
	}
	if err := evict(ctx, h.Cluster.API, known.DeepCopy(), h.Timeout); err != nil {
		_ = undoDrain(ctx, h) // failing that, the next operation does it
		return fmt.Errorf("draining the node %s; a PodDisruptionBudget may forbid it: %w", machine, err)
	}
	return nil
}

// undoDrain uncordons a node whose removal did not finish.
func undoDrain(ctx context.Context, h *operation.Handle) error {
	return step.If(h.Cluster.Record.Draining != "",
		func(ctx context.Context) error { return uncordon(ctx, h.Cluster.API, h.Cluster.Record.Draining) },
		h.Store.Note(func(r *home.Record) { r.Draining = "" }),
	)(ctx)
}

//go:embed filled.sh
var filledScript string

// claimsOn returns the claims whose data lies on a node. A hostPath volume is a plain folder on
// whichever node ran the pod, unless the node shares it with the first.
func claimsOn(ctx context.Context, c *observe.Cluster, machine string) ([]string, error) {
	if c.API == nil || c.Machines.State(machine) != job.Running {
		return nil, nil
	}
	held, byFolder, err := volumeClaims(ctx, c.API, c.Health.Nodes[machine])
	maps.DeleteFunc(byFolder, func(folder, _ string) bool { return c.SharedWithHost(folder) })
	if len(byFolder) == 0 {
		return held, err
	}
	filled, err := c.Machines.Shell(ctx, machine, filledScript, slices.AppendSeq([]string{machines.SharedClaims}, maps.Keys(byFolder))...)
	for folder := range strings.Lines(filled) {
		held = append(held, byFolder[strings.TrimSuffix(folder, "\n")])
	}
	return held, err
}

// spareNode chooses the newest worker that can go without a volume's data going with it.
func spareNode(ctx context.Context, c *observe.Cluster, nodes []config.Node) (config.Node, error) {
	refusal := fmt.Errorf("the cluster has %d control planes, which can't be removed; raise nodes", len(nodes))
	for _, n := range slices.Backward(nodes) {
		if n.ControlPlane {
			continue
		}
		claims, err := claimsOn(ctx, c, c.Machine(n))
		if err != nil || len(claims) == 0 {
			return n, err
		}
		refusal = fmt.Errorf("the node %s holds the data of the volume claims %s; delete them or move their data first, or keep the node",
			c.Machine(n), strings.Join(claims, ", "))
	}
	return config.Node{}, refusal
}
