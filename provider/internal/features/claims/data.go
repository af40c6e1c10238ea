package claims

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Export pauses the claims' pods, and writes the claims' data as tar archives in LZ4, each under its claim's name. The
// pods are starting again when it returns.
func Export(ctx context.Context, h *operation.Handle, claims []Claim, to io.Writer) (Paused, error) {
	var paused Paused
	err := withGuards(ctx, h.Cluster, nil, func() error {
		return paused.during(ctx, h.Cluster, claims, func() error { return pack(ctx, h.Cluster, claims, to) })
	})
	return paused, err
}

func pack(ctx context.Context, c *observe.Cluster, claims []Claim, to io.Writer) error {
	c.Log.Status("Writing the snapshot")
	for _, claim := range claims {
		command := scriptCommand("pack", claim.folder, claim.Name)
		if err := c.Machines.Engine().Pipe(ctx, claim.machine, nil, to, command...); err != nil {
			return fmt.Errorf("reading the claim %s: %w", claim.Name, err)
		}
	}
	return nil
}

// Archive is a tar archive in LZ4 that has the data of claims.
type Archive struct {
	// Members has the archive's folder for each claim, by NAMESPACE/NAME.
	Members map[string]string
	// Open returns a new reader of the archive.
	Open func() io.Reader
}

// Import unpacks the saved data into a staging folder beside each claim. It then pauses the claims' pods, and swaps
// each pair of folders in one step. done is set once all claims have the data, even if there is an error too.
func Import(
	ctx context.Context, h *operation.Handle, claims []Claim, archive Archive,
) (paused Paused, done bool, err error) {
	staging := h.Cluster.Record.Staging
	for _, claim := range claims {
		staging = set.Union(staging, []string{claim.stagingFolder()})
	}
	if err := h.Store.Update(func(record *home.Record) { record.Staging = staging }); err != nil {
		return Paused{}, false, err
	}

	c := h.Cluster
	err = withGuards(ctx, c, staging, func() error {
		if err := unpack(ctx, c, claims, archive); err != nil {
			return err
		}
		if err := paused.during(ctx, c, claims, func() error { return swap(ctx, c, claims) }); err != nil {
			return err
		}
		done = true
		return nil
	})
	if err != nil {
		// If this fails too, the record still lists the folders, and the cluster's next update removes them.
		_ = RemoveStaging(ctx, h)
		return paused, done, err
	}
	return paused, done, h.Store.Update(forgetStaging)
}

// unpack puts the saved data of each claim into its staging folder.
func unpack(ctx context.Context, c *observe.Cluster, claims []Claim, archive Archive) error {
	c.Log.Status("Unpacking the claims' data")
	for machine, claimsHere := range byMachine(claims) {
		// The script gets its own text, since it runs itself again in a mount namespace.
		args := []string{script}
		for _, claim := range claimsHere {
			args = append(args, archive.Members[claim.Name], claim.stagingFolder())
		}
		err := c.Machines.Engine().Feed(ctx, machine, archive.Open(), scriptCommand("stage", args...)...)
		if err != nil {
			return fmt.Errorf("unpacking the saved data, with no claim changed: %w", explainMissingMember(err, archive))
		}
	}
	return nil
}

// swap exchanges each claim's folder with the data in its staging folder.
func swap(ctx context.Context, c *observe.Cluster, claims []Claim) error {
	for machine, claimsHere := range byMachine(claims) {
		var args []string
		for _, claim := range claimsHere {
			args = append(args, claim.stagingFolder(), claim.folder)
		}
		if _, err := runScript(ctx, c.Machines, machine, "swap", args...); err != nil {
			return err
		}
	}
	return nil
}

func byMachine(claims []Claim) map[string][]Claim {
	grouped := map[string][]Claim{}
	for _, claim := range claims {
		grouped[claim.machine] = append(grouped[claim.machine], claim)
	}
	return grouped
}

// explainMissingMember turns tar's error about a missing member into one that names the claim. It returns any other
// error as it is.
func explainMissingMember(err error, archive Archive) error {
	for name, member := range archive.Members {
		if strings.Contains(err.Error(), " "+member+": Not found in archive") {
			return fmt.Errorf("claims: the file has no data of %s; name only claims that were saved", name)
		}
	}
	return err
}

// RemoveStaging removes the staging folders that the record lists. An Import leaves them on a node that goes down
// while it runs.
func RemoveStaging(ctx context.Context, h *operation.Handle) error {
	c := h.Cluster
	for _, machine := range c.MachineNames(c.Nodes) {
		if _, err := runScript(ctx, c.Machines, machine, "tidy", c.Record.Staging...); err != nil {
			return err
		}
	}
	return h.Store.Update(forgetStaging)
}

func forgetStaging(record *home.Record) { record.Staging = nil }
