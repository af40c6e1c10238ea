package minikube

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Presence is how much of a cluster exists.
type Presence int

const (
	// Absent means no profile and no container.
	Absent Presence = iota
	// Remains means leftovers, without the first node or without a profile.
	Remains
	// HalfBuilt means that our create did not get through minikube's start.
	HalfBuilt
	// Present means a whole cluster, running or not.
	Present
)

// The statuses of a cluster.
const (
	Running  = "running"
	Stopped  = "stopped"
	Paused   = "paused"
	Degraded = "degraded"
)

// ErrForeign says that the name now belongs to a cluster other than the one that was asked for.
var ErrForeign = errors.New("the name now belongs to someone else's cluster")

// ErrSucceeded is the ErrForeign of a cluster that its own replacement has removed.
var ErrSucceeded = fmt.Errorf("the cluster was replaced, and %w", ErrForeign)

// Cluster is a cluster as it was found.
type Cluster struct {
	Ref
	Presence Presence
	Status   string
	// Trouble says why the status is not Running.
	Trouble string
	// Version is the Kubernetes release.
	Version string
	// Access is nil for a cluster with no API server.
	Access *Access

	profile *config.ClusterConfig
	// damaged is set when profile came from our copy.
	damaged bool
	// record is never nil; its Format is 0 until it is saved.
	record     *record
	engine     containerEngine
	containers map[string]*container
	machines   map[string]machineState
	// booted is when we last started machines that are not containers.
	booted time.Time
	// client and kubeNodes are set when the API server answered.
	client    kubernetes.Interface
	kubeNodes map[string]*corev1.Node
}

// Node is a node of a cluster or of a pool.
type Node struct {
	Name, IP, Role string
	Ready          bool
}

type machineState string

const (
	machineMissing machineState = ""
	machineStopped machineState = "stopped"
	machineFrozen  machineState = "frozen"
	machineRunning machineState = "running"
)

// locate finds a cluster's files and containers, and asks nothing of the cluster itself. It fails
// with ErrForeign when the ID is not that of ref, and with another error when it can't be sure.
func (e *Engine) locate(ctx context.Context, ref Ref) (*Cluster, error) {
	if err := checkName(ref.Name); err != nil {
		return nil, err
	}
	saved, err := e.loadRecord(ref.Name)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Ref: Ref{Name: ref.Name, Driver: ref.Driver}, Status: Degraded, record: cmp.Or(saved, &record{})}
	if err := e.loadProfile(c); err != nil {
		return nil, err
	}
	if c.profile != nil {
		c.Driver = c.profile.Driver
	}
	if err := e.findContainers(ctx, c); err != nil {
		return nil, fmt.Errorf("can't tell the state of the cluster %q: %w", c.Name, err)
	}
	c.ID, c.Presence = e.identity(c), e.presence(c)
	if ref.ID != "" && ref.ID == c.record.Predecessor {
		if c.record.Tracked {
			return nil, ErrSucceeded
		}
		c.ID, c.Presence = ref.ID, HalfBuilt
	}
	if ref.ID != "" && c.ID != "" && c.ID != ref.ID {
		return nil, fmt.Errorf("the cluster %q was deleted, and %w", c.Name, ErrForeign)
	}
	return c, nil
}

func (e *Engine) findContainers(ctx context.Context, c *Cluster) (err error) {
	rootless := slices.Contains(c.record.StartArgs, "--rootless=true") || e.Library.Unset(options.Named("rootless")).Bool()
	c.engine = containerEngine{program: c.Driver, rootless: rootless}
	if c.Driver == "" {
		// minikube may yet choose Docker, where it would remove a container of the same name.
		// It does not choose a Docker that fails.
		c.engine.program = driver.Docker
		if c.containers, err = c.engine.containersOf(ctx, c.Name); err == nil {
			return nil
		}
		c.engine.program = ""
		if exit := new(exec.ExitError); errors.Is(err, exec.ErrNotFound) || errors.As(err, &exit) {
			return nil
		}
		return err
	}
	if c.inContainers() {
		c.containers, err = c.engine.containersOf(ctx, c.Name)
	}
	if err == nil && len(c.containers) == 0 && c.record.Daemon != "" && c.engine.identity(ctx) != c.record.Daemon {
		return fmt.Errorf("it was made on another Docker engine. Switch back to that context or DOCKER_HOST; "+
			"if that engine is gone for good, remove the folder %s", e.profilePath(c.Name))
	}
	return err
}

func (c *Cluster) inContainers() bool { return driver.IsKIC(c.engine.program) }

// identity is new with each creation, and can be found without writing anything. It is empty for
// remains that hold no cluster.
func (e *Engine) identity(c *Cluster) string {
	first := c.containers[c.Name]
	switch {
	case c.halfBuilt():
		return c.record.ID
	case first != nil:
		return digest(first.ID)
	case c.record.ID != "" || c.inContainers():
		return c.record.ID
	}
	for _, path := range []string{e.machinePath(c.Name, "id_rsa.pub"), e.profilePath(c.Name, "client.crt"), e.machinePath(c.Name, profileFile)} {
		if data, err := os.ReadFile(path); err == nil {
			return digest(string(data))
		}
	}
	return ""
}

func (c *Cluster) halfBuilt() bool { return c.record.Format != 0 && !c.record.Built }

func (e *Engine) presence(c *Cluster) Presence {
	switch {
	case c.halfBuilt():
		return HalfBuilt
	case len(c.containers) == 0 && !exists(e.profilePath(c.Name)) && !exists(e.machinePath(c.Name)):
		return Absent
	case c.profile == nil || c.inContainers() && c.containers[c.Name] == nil:
		return Remains
	}
	return Present
}

// HasFirstNode reports whether the container with the cluster's data exists.
func (c *Cluster) HasFirstNode() bool { return c.containers[c.Name] != nil }

// FirstNodeRuns reports whether the machine with the API server is up, if perhaps paused.
func (c *Cluster) FirstNodeRuns() bool {
	return c.machines[c.Name] == machineRunning || c.machines[c.Name] == machineFrozen
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func (c *Cluster) machineName(n config.Node) string { return config.MachineName(*c.profile, n) }

// poolOf returns the pool that a node belongs to, or "". The label outlives a damaged record.
func (c *Cluster) poolOf(n config.Node) string {
	machine := c.machineName(n)
	for name, pool := range c.record.Pools {
		if slices.Contains(pool.Nodes, machine) {
			return name
		}
	}
	if node := c.kubeNodes[machine]; node != nil {
		return node.Labels[PoolLabel]
	}
	return ""
}

func (c *Cluster) nodesOf(pool string) []config.Node {
	if c.profile == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.profile.Nodes), func(n config.Node) bool { return c.poolOf(n) != pool })
}

// members returns the nodes outside pools.
func (c *Cluster) members() []config.Node { return c.nodesOf("") }

// Nodes describes the nodes of a pool, or for "" those outside pools.
func (c *Cluster) Nodes(pool string) []Node {
	var nodes []Node
	for _, n := range c.nodesOf(pool) {
		node := Node{Name: c.machineName(n), IP: n.IP, Role: "worker"}
		if n.ControlPlane {
			node.Role = "control-plane"
		}
		node.Ready = c.machines[node.Name] == machineRunning && (!hasKubernetes(c.profile) || c.nodeTrouble(n) == "")
		nodes = append(nodes, node)
	}
	return nodes
}
