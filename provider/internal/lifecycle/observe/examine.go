package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// Examine returns a copy of a located cluster that also has its access, its health and its status. A cluster that is
// not Present is copied as it is.
//
// Examine has two effects. It wakes a cluster that the auto-pause addon has paused, and keeps a cluster with that
// addon awake until the plugin exits. It also has the Machines learn their states, and the original shares those.
func (c Cluster) Examine(ctx context.Context) (*Cluster, error) {
	if c.Presence != Present {
		return &c, nil
	}
	if c.HasKubernetes() {
		c.Version = c.KubernetesConfig.KubernetesVersion
		access, err := readAccess(ctx, &c)
		if err != nil {
			return nil, err
		}
		c.Access = access
	}

	wakeIfAutoPaused(ctx, &c)
	apiErr := ErrNoCredentials
	if c.Access != nil && c.firstNodeMayAnswer() {
		apiErr = probe(ctx, &c)
	}

	allNodesAreReady := func() bool {
		return !slices.ContainsFunc(c.Nodes, func(n config.Node) bool { return c.NodeProblem(n) != "" })
	}
	if err := c.Machines.Survey(ctx, allNodesAreReady); err != nil {
		return nil, err
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}

	diagnose(ctx, &c, apiErr)
	if c.Reason == "" {
		c.Status = Running
	}
	return &c, nil
}

// diagnose writes into c the first thing that is wrong with the cluster. apiErr is nil if the API server has answered.
func diagnose(ctx context.Context, c *Cluster, apiErr error) {
	firstNode := c.Machines.State(c.Name)
	machineProblem := c.MachineProblem(c.OwnNodes()...)

	switch {
	case firstNode == job.Missing:
		c.Presence = Remains
	case len(c.NodesIn(job.Running, job.Frozen)) == 0:
		c.Status = Stopped
		c.Reason = "it is stopped"
		if firstNode == job.Removed {
			c.Reason = machineProblem
		}
	case firstNode == job.Frozen || (apiErr != nil && c.PodsPaused(ctx)):
		c.Status = Paused
		c.Reason = "it is paused"
	case machineProblem != "":
		c.Reason = machineProblem
	case !c.HasKubernetes():
		// The machines run, and there is nothing more to ask.
	case apiErr != nil:
		c.Reason = "its API server does not answer"
		c.Log.Notef("%s: %v", c.Reason, apiErr)
	default:
		c.Reason = c.Unusable(c.OwnNodes())
		// Asking DNS takes a command on each node, so it is done only if the last operation left the cluster unusable.
		if c.Reason == "" && c.Record.Unusable {
			c.Reason = c.DNSProblem(ctx, c.OwnNodes())
		}
	}
}

// Probe asks the API server again, and returns a copy of the cluster with the new answer. Together with an error, it
// returns an unchanged copy.
func (c Cluster) Probe(ctx context.Context) (*Cluster, error) {
	err := probe(ctx, &c)
	return &c, err
}

// probe asks the API server for the cluster's health, and writes the answer into c.
func probe(ctx context.Context, c *Cluster) error {
	api := c.API
	if api == nil {
		connected, err := c.Site.World.Connect(c.Access.Access)
		if err != nil {
			return err
		}
		api = connected
	}
	health, err := api.Probe(ctx, lastStartOf(c.Machines, c.Starts))
	if err != nil {
		return err
	}

	// The clusters of one home share a CA, and a stopped machine's address can go to another cluster.
	isRegistered := func(n config.Node) bool { return health.Nodes[c.KubeName(n)] != nil }
	onlyOtherNodes := len(health.Nodes) > 0 && !slices.ContainsFunc(c.Nodes, isRegistered)
	if onlyOtherNodes && c.Machines.Traits().SharedAddresses {
		return fmt.Errorf("another cluster answers at %s", c.Access.Host)
	}

	c.API = api
	c.Health = health
	c.Version = health.Version
	return nil
}

// lastStartOf returns a function that tells when a node, or all of its pods, last started. What the API shows from
// before that time is stale.
func lastStartOf(nodes machines.Machines, starts Starts) func(node string) time.Time {
	return func(node string) time.Time {
		booted := nodes.Booted(node)
		if starts.PodsRestarted.After(booted) {
			return starts.PodsRestarted
		}
		return cmp.Or(booted, starts.Booted)
	}
}

// PodsPaused reports whether the first node has the file that `minikube pause` leaves.
func (c *Cluster) PodsPaused(ctx context.Context) bool {
	if c.Machines.State(c.Name) != job.Running || !c.HasKubernetes() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, container.QueryTimeout)
	defer cancel()
	_, err := c.Machines.Shell(ctx, c.Name, `test -e "$1" || test -e "$2/$1"`, linked.PausedFile, linked.NodeUserHome)
	return err == nil
}
