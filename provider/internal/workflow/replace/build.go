package replace

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/loops"
)

// makeCluster builds the cluster, or finishes one that an earlier create has built. The name must have passed
// checkName.
func (cr *Creation) makeCluster(ctx context.Context) error {
	if err := cr.h.Examine(ctx); err != nil {
		return err
	}
	buildErr := cr.resumeOrBuild(ctx)

	// The stack tracks a claimed cluster even if its build has failed. But after a cancellation the caller may be
	// dead, so the cluster stays a leftover that the next create can resume.
	if !cr.Claimed || ctx.Err() != nil {
		return buildErr
	}
	trackErr := markTracked(cr.h)
	if buildErr != nil {
		return buildErr
	}
	return trackErr
}

// markTracked records that the stack holds the cluster. It tries both of its writes, even if the first fails.
func markTracked(h *operation.Handle) error {
	holdErr := h.Cluster.Site.Hold(h.Cluster.Profile, home.Digest(h.Owner))
	recordErr := h.Store.Update(func(r *home.Record) { r.Tracked = true })
	if holdErr != nil {
		return holdErr
	}
	return recordErr
}

func (cr *Creation) resumeOrBuild(ctx context.Context) error {
	if inputs, canResume := cr.resumable(ctx); canResume {
		return cr.resume(ctx, inputs)
	}

	release, err := ipam.SubnetOf(cr.h.Cluster, cr.Spec.Values).Lock(ctx, cr.h.Cluster.Log)
	if err != nil {
		return err
	}
	defer release()

	if err := cr.claimName(ctx); err != nil {
		return err
	}
	return cr.build(ctx)
}

// origin identifies the snapshot that the cluster is made from, or is "".
func (cr *Creation) origin() string {
	if cr.Restore == nil {
		return ""
	}
	return cr.Restore.ID()
}

func (cr *Creation) inputsDigest() string { return home.Digest(fmt.Sprint(cr.Spec.Values)) }

// resumable reports whether the name has a leftover that can be brought to the inputs in place. If so, it also returns
// the inputs of that update.
func (cr *Creation) resumable(ctx context.Context) (loops.Inputs, bool) {
	c := cr.h.Cluster
	if c.Presence != observe.Present || c.Record.Origin != cr.origin() {
		return loops.Inputs{}, false
	}

	inputs := loops.Inputs{Old: cr.Spec.Values, Next: &cr.Spec.Parsed, Creates: true}
	if c.Record.InputsDigest != cr.inputsDigest() {
		// The leftover was made from other inputs, which only the cluster itself can still tell.
		inputs.Old = loops.Import(ctx, c)
	}
	plan, err := loops.ForCluster(loops.Resolve(c, inputs)).Plan(ctx, c)
	if err != nil {
		return loops.Inputs{}, false
	}
	return inputs, plan.Needs() != reconcile.Replace && plan.Refusal() == nil
}

// resume finishes a leftover. It gives the leftover a new ID, since a stack that holds the old ID goes on to delete
// the cluster with that ID.
func (cr *Creation) resume(ctx context.Context, inputs loops.Inputs) error {
	h := cr.h
	h.Cluster.Log.Status("Finishing the cluster that an interrupted create left")

	id := newID()
	err := h.Store.Update(func(r *home.Record) {
		r.ID = id
		r.FormerIDs = append(r.FormerIDs, h.Cluster.ID)
		r.Predecessor = cr.Predecessor.ID
		r.Unfinished = true
		r.Tracked = false
	})
	if err != nil {
		return err
	}
	h.Amend(func(c *observe.Cluster) { c.ID = id })
	cr.Claimed = true

	s := loops.Resolve(h.Cluster, inputs)
	return loops.Update(ctx, h, s, loops.ForCluster(s), nil)
}

// newID returns a random cluster ID.
func newID() string { return home.Digest(rand.Text()) }

// claimName moves any leftover out of the way, and writes a new record that gives the name to this resource.
func (cr *Creation) claimName(ctx context.Context) error {
	h := cr.h
	cr.orphanHomes = set.Union(cr.orphanHomes, h.Cluster.Record.OrphanHomes)
	if h.Cluster.Presence != observe.Absent {
		if err := clearLeftover(ctx, h); err != nil {
			return err
		}
		if err := cr.locateAgain(ctx); err != nil {
			return err
		}
	}
	if err := ipam.SubnetOf(h.Cluster, cr.Spec.Values).Check(ctx, h.Cluster); err != nil {
		return err
	}

	id := newID()
	err := h.Store.Update(func(r *home.Record) {
		*r = home.Record{
			ID:           id,
			Owner:        home.Digest(h.Owner),
			Predecessor:  cr.Predecessor.ID,
			InputsDigest: cr.inputsDigest(),
			Origin:       cr.origin(),
			Unfinished:   true,
			OrphanHomes:  cr.orphanHomes,
			LimitsCPUs:   cr.Spec.LimitsCPUs,
		}
	})
	if err != nil {
		_ = os.RemoveAll(h.Cluster.Path()) // an empty folder would make the name look taken
		return err
	}

	h.Amend(func(c *observe.Cluster) {
		c.ID = id
		c.Presence = observe.HalfBuilt
	})
	cr.Claimed = true
	cr.fromScratch = true
	return nil
}

// build makes the cluster under its claimed name. If that fails before minikube has made a machine, a volume or a
// network, build gives the name up again.
func (cr *Creation) build(ctx context.Context) error {
	buildErr := loops.Build(ctx, cr.h, cr.Spec, cr.Restore)
	if buildErr == nil || ctx.Err() != nil {
		return buildErr
	}

	c := cr.h.Cluster
	hasProfile := home.Exists(c.Path(home.ConfigFile))
	hasMachine := home.Exists(c.Home.MachinePath(c.Name))
	if c.Record.Built || hasProfile || hasMachine {
		return buildErr
	}
	if err := os.RemoveAll(c.Path()); err == nil {
		cr.Claimed = false
	}
	return buildErr
}
