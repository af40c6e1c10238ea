package claims

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// Export writes the claims' data as tar archives in LZ4, each under its claim's name.
func Export(ctx context.Context, h *operation.Handle, claims []Claim, to io.Writer) (paused Paused, err error) {
	err = guarded(ctx, h, nil, func(ctx context.Context) error {
		return paused.pause(ctx, h, claims, func(ctx context.Context) error {
			h.Cluster.Log.Status("Writing the snapshot")
			for _, claim := range claims {
				if err := h.Cluster.Machines.Engine().Pipe(ctx, claim.machine, nil, to, container.Bash(script, "pack", claim.folder, claim.Name)...); err != nil {
					return fmt.Errorf("reading the claim %s: %w", claim.Name, err)
				}
			}
			return nil
		})
	})
	return paused, err
}

// Archive is a tar archive in LZ4 that has claims' data.
type Archive struct {
	// Members has the folder of each claim in it.
	Members map[string]string
	Open    func() io.Reader
}

// Import unpacks the data beside each claim, and then swaps the two in one step. done is set once all claims have it.
func Import(ctx context.Context, h *operation.Handle, claims []Claim, archive Archive) (paused Paused, done bool, err error) {
	staging, stage, swap := h.Cluster.Record.Staging, map[string][]string{}, map[string][]string{}
	for _, claim := range claims {
		staging = set.Union(staging, []string{claim.staging()})
		stage[claim.machine] = append(stage[claim.machine], archive.Members[claim.Name], claim.staging())
		swap[claim.machine] = append(swap[claim.machine], claim.staging(), claim.folder)
	}
	if err := h.Store.Update(func(r *home.Record) { r.Staging = staging }); err != nil {
		return paused, false, err
	}
	err = guarded(ctx, h, staging, func(ctx context.Context) error {
		h.Cluster.Log.Status("Unpacking the claims' data")
		for machine, args := range stage {
			if err := h.Cluster.Machines.Engine().Feed(ctx, machine, archive.Open(), container.Bash(script, slices.Concat([]string{"stage", script}, args)...)...); err != nil {
				return fmt.Errorf("unpacking the saved data, with no claim changed: %w", explain(err, archive))
			}
		}
		return paused.pause(ctx, h, claims, func(ctx context.Context) error {
			for machine, args := range swap {
				if _, err := h.Cluster.Machines.Shell(ctx, machine, script, append([]string{"swap"}, args...)...); err != nil {
					return err
				}
			}
			done = true
			return nil
		})
	})
	if err != nil {
		_ = Tidy(ctx, h) // failing that, the record has the cluster's next update do it
		return paused, done, err
	}
	return paused, done, h.Store.Update(forgetStaging)
}

func explain(failure error, archive Archive) error {
	for name, member := range archive.Members {
		if strings.Contains(failure.Error(), " "+member+": Not found in archive") {
			return fmt.Errorf("claims: the file has no data of %s; name only claims that were saved", name)
		}
	}
	return failure
}

func forgetStaging(r *home.Record) { r.Staging = nil }

// Tidy removes what an import has left on nodes that went down under it.
func Tidy(ctx context.Context, h *operation.Handle) error {
	for _, machine := range h.Cluster.MachineNames(h.Cluster.Nodes) {
		if _, err := h.Cluster.Machines.Shell(ctx, machine, script, append([]string{"tidy"}, h.Cluster.Record.Staging...)...); err != nil {
			return err
		}
	}
	return h.Store.Update(forgetStaging)
}
