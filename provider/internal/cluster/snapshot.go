package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/snapshot"
)

func checkSavable(driverName string, nodes int, hasKubernetes bool) error {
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

// CheckSnapshot refuses a cluster that can't be saved.
func (c *Cluster) CheckSnapshot() error {
	return checkSavable(c.Driver, len(c.Config.Nodes), c.HasKubernetes())
}

// CheckSnapshotOf is CheckSnapshot for a cluster that is to have those inputs.
func (m *Manager) CheckSnapshotOf(planned *options.Parsed) error {
	return checkSavable(m.Library.Known(planned, options.Driver).String(), planned.Values.NodeCount(), !planned.Values[options.NoKubernetes].Bool())
}

func (c *Cluster) manifest() snapshot.Manifest {
	nodeConfig, _ := c.NodeConfig() // it decides only a warning
	return snapshot.Describe(c.Profile, options.Save(func(name string) options.Value {
		o := options.Named(name)
		stored, known := c.manager.stored(c, o)
		switch {
		case name == options.KubernetesVersion:
			return options.Value{c.Config.KubernetesConfig.KubernetesVersion}
		case !known:
			return nodeConfigValues(nodeConfig)[name]
		case settingsOf(o, stored) != nil:
			return c.manager.withoutAutomatic(o, stored)
		}
		return stored
	}))
}

// Save writes the cluster to a file, and leaves it running or stopped as it was. The file is described
// whenever it was written, even with an error. token goes into it.
func (m *Manager) Save(ctx context.Context, ref Ref, path, token string, request Request) (c *Cluster, written snapshot.Written, err error) {
	c, err = m.operate(ctx, "snapshot", ref, request, func(c *Cluster) error {
		if err := inOrder(ctx, c.open, local(c.CheckSnapshot), local(c.checkSettled), local(func() error { return snapshot.CheckWritable(path) })); err != nil {
			return err
		}
		manifest := c.manifest()
		manifest.Token, manifest.Writer = token, c.Writer(request.Owner)
		write := func(ctx context.Context) (err error) {
			written, err = c.writeSnapshot(ctx, path, manifest)
			return err
		}
		if c.Status == Stopped {
			return write(ctx)
		}
		ready, err := c.api.ReadyWorkloads(ctx)
		if manifest.Workloads = ready; err != nil {
			return err
		}
		if err := c.noteHostPaths(ctx, machines.InSnapshot); err != nil {
			return err
		}
		return c.atRest(ctx, write, ready)
	})
	return c, written, err
}

// Writer tells the snapshots that one resource takes of this cluster from all others.
func (c *Cluster) Writer(owner string) string { return home.Digest(owner + c.ID) }

// checkSettled keeps a broken cluster from taking the place of a good snapshot.
func (c *Cluster) checkSettled() error {
	switch {
	case c.Record.Unfinished || c.stateOf(c.Config.Nodes[0]) == job.Removed:
		return fmt.Errorf("the cluster %q is not as it was declared; run `pulumi up` on its resource first", c.Name)
	case c.Status != Stopped && c.api == nil:
		return fmt.Errorf("the cluster %q can't be saved, because %s; run `pulumi up` on its resource first", c.Name, c.Trouble)
	}
	return nil
}

func (c *Cluster) writeSnapshot(ctx context.Context, path string, manifest snapshot.Manifest) (snapshot.Written, error) {
	c.dropDraft()
	c.Record.Draft = snapshot.Draft(path, c.ID)
	if err := c.saveRecord(); err != nil {
		return snapshot.Written{}, err
	}
	c.log.Status("Writing the snapshot")
	written, err := snapshot.Write(path, c.Record.Draft, manifest, func(to io.Writer) error { return c.machines.Volumes().Export(ctx, "", to) })
	if c.Record.Draft = ""; err != nil {
		return snapshot.Written{}, errors.Join(fmt.Errorf("writing %s: %w", path, err), c.saveRecord())
	}
	return written, c.saveRecord()
}

// dropDraft removes what a killed save has left of its file. The record has yet to be saved.
func (c *Cluster) dropDraft() {
	if _, err := os.Lstat(c.Record.Draft); err == nil {
		if err := os.Remove(c.Record.Draft); err != nil {
			c.log.Warning("A part of a snapshot, with the cluster's Secrets, is left: " + err.Error())
		}
	}
	c.Record.Draft = ""
}

// atRest runs work while nothing writes to the cluster's data. A stop could move the API's port, and
// the Cluster's outputs with it, so the node itself keeps running.
func (c *Cluster) atRest(ctx context.Context, work step, ready kube.Workloads) error {
	node, usable, w := c.machines.Volumes(), c.Status == Running, newWaiter(c, nil)
	// After a kill, this has the cluster's next update start it afresh.
	c.Record.Unfinished = true
	if err := c.saveRecord(); err != nil {
		return err
	}
	c.log.Status("Stopping the cluster's pods")
	err := inOrder(ctx, node.Rest, work)

	c.log.Status("Starting the cluster's pods again")
	waking, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	// A run that is cancelled still sets the pods going, if that is quick.
	defer context.AfterFunc(ctx, func() { time.AfterFunc(3*time.Second, cancel) })()
	var failure error
	c.woken, failure = node.Wake(waking)
	if failure = cmp.Or(failure, ctx.Err()); failure == nil {
		failure = inOrder(ctx,
			when(usable, func(ctx context.Context) error { return w.awaitUsable(ctx, c.Config.Nodes) }),
			when(!usable, func(ctx context.Context) error { return w.pollHealth(ctx, noTrouble) }),
			local(func() error { c.Record.Unfinished = false; return c.saveRecord() }),
			w.awaitWorkloads(ready),
		)
	}
	if failure != nil {
		c.aftermath = "If the cluster's pods do not run again, `pulumi up` on its resource starts them."
	}
	return errors.Join(err, failure)
}

// awaitWorkloads only warns of one that does not come back: it may need something that depends on this resource.
func (w waiter) awaitWorkloads(ready kube.Workloads) step {
	return func(ctx context.Context) error {
		c := w.c
		err := w.pollHealth(ctx, func(ctx context.Context) string { return c.api.WorkloadTrouble(ctx, c.health, ready) })
		if errors.Is(err, errWaitedOut) {
			c.log.Warning("Not every saved workload runs again: " + err.Error())
			return nil
		}
		return err
	}
}
