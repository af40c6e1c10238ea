package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/claims"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/faststart"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/hostpaths"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/step"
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

// Writer tells the snapshots that one resource takes of a cluster from all others.
func Writer(c *observe.Cluster, owner string) string { return home.Digest(owner + c.ID) }

// Save writes the cluster to a file, and leaves it running or stopped as it was. The file is described
// whenever it was written, even with an error. token goes into it.
func Save(ctx context.Context, h *operation.Handle, path, token string) (written Written, err error) {
	if err := h.Open(ctx); err != nil {
		return written, err
	}
	if err := cmp.Or(CheckOn(h.Driver, len(h.Nodes), h.HasKubernetes()), checkSettled(h.Cluster), CheckWritable(path)); err != nil {
		return written, err
	}
	manifest := Describe(h.Cluster)
	manifest.Token, manifest.Writer = token, Writer(h.Cluster, h.Owner)
	write := func(mayWake func()) (err error) {
		h.Log.Status("Writing the snapshot")
		written, err = export(ctx, h, path, manifest, func(to io.Writer) error {
			node, draft := h.Machines.Volumes().Contents(), machines.Sink{Writer: to, Path: h.Record.Draft}
			switch {
			case faststart.Off():
				return node.Export(ctx, machines.Sink{Writer: to})
			case mayWake == nil:
				return node.Export(ctx, draft)
			}
			return node.ExportAndRelease(ctx, draft, mayWake)
		})
		return err
	}
	if h.Status == observe.Stopped {
		err = write(nil)
		return written, err
	}
	if manifest.Workloads, err = h.API.ReadyWorkloads(ctx); err == nil {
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
	DropDraft(h.Cluster)
	draft := Draft(path)
	err := step.Run(ctx, step.If(h.Record.Draft != "", h.Machines.Volumes().Contents().DropLinks), h.Store.Note(func(r *home.Record) { r.Draft = draft }))
	if err != nil {
		return Written{}, err
	}
	written, err := Write(path, draft, manifest, contents)
	if err != nil {
		return Written{}, fmt.Errorf("writing %s: %w", path, err) // the record has the next operation tidy up
	}
	return written, h.Store.Update(forgetDraft)
}

func forgetDraft(r *home.Record) { r.Draft = "" }

// DropDraft removes what a killed save has left of its file.
func DropDraft(c *observe.Cluster) {
	if _, err := os.Lstat(c.Record.Draft); err == nil {
		if err := os.Remove(c.Record.Draft); err != nil {
			c.Log.Warning("A part of a snapshot, with the cluster's Secrets, is left: " + err.Error())
		}
	}
}

// atRest runs work while nothing writes to the cluster's data, until it ends or says that the pods may wake.
// A stop could move the API's port, and the Cluster's outputs with it, so the node itself keeps running.
func atRest(ctx context.Context, h *operation.Handle, work func(mayWake func()) error, ready kube.Workloads) error {
	node, was := h.Machines.Volumes().Contents(), spec.AsItIs(h.Cluster, h.Status)
	// After a kill, this has the cluster's next update start it afresh.
	if err := h.Store.Update(func(r *home.Record) { r.Unfinished = true }); err != nil {
		return err
	}
	log := h.Log // the handle changes while the pods wake
	wake := sync.OnceValues(func() (time.Time, error) {
		log.Status("Starting the cluster's pods again")
		waking, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		// A run that is cancelled still sets the pods going, if that is quick.
		defer context.AfterFunc(ctx, func() { time.AfterFunc(3*time.Second, cancel) })()
		return node.Wake(waking)
	})
	log.Status("Stopping the cluster's pods")
	err := node.Rest(ctx)
	if err == nil {
		err = work(func() { go func() { _, _ = wake() }() }) // the call below gets the result
	}
	woken, failure := wake()
	h.Amend(func(c *observe.Cluster) { c.Starts.Woken = woken })
	if failure = cmp.Or(failure, ctx.Err()); failure == nil {
		failure = step.Run(ctx,
			step.If(was.Usable, step.On(h.Nodes, boot.NewStarter(h, was).AwaitUsable)),
			step.If(!was.Usable, step.On(h.Probed(nil), h.Poll)),
			h.Store.Note(func(r *home.Record) { r.Unfinished = false }),
			func(ctx context.Context) error { return boot.AwaitWorkloads(ctx, h, ready) },
		)
	}
	if failure != nil {
		h.Aftermath = "If the cluster's pods do not run again, `pulumi up` on its resource starts them."
	}
	return errors.Join(err, failure)
}

// Reconciler clears up after a save or a restore that was cut short.
type Reconciler struct{}

// Plan is part of reconcile.Reconciler.
func (Reconciler) Plan(_ context.Context, s *spec.Spec, c *observe.Cluster) (plan []reconcile.Change, _ error) {
	if c.Record.Draft != "" {
		plan = append(plan, reconcile.Change{Phase: reconcile.Host, Apply: func(ctx context.Context, e *reconcile.Env) error {
			DropDraft(c)
			return e.Machines.Volumes().Sweep(ctx)
		}}, reconcile.Change{Phase: reconcile.Running, Apply: func(ctx context.Context, e *reconcile.Env) error {
			return step.Run(ctx, e.Machines.Volumes().Contents().DropLinks, e.Store.Note(forgetDraft))
		}})
	}
	if c.Record.Staging != nil && s.Declared() {
		plan = append(plan, reconcile.Change{Phase: reconcile.APIReady, Apply: func(ctx context.Context, e *reconcile.Env) error { return claims.Tidy(ctx, e.Handle) }})
	}
	return plan, nil
}
