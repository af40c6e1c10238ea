package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/hostpaths"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// CheckOn refuses a cluster that can't be saved. driverName is "" while that is open.
func CheckOn(driverName string, nodes int, hasKubernetes bool) error {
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

// Origin is what a file says of the resource that has saved it.
type Origin struct {
	// Token is that resource's ID.
	Token string
	// Substitute is set when the save takes the place of an earlier one, though no trigger has asked for new data.
	Substitute bool
}

// Writer tells the snapshots that one resource takes of a cluster from all others.
func Writer(c *observe.Cluster, owner string) string { return home.Digest(owner + c.ID) }

// Save writes the cluster to a file, and leaves it running or stopped as it was. The file is described
// whenever it was written, even with an error.
func Save(ctx context.Context, h *operation.Handle, path string, origin Origin) (written Written, err error) {
	if err := h.ExaminePresent(ctx); err != nil {
		return written, err
	}
	if err := cmp.Or(CheckOn(h.Cluster.Driver, len(h.Cluster.Nodes), h.Cluster.HasKubernetes()), checkSettled(h.Cluster), CheckWritable(path)); err != nil {
		return written, err
	}
	manifest := Describe(h.Cluster)
	manifest.Token, manifest.Substitute = origin.Token, origin.Substitute
	manifest.Writer = Writer(h.Cluster, h.Owner)
	write := func() (err error) {
		h.Cluster.Log.Status("Writing the snapshot")
		written, err = export(ctx, h, path, manifest, func(to io.Writer) error {
			return h.Cluster.Machines.Volumes().Contents().Export(ctx, to)
		})
		return err
	}
	if h.Cluster.Status == observe.Stopped {
		err = write()
		return written, err
	}
	if manifest.Workloads, err = h.Cluster.API.HealthyWorkloads(ctx, h.Cluster.Health); err == nil {
		manifest.Claims, err = savedClaims(ctx, h.Cluster)
	}
	if err == nil {
		err = hostpaths.Note(ctx, h, machines.InSnapshot)
	}
	if err == nil {
		err = atRest(ctx, h, write, manifest.Workloads)
	}
	return written, err
}

// checkSettled keeps a broken cluster from taking the place of a good snapshot.
func checkSettled(c *observe.Cluster) error {
	switch {
	case c.Record.Unfinished || c.StateOf(c.Nodes[0]) == job.Removed:
		return fmt.Errorf("the cluster %q is not as it was declared; run `pulumi up` on its resource first", c.Name)
	case c.Status != observe.Stopped && c.API == nil:
		return fmt.Errorf("the cluster %q can't be saved, because %s; run `pulumi up` on its resource first", c.Name, c.Reason)
	}
	return nil
}

func export(ctx context.Context, h *operation.Handle, path string, manifest Manifest, contents func(io.Writer) error) (Written, error) {
	RemoveTempFile(h.Cluster)
	draft := TempPath(path)
	if err := h.Store.Update(func(r *home.Record) { r.SnapshotTempFile = draft }); err != nil {
		return Written{}, err
	}
	written, err := Write(path, draft, manifest, contents)
	if err != nil {
		return Written{}, fmt.Errorf("writing %s: %w", path, err) // the record has the next operation tidy up
	}
	return written, h.Store.Update(forgetDraft)
}

func forgetDraft(r *home.Record) { r.SnapshotTempFile = "" }

// RemoveTempFile removes what a killed save has left of its file.
func RemoveTempFile(c *observe.Cluster) {
	if _, err := os.Lstat(c.Record.SnapshotTempFile); err == nil {
		if err := os.Remove(c.Record.SnapshotTempFile); err != nil {
			c.Log.Warning("A part of a snapshot, with the cluster's Secrets, is left: " + err.Error())
		}
	}
}

// atRest runs work while nothing writes to the cluster's data. The node itself keeps running, since a stop could move
// the API's port, and the Cluster's outputs with it.
func atRest(ctx context.Context, h *operation.Handle, work func() error, ready kube.Workloads) error {
	node, was := h.Cluster.Machines.Volumes().Contents(), spec.TargetFor(h.Cluster, h.Cluster.Status)
	// After a kill, this has the cluster's next update start it afresh.
	if err := h.Store.Update(func(r *home.Record) { r.Unfinished = true }); err != nil {
		return err
	}
	h.Cluster.Log.Status("Stopping the cluster's pods")
	err := node.StopPods(ctx)
	if err == nil {
		err = work()
	}
	h.Cluster.Log.Status("Starting the cluster's pods again")
	woken, failure := wake(ctx, node)
	h.Amend(func(c *observe.Cluster) { c.Starts.PodsRestarted = woken })
	if failure = cmp.Or(failure, ctx.Err()); failure == nil {
		failure = step.Run(ctx,
			step.If(was.Usable, step.On(h.Cluster.Nodes, boot.NewStarter(h, was).AwaitUsable)),
			step.If(!was.Usable, step.On(h.Probed(nil), h.Poll)),
			h.Store.Note(func(r *home.Record) { r.Unfinished = false }),
			func(ctx context.Context) error { return boot.AwaitWorkloads(ctx, h, kube.Comeback{Pods: ready}) },
		)
	}
	if failure != nil {
		h.FailureNote = "If the cluster's pods do not run again, `pulumi up` on its resource starts them."
	}
	return errors.Join(err, failure)
}

// wake starts the node's pods again. After a cancellation it still gets a few seconds for that.
func wake(ctx context.Context, node machines.Contents) (time.Time, error) {
	waking, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(3*time.Second, cancel) })
	defer stop()
	return node.StartPods(waking)
}
