package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/claims"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
)

// SaveClaims writes the data of the named claims to a file. Only the pods that use them pause. Once the file is
// written, SaveClaims describes it even if it also returns an error.
func SaveClaims(ctx context.Context, h *operation.Handle, ref Ref, origin Origin, names []string) (Written, error) {
	found, err := findClaims(ctx, h, names)
	if err != nil {
		return Written{}, err
	}
	if err := CheckWritable(ref); err != nil {
		return Written{}, err
	}

	// A folder of the host outlives its cluster, so it can have later data even if the cluster is new.
	isOnHost := func(claim claims.Claim) bool { return claim.HostFolder != "" }
	if origin.Unasked && slices.ContainsFunc(found, isOnHost) {
		origin.Substitute = true
	}

	manifest := Manifest{Format: ClaimsFormat, Name: h.Cluster.Name, Claims: map[string]string{}}
	manifest.setOrigin(h, origin)
	for _, name := range names {
		manifest.Claims[name] = name
	}

	var paused claims.Paused
	written, err := writeRecorded(h, ref, manifest, func(to io.Writer) error {
		var err error
		paused, err = claims.Export(ctx, h, found, to)
		return err
	})
	if err != nil {
		return written, err
	}
	return written, paused.Await(ctx, h)
}

// RestoreClaims gives claims the data in a file, which the caller has verified. members comes from Manifest.Members.
// done is set once the claims have the data, even if there is an error too.
func RestoreClaims(
	ctx context.Context, h *operation.Handle, file *File, members map[string]string,
) (done bool, err error) {
	found, err := findClaims(ctx, h, slices.Sorted(maps.Keys(members)))
	if err != nil {
		return false, err
	}
	for _, claim := range found {
		if claim.HostFolder != "" {
			h.Cluster.Log.Info(fmt.Sprintf(
				"The claim %s is the host's folder %s, which is overwritten", claim.Name, claim.HostFolder))
		}
	}

	paused, done, err := claims.Import(ctx, h, found, claims.Archive{Members: members, Open: file.contents})
	if done {
		h.FailureNote = "The claims have the saved data."
	}
	if err != nil {
		return done, err
	}
	return done, paused.Await(ctx, h)
}

// findClaims observes the cluster, and finds the claims' folders. It refuses a cluster whose pods can't be paused.
func findClaims(ctx context.Context, h *operation.Handle, names []string) ([]claims.Claim, error) {
	if err := h.ExaminePresent(ctx); err != nil {
		return nil, err
	}
	c := h.Cluster

	// Claims can be saved from a cluster with any count of nodes.
	const nodeCount = 1
	if err := CheckCluster(c.Driver, nodeCount, c.HasKubernetes()); err != nil {
		return nil, err
	}
	if problem := c.MachineProblem(c.Nodes...); problem != "" || c.API == nil {
		return nil, fmt.Errorf("claims need a cluster that runs, but %s; run `pulumi up` on its resource first",
			cmp.Or(problem, c.Reason))
	}
	return claims.Find(ctx, c, names)
}
