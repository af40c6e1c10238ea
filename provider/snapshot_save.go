package provider

import (
	"context"
	"errors"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/snapshot"
)

const keptAsItIs = "Nothing is saved, since its path has a snapshot. A change of triggers saves over that"

// saving is one create or update of a Snapshot.
type saving struct {
	run     *run
	manager *cluster.Manager
	ref     cluster.Ref
	path    string
	// writes is set when the cluster is saved. Otherwise the file at the path is the result.
	writes bool
	state  SnapshotState
}

func (s saving) preview(ctx context.Context) (err error) {
	call, log := callOf(ctx), p.GetLogger(ctx)
	switch {
	case !s.writes:
	case s.run.grows(s.ref.Name):
		err = errors.New("a snapshot needs a cluster of one node, and this one gets more")
	default:
		err = s.run.checkAhead(ctx, s.ref, s.manager.Observe, s.manager.CheckSnapshotOf, func(c *cluster.Cluster) error {
			return errors.Join(c.CheckSnapshot(), c.CheckSnapshotData(ctx))
		})
	}
	switch {
	case err != nil || call.unknown("path"):
	case s.writes:
		if err = snapshot.CheckWritable(s.path); err == nil && !snapshot.Vacant(s.path) {
			log.Warning("The cluster is saved again, which overwrites the snapshot at path")
		}
	default:
		var file *snapshot.File
		if file, err = snapshot.Open(s.path); err != nil {
			return snapshot.NotOverwritten(s.path, err)
		}
		log.Info(keptAsItIs)
		err = file.Close()
	}
	if err != nil {
		return err
	}
	// With the path unknown, a cluster that is made from it does not look for a file that is yet to be written.
	return call.previewAs(SnapshotState{}, "clusterName", "clusterId", "minikubeHome", "path", "digest", "sizeBytes")
}

func (s saving) do(ctx context.Context, token string) (_ SnapshotState, err error) {
	var file snapshot.Written
	if !s.writes {
		if file, err = snapshot.Check(ctx, s.path); err != nil {
			return s.state, snapshot.NotOverwritten(s.path, err)
		}
		p.GetLogger(ctx).Info(keptAsItIs)
	} else {
		var c *cluster.Cluster
		if c, file, err = s.manager.Save(ctx, s.ref, s.path, token, request(ctx, nil)); file.Digest == "" {
			return s.state, err
		} else if err != nil {
			err = partial(err)
		}
		s.state.Attachment = attachedTo(s.manager, c)
	}
	return SnapshotState{Attachment: s.state.Attachment, Path: s.path, Digest: file.Digest, SizeBytes: float64(file.Size)}, err
}
