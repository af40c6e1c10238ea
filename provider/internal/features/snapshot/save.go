package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/hostpaths"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// CheckCluster refuses a cluster that can't be saved. driverName is "" when the driver is not known yet.
func CheckCluster(driverName string, nodes int, hasKubernetes bool) error {
	switch {
	case driverName != "" && !driver.IsKIC(driverName):
		return fmt.Errorf("a snapshot needs the docker or podman driver, and the cluster has %s", driverName)
	case nodes > 1:
		return fmt.Errorf("a snapshot needs a cluster of one node, and this has %d, pools included", nodes)
	case !hasKubernetes:
		return errors.New("a snapshot needs Kubernetes, and the cluster has noKubernetes")
	}
	return nil
}

// Save writes the cluster to a file, and leaves it running or stopped as it was. Once the file is written, Save
// describes it even if it also returns an error.
func Save(ctx context.Context, h *operation.Handle, ref Ref, origin Origin) (Written, error) {
	if err := h.ExaminePresent(ctx); err != nil {
		return Written{}, err
	}
	if err := CheckCluster(h.Cluster.Driver, len(h.Cluster.Nodes), h.Cluster.HasKubernetes()); err != nil {
		return Written{}, err
	}
	if err := checkSound(h.Cluster); err != nil {
		return Written{}, err
	}
	if err := CheckWritable(ref); err != nil {
		return Written{}, err
	}

	manifest := Describe(h.Cluster)
	manifest.setOrigin(h, origin)
	if h.Cluster.Status == observe.Stopped {
		return writeCluster(ctx, h, ref, manifest)
	}
	return saveRunning(ctx, h, ref, manifest)
}

// checkSound refuses a broken cluster, whose snapshot must not take the place of a good one.
func checkSound(c *observe.Cluster) error {
	const advice = "run `pulumi up` on its resource first"
	switch {
	case c.Record.Unfinished || c.StateOf(c.Nodes[0]) == job.Removed:
		return fmt.Errorf("the cluster %q is not as it was declared; %s", c.Name, advice)
	case c.Status != observe.Stopped && c.API == nil:
		return fmt.Errorf("the cluster %q can't be saved, because %s; %s", c.Name, c.Reason, advice)
	}
	return nil
}

// saveRunning adds to the manifest what only a running cluster can tell, and writes the file while no pod runs.
func saveRunning(ctx context.Context, h *operation.Handle, ref Ref, manifest Manifest) (Written, error) {
	var err error
	manifest.Workloads, err = h.Cluster.API.HealthyWorkloads(ctx, h.Cluster.Health)
	if err != nil {
		return Written{}, err
	}
	manifest.Claims, err = claimMembers(ctx, h.Cluster)
	if err != nil {
		return Written{}, err
	}
	if err := hostpaths.Note(ctx, h, machines.InSnapshot); err != nil {
		return Written{}, err
	}

	var written Written
	err = withPodsStopped(ctx, h, manifest.Workloads, func() error {
		var err error
		written, err = writeCluster(ctx, h, ref, manifest)
		return err
	})
	return written, err
}

// writeCluster writes the files of the cluster's node as a snapshot.
func writeCluster(ctx context.Context, h *operation.Handle, ref Ref, manifest Manifest) (Written, error) {
	h.Cluster.Log.Status("Writing the snapshot")
	return writeRecorded(h, ref, manifest, func(to io.Writer) error {
		return h.Cluster.Machines.Volumes().Contents().Export(ctx, to)
	})
}

// writeRecorded calls Write, with the name of the temporary file in the cluster's record. After a failure or a kill
// the name stays there, so that the next operation cleans up.
func writeRecorded(
	h *operation.Handle, ref Ref, manifest Manifest, writeContents func(io.Writer) error,
) (Written, error) {
	RemoveTempFile(h.Cluster)
	tempPath := TempPath(ref.Path)
	if err := h.Store.Update(func(record *home.Record) { record.SnapshotTempFile = tempPath }); err != nil {
		return Written{}, err
	}

	written, err := Write(ref, tempPath, manifest, writeContents)
	if err != nil {
		return Written{}, fmt.Errorf("writing %s: %w", ref.Path, err)
	}
	return written, h.Store.Update(forgetTempFile)
}
