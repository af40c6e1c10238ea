package operation

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kubeconfig"
)

// Handle gives an operation access to its cluster.
type Handle struct {
	// Cluster is the latest observation, with the latest profile. The handle's methods and each write to Store put
	// another one here, so read the field again after such a call.
	Cluster *observe.Cluster
	Store   *home.Store
	Jobs    job.Client
	// Owner identifies the resource that has asked for the operation.
	Owner string
	// Timeout limits each wait.
	Timeout time.Duration
	// FailureNote is added to the operation's error. It tells the user in what state the failure has left things.
	FailureNote string

	site      *observe.Site
	nodesOnly bool
	// locked names the locks that the operation holds, through this handle or another.
	locked []string
	// releases has the function that releases each lock which this handle has taken.
	releases map[string]func()
}

func newHandle(site *observe.Site, log *oplog.Log, owner string, nodesOnly bool) *Handle {
	h := &Handle{Store: &home.Store{}, Owner: owner, site: site, nodesOnly: nodesOnly, releases: map[string]func(){}}
	h.Store.OnChange = func(p *home.Profile) {
		h.Amend(func(c *observe.Cluster) { c.Profile = p })
	}
	h.Jobs = job.Client{Runner: site.World.RunJob, Store: h.Store, Log: log, Prepare: h.writeWorkerKubeconfig}
	return h
}

// writeWorkerKubeconfig runs before each job, and gives the worker the API server's current address.
func (h *Handle) writeWorkerKubeconfig() error {
	if h.Cluster.Access == nil {
		return nil
	}
	return kubeconfig.WritePrivate(h.Cluster.Profile, h.Cluster.Access.Host)
}

// Amend replaces the latest observation with an edited copy. It records what the operation knows without observing
// the cluster again.
func (h *Handle) Amend(edit func(*observe.Cluster)) {
	next := *h.Cluster
	edit(&next)
	h.setCluster(&next)
}

// setCluster makes c the latest observation, and points the store at its profile. c may be nil.
func (h *Handle) setCluster(c *observe.Cluster) {
	h.Cluster = c
	if c != nil {
		h.Store.Profile = c.Profile
		h.Store.ID = c.ID
	}
}

// Locate finds the cluster's files and containers again, and asks nothing of the cluster itself. After a failure the
// handle keeps its last observation.
func (h *Handle) Locate(ctx context.Context, ref observe.Ref) error {
	c, err := h.site.LocateFor(ctx, ref, h.Jobs)
	if err != nil {
		h.setCluster(h.Cluster) // LocateFor may have put another profile into the store
		return err
	}

	if h.Cluster == nil {
		h.Timeout = savedTimeout(c)
	} else {
		c.Starts = h.Cluster.Starts
	}
	h.setCluster(c)
	c.Log.Hide(oplog.WorthHiding(c.FreeFormEntries()))
	return nil
}

// savedTimeout returns the waitTimeout in the cluster's record, since only the Cluster resource knows that input.
func savedTimeout(c *observe.Cluster) time.Duration {
	for _, arg := range c.Record.StartArgs {
		if limit, found := strings.CutPrefix(arg, "--wait-timeout="); found {
			return options.Value{limit}.Duration()
		}
	}
	return c.Site.Library.Effective(nil, options.WaitTimeout).Duration()
}

// Examine adds the cluster's health to the latest observation. It wakes a cluster that the auto-pause addon has paused.
func (h *Handle) Examine(ctx context.Context) error {
	c, err := h.Cluster.Examine(ctx)
	if err != nil {
		return err
	}
	h.setCluster(c)
	return nil
}

// LearnStates makes sure that the machines' states are known. It calls Examine only if the driver needs that.
func (h *Handle) LearnStates(ctx context.Context) error {
	if h.Cluster.Machines.State(h.Cluster.Name) != job.Unknown {
		return nil
	}
	return h.Examine(ctx)
}

// ExaminePresent calls Examine, and fails unless the cluster is present.
func (h *Handle) ExaminePresent(ctx context.Context) error {
	if err := h.Examine(ctx); err != nil {
		return err
	}
	return h.Cluster.RequirePresent()
}

// Reload calls Locate and Examine, after a step has changed the cluster. After a failure the handle keeps its last
// observation.
func (h *Handle) Reload(ctx context.Context) error {
	before := h.Cluster
	if err := h.observeAgain(ctx); err != nil {
		h.setCluster(before)
		return err
	}
	return nil
}

func (h *Handle) observeAgain(ctx context.Context) error {
	if err := h.Locate(ctx, h.Cluster.Ref()); err != nil {
		return err
	}
	if err := h.Examine(ctx); err != nil {
		return err
	}
	if h.Cluster.Presence != observe.Present {
		return fmt.Errorf("the cluster %q disappeared during the operation", h.Cluster.Name)
	}
	return nil
}

// Probe asks the API server again, and puts its answer into the latest observation.
func (h *Handle) Probe(ctx context.Context) error {
	c, err := h.Cluster.Probe(ctx)
	h.Cluster = c
	return err
}

// AwaitRecovery gives the cluster some time to become usable again, and then reloads it. Call it once the cause of an
// outage, such as a pause, has been removed.
func (h *Handle) AwaitRecovery(ctx context.Context) error {
	observe.AwaitRecovery(ctx, *h.Cluster)
	return h.Reload(ctx)
}
