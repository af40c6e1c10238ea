package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog"
)

// Observe looks at a cluster and changes nothing. It fails with ErrForeign when ref's name has
// gone to another cluster, and with another error when it can't be sure.
func (m *Manager) Observe(ctx context.Context, ref Ref) (*Cluster, error) {
	c, err := m.locate(ctx, ref, oplog.Discard())
	if err != nil {
		return nil, err
	}
	if err := c.examine(ctx); err != nil {
		return nil, c.unsure(err)
	}
	c.examineNodeConfig(ctx)
	return c, nil
}

// LocateNodes is Observe without asking Kubernetes, where the driver allows that.
func (m *Manager) LocateNodes(ctx context.Context, ref Ref) (*Cluster, error) {
	c, err := m.locate(ctx, ref, oplog.Discard())
	if err == nil {
		err = c.learnStates(ctx)
	}
	return c, err
}

func (c *Cluster) learnStates(ctx context.Context) error {
	if c.machines.State(c.Name) == job.Unknown {
		return c.examine(ctx)
	}
	return nil
}

// open examines a cluster that must be present, for an operation that changes it.
func (c *Cluster) open(ctx context.Context) error {
	if err := c.examine(ctx); err != nil {
		return err
	}
	return c.RequirePresent()
}

func (c *Cluster) examineNodeConfig(ctx context.Context) {
	if c.Status == Running {
		c.nodeConfigDrift = c.nodeConfigTrouble(ctx)
	}
}

// reload looks at the cluster again after a step has changed it. After a failure, c is as it was.
func (c *Cluster) reload(ctx context.Context) error {
	before := *c
	err := c.find(ctx, c.ref())
	if err == nil {
		err = c.examine(ctx)
	}
	if err == nil && c.Presence != Present {
		err = fmt.Errorf("the cluster %q disappeared during the operation", c.Name)
	}
	if err != nil {
		*c = before
	}
	return err
}

// examine fills in the access, the machines' states and the status, if the cluster is present.
func (c *Cluster) examine(ctx context.Context) (err error) {
	if c.Presence != Present {
		return nil
	}
	if c.HasKubernetes() {
		c.Version = c.Config.KubernetesConfig.KubernetesVersion
		if c.Access, err = c.readAccess(ctx); err != nil {
			return err
		}
	}
	c.wake(ctx)
	silence := errNoCredentials
	if c.Access != nil && slices.Contains([]job.State{job.Running, job.Unknown}, c.machines.State(c.Name)) {
		silence = c.probe(ctx)
	}
	err = c.machines.Survey(ctx, func() bool {
		return !slices.ContainsFunc(c.Config.Nodes, func(n config.Node) bool { return c.nodeTrouble(n) != "" })
	})
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return err
	}

	switch trouble := c.machineTrouble(c.members()); {
	case c.machines.State(c.Name) == job.Missing:
		c.Presence = Remains
	case len(c.nodesIn(job.Running, job.Frozen)) == 0:
		c.Status, c.Trouble = Stopped, "it is stopped"
		if c.machines.State(c.Name) == job.Removed {
			c.Trouble = trouble
		}
	case c.machines.State(c.Name) == job.Frozen || silence != nil && c.paused(ctx):
		c.Status, c.Trouble = Paused, "it is paused"
	case trouble != "":
		c.Trouble = trouble
	case !c.HasKubernetes():
	case silence != nil:
		c.Trouble = "its API server does not answer"
		c.log.Notef("%s: %v", c.Trouble, silence)
	default:
		// Asking DNS takes a command on each node, so it is only for a cluster that was left in doubt.
		if c.Trouble = c.unusable(c.members()); c.Trouble == "" && c.Record.Unusable {
			c.Trouble = c.dnsSilence(ctx, c.members())
		}
		c.lacksBalancer = c.Record.Balancer != nil && c.api.LacksBalancer(ctx)
	}
	if c.Trouble == "" {
		c.Status = Running
	}
	return nil
}

// probe asks the API server how the cluster is.
func (c *Cluster) probe(ctx context.Context) (err error) {
	api := c.api
	if api == nil {
		if api, err = c.manager.world.connect(c.Access.Access); err != nil {
			return err
		}
	}
	health, err := api.Probe(ctx, c.lastStart)
	if err != nil {
		return err
	}
	// Clusters of one home share a CA, and a stopped machine's address can go to another.
	knowsOurs := slices.ContainsFunc(c.Config.Nodes, func(n config.Node) bool { return health.Nodes[c.KubeName(n)] != nil })
	if len(health.Nodes) > 0 && !knowsOurs && c.machines.Traits().SharedAddresses {
		return fmt.Errorf("another cluster answers at %s", c.Access.Host)
	}
	c.api, c.health, c.Version = api, health, health.Version
	return nil
}

// lastStart returns when a node's pods were last set going.
func (c *Cluster) lastStart(node string) time.Time {
	if c.woken.After(c.machines.Booted(node)) {
		return c.woken
	}
	return cmp.Or(c.machines.Booted(node), c.booted)
}

// paused looks for the file that `minikube pause` leaves.
func (c *Cluster) paused(ctx context.Context) bool {
	if c.machines.State(c.Name) != job.Running || !c.HasKubernetes() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, container.QueryTimeout)
	defer cancel()
	_, err := c.machines.Shell(ctx, c.Name, `test -e "$1" || test -e "$2/$1"`, linked.PausedFile, linked.NodeUserHome)
	return err == nil
}
