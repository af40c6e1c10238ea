package operation

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kubeconfig"
)

// Handle is an operation's way to its cluster. The Cluster in it is always the latest look, with the latest profile.
type Handle struct {
	Cluster *observe.Cluster
	Store   *home.Store
	Jobs    job.Client
	// Owner identifies the resource that asks.
	Owner string
	// Timeout limits each wait.
	Timeout time.Duration
	// FailureNote tells the user how a failure has left things.
	FailureNote string

	site      *observe.Site
	nodesOnly bool
	locked    []string
	// releases end the locks that this handle took.
	releases map[string]func()
}

func newHandle(site *observe.Site, log *oplog.Log, owner string, nodesOnly bool) *Handle {
	h := &Handle{Store: &home.Store{}, Owner: owner, site: site, nodesOnly: nodesOnly, releases: map[string]func(){}}
	h.Store.OnChange = func(p *home.Profile) { h.Amend(func(c *observe.Cluster) { c.Profile = p }) }
	h.Jobs = job.Client{Runner: site.World.RunJob, Store: h.Store, Log: log, Prepare: func() error {
		if h.Cluster.Access == nil {
			return nil
		}
		return kubeconfig.WritePrivate(h.Cluster.Profile, h.Cluster.Access.Host)
	}}
	return h
}

// Amend puts a copy in the place of the last look, with what the operation knows without another.
func (h *Handle) Amend(edit func(*observe.Cluster)) {
	next := *h.Cluster
	edit(&next)
	h.see(&next)
}

func (h *Handle) see(c *observe.Cluster) {
	if h.Cluster = c; c != nil {
		h.Store.Profile, h.Store.ID = c.Profile, c.ID
	}
}

// Locate finds the cluster anew, and asks nothing of it. After a failure the last look stands.
func (h *Handle) Locate(ctx context.Context, ref observe.Ref) error {
	c, err := h.site.LocateFor(ctx, ref, h.Jobs)
	if err != nil {
		h.see(h.Cluster)
		return err
	}
	if h.Cluster == nil {
		h.Timeout = savedTimeout(c)
	} else {
		c.Starts = h.Cluster.Starts
	}
	h.see(c)
	h.Cluster.Log.Hide(oplog.WorthHiding(c.FreeFormEntries()))
	return nil
}

// savedTimeout is the cluster's waitTimeout, for the resources that don't know its inputs.
func savedTimeout(c *observe.Cluster) time.Duration {
	for _, arg := range c.Record.StartArgs {
		if limit, found := strings.CutPrefix(arg, "--wait-timeout="); found {
			return options.Value{limit}.Duration()
		}
	}
	return c.Site.Library.Effective(nil, options.WaitTimeout).Duration()
}

// Examine adds the cluster's health to the last look.
func (h *Handle) Examine(ctx context.Context) error {
	c, err := h.Cluster.Examine(ctx)
	if err == nil {
		h.see(c)
	}
	return err
}

// LearnStates is Examine, only where the driver can't tell otherwise whether the machines run.
func (h *Handle) LearnStates(ctx context.Context) error {
	return step.If(h.Cluster.Machines.State(h.Cluster.Name) == job.Unknown, h.Examine)(ctx)
}

// ExaminePresent examines a cluster that must be present.
func (h *Handle) ExaminePresent(ctx context.Context) error {
	if err := h.Examine(ctx); err != nil {
		return err
	}
	return h.Cluster.RequirePresent()
}

// Reload looks again after a step has changed the cluster. After a failure the last look stands.
func (h *Handle) Reload(ctx context.Context) error {
	before := h.Cluster
	err := h.Locate(ctx, h.Cluster.Ref())
	if err == nil {
		err = h.Examine(ctx)
	}
	if err == nil && h.Cluster.Presence != observe.Present {
		err = fmt.Errorf("the cluster %q disappeared during the operation", h.Cluster.Name)
	}
	if err != nil {
		h.see(before)
	}
	return err
}

// Probe asks the API server again.
func (h *Handle) Probe(ctx context.Context) (err error) {
	h.Cluster, err = h.Cluster.Probe(ctx)
	return err
}

// AwaitRecovery is for a cluster of which what held it is gone.
func (h *Handle) AwaitRecovery(ctx context.Context) error {
	observe.AwaitRecovery(ctx, *h.Cluster)
	return h.Reload(ctx)
}
