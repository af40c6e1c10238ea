package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Lineage says what a create follows.
type Lineage struct {
	// Predecessor is the cluster that the stack holds for the resource, where Pulumi has shown it, and
	// Home its folder. A replacement that Pulumi forces shows none.
	Predecessor Ref
	Home        string
	// Retry is the ID of what an earlier try of the same create has left.
	Retry string
}

// Create makes a cluster and waits until it is usable. When it fails with a cluster, that is what
// exists and must be tracked. It erases no cluster that was ever built.
func (m *Manager) Create(ctx context.Context, lineage Lineage, request Request) (*Cluster, error) {
	from, restoring, err := m.openOrigin(ctx, &options.Parsed{Values: request.Values})
	if err != nil {
		return nil, errors.New(oplog.Redactor(request.Secrets)(err.Error()))
	}
	defer from.close()
	request.Values = restoring.Values
	creation := &creation{Request: request, Lineage: lineage, from: from}
	c, err := m.operate(ctx, "create", m.refFor(request.Values), request, func(c *Cluster) error {
		creation.c = c
		return creation.run(ctx)
	}, lineage.Predecessor.Name)
	firstTryStands := c != nil && lineage.Retry != "" && c.ID == lineage.Retry
	if !creation.claimed && !firstTryStands {
		return nil, err
	}
	return c, err
}

func (m *Manager) refFor(values options.Values) Ref {
	return Ref{Name: values[options.ClusterName].String(), Driver: m.Library.Effective(values, options.Driver).String()}
}

// creation is one run of Create.
type creation struct {
	Request
	Lineage
	// from is nil for an empty cluster.
	from *origin
	// c is whatever has the new cluster's name.
	c *Cluster
	// claimed is set while the stack must track c, and fresh when this run has built c from nothing.
	claimed, fresh bool
	// orphanHomes are those of a predecessor, which may have no record left to hold them.
	orphanHomes []string
}

func (n *creation) run(ctx context.Context) error {
	runtime := n.c.manager.Library.Effective(n.Values, options.ContainerRuntime).String()
	if err := errors.Join(n.c.checkRegistries(ctx, n.Values, runtime), n.c.manager.CheckNew(ctx, n.Lineage, &options.Parsed{Values: n.Values})); err != nil {
		return err
	}
	n.findPredecessor(ctx)
	if n.Predecessor.ID == "" {
		return inOrder(ctx, n.checkName, n.make)
	}
	found := false
	err := n.c.with(ctx, n.Home, n.Predecessor, func(old *Cluster) error {
		found = true
		return n.replace(ctx, old)
	})
	if !found && errors.Is(err, ErrForeign) {
		return inOrder(ctx, n.checkName, n.make)
	}
	return err
}

// findPredecessor makes up for what Pulumi leaves unsaid when it forces a replacement.
func (n *creation) findPredecessor(ctx context.Context) {
	c := n.c
	if n.ours() && !n.leftover() && (n.Predecessor.ID == "" || n.Predecessor.Name == c.Name) {
		n.Predecessor, n.Home = c.ref(), c.manager.Home.Dir
	}
	for _, begun := range c.manager.Home.Handovers() {
		if n.Predecessor.ID != "" || begun.Owner != home.Digest(n.Owner) {
			continue
		}
		ref := Ref{Name: begun.Name, ID: begun.ID}
		if old, err := c.manager.locate(ctx, ref, c.log); err != nil || old.HeldBy(c.manager.Holder(n.Owner)) || !old.heldElsewhere(begun.Owner) {
			n.Predecessor, n.Home = ref, c.manager.Home.Dir
		}
	}
}

// ours reports whether this resource made the cluster with the name, and not its twin in another checkout.
func (n *creation) ours() bool {
	c := n.c
	related := n.Predecessor.ID != "" && (c.ID == n.Predecessor.ID || c.Record.Predecessor == n.Predecessor.ID)
	return c.ownedBy(home.Digest(n.Owner)) && (!c.Record.Tracked && !c.heldElsewhere(c.Record.Owner) || related || c.HeldBy(c.manager.Holder(n.Owner)))
}

// leftover reports whether an earlier create of this resource has the name, and no stack is known to hold it.
// A stack that still holds its predecessor was killed just before it could.
func (n *creation) leftover() bool {
	record := n.c.Record
	return n.ours() && (!record.Tracked || n.c.ID == n.Retry || n.Predecessor.ID != "" && record.Predecessor == n.Predecessor.ID)
}

