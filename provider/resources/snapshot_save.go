package resources

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/claims"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/hostpaths"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

const keptAsItIs = "Nothing is saved, since its path has a snapshot. A change of triggers saves over that"

const substituteWarning = "The earlier save is not at its path, so the cluster's present data is saved there. " +
	"A Restore refuses that file until this Snapshot's triggers change"

// saving is one create or update of a Snapshot.
type saving struct {
	run  *instance.Run
	site *observe.Site
	ref  observe.Ref
	path string
	// claims is nil for a whole cluster.
	claims []string
	// writes is set when the cluster is saved. Otherwise the file at the path is the result.
	writes bool
	origin snapshot.Origin
	state  SnapshotState
}

func (s saving) preview(ctx context.Context) (err error) {
	call, log := protocol.CallOf(ctx), protocol.Log(ctx)
	switch {
	case !s.writes:
	case s.claims != nil || call.Unknown("claims"):
		err = checkForClaims(ctx, s.run, s.site, s.ref, s.claims...)
	case s.run.Grows(s.ref.Name):
		err = errors.New("a snapshot needs a cluster of one node, and this one gets more")
	default:
		err = checkAhead(ctx, s.run, s.ref, s.site.Observe, func(inputs *options.Parsed) error {
			return snapshot.CheckOn(s.site.Library.Known(inputs, options.Driver).String(), inputs.Values.NodeCount(), !inputs.Values[options.NoKubernetes].Bool())
		}, func(c *observe.Cluster) error {
			return errors.Join(snapshot.CheckOn(c.Driver, len(c.Nodes), c.HasKubernetes()), hostpaths.Check(ctx, c, machines.InSnapshot))
		})
	}
	switch {
	case err != nil || call.Unknown("path"):
	case s.writes:
		s.run.NoteSave(s.path, instance.PlannedSave{Claims: s.claims, Substitute: s.origin.Substitute})
		if err = snapshot.CheckWritable(s.path); err == nil && !snapshot.Vacant(s.path) {
			log.Warning("Saving again overwrites the snapshot that its path has")
		}
		if s.origin.Substitute {
			log.Warning(substituteWarning)
		}
	default:
		if err = s.checkKept(call); err == nil {
			log.Info(keptAsItIs)
		}
	}
	if err != nil {
		return err
	}
	// With the path unknown, a cluster that is made from it does not look for a file that is yet to be written.
	return call.PreviewAs(SnapshotState{}, "clusterName", "clusterId", "minikubeHome", "path", "digest", "sizeBytes")
}

// checkKept fails unless the file at the path can be the result.
func (s saving) checkKept(call *protocol.Call) error {
	file, err := snapshot.Open(s.path)
	if err == nil {
		defer file.Close()
		s.run.NoteSave(s.path, instance.PlannedSave{Claims: slices.Sorted(maps.Keys(file.Claims)), Substitute: file.Substitute})
	}
	if err == nil && !call.Unknown("claims") {
		err = file.Holds(s.claims)
	}
	if err != nil {
		return snapshot.NotOverwritten(s.path, err)
	}
	return nil
}

// checkForClaims is for a preview. It only warns of a missing one among the names, which the same run may make.
func checkForClaims(ctx context.Context, run *instance.Run, site *observe.Site, ref observe.Ref, names ...string) error {
	return checkAhead(ctx, run, ref, site.SharedObserve, func(inputs *options.Parsed) error {
		return snapshot.CheckOn(site.Library.Known(inputs, options.Driver).String(), 1, !inputs.Values[options.NoKubernetes].Bool())
	}, func(c *observe.Cluster) error {
		if len(names) > 0 && c.API != nil {
			if missing := claims.Missing(ctx, c.API, names); missing != nil {
				protocol.Log(ctx).Warning(missing.Error())
			}
		}
		if err := snapshot.CheckOn(c.Driver, 1, c.HasKubernetes()); err != nil {
			return err
		}
		_, err := locateClaims(ctx, run, c, names)
		return err
	})
}

// locateClaims is for a preview. It finds none on a cluster that does not run, or whose mounts this run changes.
func locateClaims(ctx context.Context, run *instance.Run, c *observe.Cluster, names []string) ([]claims.Claim, error) {
	mounts, planned := run.PlannedMounts(c.Name)
	if len(names) == 0 || c.API == nil || planned && !slices.Equal(mounts, c.HostMounts()) {
		return nil, nil
	}
	return claims.Preview(ctx, c, names)
}

func (s saving) do(ctx context.Context) (_ SnapshotState, err error) {
	var file snapshot.Written
	if !s.writes {
		if err := s.checkKept(protocol.CallOf(ctx)); err != nil {
			return s.state, err
		}
		if file, err = snapshot.Check(ctx, s.path); err != nil {
			return s.state, snapshot.NotOverwritten(s.path, err)
		}
		protocol.Log(ctx).Info(keptAsItIs)
	} else {
		var c *observe.Cluster
		c, err = operation.Run(ctx, s.site, "snapshot", s.ref, protocol.Request(ctx), func(h *operation.Handle) (err error) {
			if s.claims != nil {
				file, err = snapshot.SaveClaims(ctx, h, s.path, s.origin, s.claims)
			} else {
				file, err = snapshot.Save(ctx, h, s.path, s.origin)
			}
			return err
		})
		if file.Digest == "" {
			return s.state, err
		}
		if s.origin.Substitute {
			protocol.Log(ctx).Warning(substituteWarning)
		}
		s.state.Attachment = attachedTo(c)
	}
	return SnapshotState{Attachment: s.state.Attachment, Path: s.path, Digest: file.Digest, SizeBytes: float64(file.Size)}, protocol.Partial(err)
}