// checkName fails unless the name is free, or is held by a leftover.
func (n *creation) checkName(ctx context.Context) error {
	c := n.c
	switch err := c.manager.kubeconfig.Check(c.Name, c.Record.Server); {
	case err != nil || n.leftover():
		return err
	case c.Presence != Absent && n.ours():
		return fmt.Errorf("%w: an earlier cluster of this resource is still named %q. Pulumi has yet to delete it, or has retained it. "+
			"Finish an `up` under the present name first, or run `minikube delete -p %[2]s`", machines.ErrTaken, c.Name)
	case c.Presence != Absent:
		return fmt.Errorf("%w: a cluster or container named %q exists. Choose another clusterName, or import the cluster. "+
			"If this stack holds it and is to replace it, add --refresh", machines.ErrTaken, c.Name)
	}
	return c.machines.CheckFree(ctx)
}

// lookAgain is for when the name's holder has gone.
func (n *creation) lookAgain(ctx context.Context) error {
	return n.c.find(ctx, n.c.manager.refFor(n.Values))
}

// make builds the cluster, or finishes one that an earlier create built.
func (n *creation) make(ctx context.Context) error {
	c := n.c
	if err := c.examine(ctx); err != nil {
		return err
	}
	var err error
	if declared, fits := n.resumable(ctx); fits {
		err = n.resume(ctx, declared)
	} else {
		err = n.holdingSubnet(ctx, n.claim, n.build)
	}
	// After a cancellation the caller may be dead, and the next create must be able to resume.
	if n.claimed && ctx.Err() == nil {
		c.Record.Tracked = true
		err = cmp.Or(err, c.Hold(c.manager.Holder(n.Owner)), c.saveRecord())
	}
	return err
}

func (n *creation) recipe() string { return home.Digest(fmt.Sprint(n.Values)) }

// resumable returns the inputs of a leftover that can be brought to the request in place.
func (n *creation) resumable(ctx context.Context) (options.Values, bool) {
	c, declared := n.c, n.Values
	if c.Presence != Present || c.Record.Origin != n.from.identity() {
		return nil, false
	}
	if c.Record.Recipe != n.recipe() {
		declared = c.manager.Inputs(ctx, c)
	}
	plan, err := c.manager.Plan(c, declared, &options.Parsed{Values: n.Values})
	return declared, err == nil && !plan.Needs(options.Replace)
}

// resume gives the leftover a new ID, since a stack that holds the old one goes on to delete that.
func (n *creation) resume(ctx context.Context, declared options.Values) error {
	c := n.c
	c.log.Status("Finishing the cluster that an interrupted create left")
	c.Record.Formerly = append(c.Record.Formerly, c.ID)
	c.ID = home.Digest(rand.Text())
	c.Record.ID, c.Record.Predecessor, c.Record.Unfinished, c.Record.Tracked = c.ID, n.Predecessor.ID, true, false
	if err := c.saveRecord(); err != nil {
		return err
	}
	n.claimed = true
	return c.update(ctx, declared, n.Request, true)
}

// claim clears the name of a leftover, and marks it as this resource's.
func (n *creation) claim(ctx context.Context) error {
	c := n.c
	n.orphanHomes = union(n.orphanHomes, c.Record.OrphanHomes)
	if err := inOrder(ctx, when(c.Presence != Absent, c.dispose, n.lookAgain), n.checkSubnet); err != nil {
		return err
	}
	c.ID, c.Presence = home.Digest(rand.Text()), HalfBuilt
	*c.Record = home.Record{
		Format: home.RecordFormat, Owner: home.Digest(n.Owner), ID: c.ID, Predecessor: n.Predecessor.ID, Recipe: n.recipe(),
		Origin: n.from.identity(), Unfinished: true, StartArgs: startArgs(n.Values), OrphanHomes: n.orphanHomes,
		LimitsCPUs: c.manager.Library.Gives(n.Values, options.Cpus),
	}
	if err := c.saveRecord(); err != nil {
		_ = os.RemoveAll(c.Path()) // an empty folder would make the name look taken
		return err
	}
	n.claimed, n.fresh = true, true
	return nil
}

func (n *creation) build(ctx context.Context) error {
	c := n.c
	s := newStarter(c, n.Values)
	if n.from != nil {
		s.restore = &restore{origin: n.from}
	}
	if err := s.build(ctx); err != nil {
		if ctx.Err() == nil && c.nothingBuilt() && os.RemoveAll(c.Path()) == nil {
			n.claimed = false
		}
		return err
	}
	return inOrder(ctx, s.configureRunning, s.settle(newAddons(s.waiter, n.Values, nil, true)), s.awaitRestored, s.finish)
}
