package minikube

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/minikube/pkg/minikube/config"
)

// Observe looks at a cluster and changes nothing. It fails with ErrForeign when ref's name has
// gone to another cluster, and with another error when it can't be sure.
func (e *Engine) Observe(ctx context.Context, ref Ref) (*Cluster, error) {
	c, err := e.locate(ctx, ref)
	if err != nil || c.Presence != Present {
		return c, err
	}
	if err := e.examine(ctx, c); err != nil {
		return nil, fmt.Errorf("can't tell the state of the cluster %q: %w", c.Name, err)
	}
	return c, nil
}

// examine fills in the access, the machines' states and the status of a cluster that is present.
func (e *Engine) examine(ctx context.Context, c *Cluster) (err error) {
	if hasKubernetes(c.profile) {
		c.Version = c.profile.KubernetesConfig.KubernetesVersion
		if c.Access, err = e.access(ctx, c); err != nil {
			return err
		}
	}
	c.machines = containerStates(c)
	var health *health
	silence := errNoCredentials
	if c.Access != nil && (!c.inContainers() || c.machines[c.Name] == machineRunning) {
		health, silence = c.probe(ctx)
	}
	if !c.inContainers() {
		if err := e.findMachines(ctx, c); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	switch trouble := c.machineTrouble(c.members()); {
	case c.machines[c.Name] == machineMissing:
		c.Presence = Remains
	case c.count(machineRunning)+c.count(machineFrozen) == 0:
		c.Status, c.Trouble = Stopped, "it is stopped"
	case c.machines[c.Name] == machineFrozen || silence != nil && e.paused(ctx, c):
		c.Status, c.Trouble = Paused, "it is paused"
	case trouble != "":
		c.Trouble = trouble
	case !hasKubernetes(c.profile):
	case silence != nil:
		c.Trouble = fmt.Sprintf("its API server does not answer: %v", silence)
	default:
		c.Trouble = c.unusable(health, c.members())
	}
	if c.Trouble == "" {
		c.Status = Running
	}
	return nil
}

func containerStates(c *Cluster) map[string]machineState {
	states := map[string]machineState{}
	for _, n := range c.profile.Nodes {
		machine := c.machineName(n)
		switch container := c.containers[machine]; {
		case container == nil:
		case container.State.Paused:
			states[machine] = machineFrozen
		case container.State.Running:
			states[machine] = machineRunning
		default:
			states[machine] = machineStopped
		}
	}
	return states
}

// findMachines asks the driver, unless Kubernetes has already shown that every machine runs.
func (e *Engine) findMachines(ctx context.Context, c *Cluster) error {
	for _, n := range c.profile.Nodes {
		if c.nodeTrouble(n) != "" {
			ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, fmt.Errorf("the %s driver gave no answer", c.Driver))
			defer cancel()
			output, err := e.ask(ctx, job{Kind: jobStatus, Profile: c.Name, Args: c.record.StartArgs})
			if err != nil {
				return err
			}
			return json.Unmarshal([]byte(output), &c.machines)
		}
		c.machines[c.machineName(n)] = machineRunning
	}
	return nil
}

func (c *Cluster) count(state machineState) int {
	count := 0
	for _, n := range c.profile.Nodes {
		if c.machines[c.machineName(n)] == state {
			count++
		}
	}
	return count
}

func (c *Cluster) machineTrouble(nodes []config.Node) string {
	for _, n := range nodes {
		switch machine := c.machineName(n); c.machines[machine] {
		case machineRunning:
		case machineMissing:
			return fmt.Sprintf("the node %s is gone", machine)
		default:
			return fmt.Sprintf("the node %s is %s", machine, c.machines[machine])
		}
	}
	return ""
}

// paused looks for the file that `minikube pause` leaves in the SSH user's home.
func (e *Engine) paused(ctx context.Context, c *Cluster) bool {
	if c.machines[c.Name] != machineRunning || !hasKubernetes(c.profile) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	_, err := e.shell(ctx, c, c.Name, "test -e paused || test -e /home/docker/paused")
	return err == nil
}

// crictl would give up after 2 seconds, which a busy node can exceed.
const crictl = "crictl --timeout 1m"

// shell runs a bash script as root on a node. Arguments reach it as $1 and so on, never as code.
func (e *Engine) shell(ctx context.Context, c *Cluster, machine, script string, args ...string) (string, error) {
	line := append([]string{"/bin/bash", "-c", script, "bash"}, args...)
	if c.inContainers() {
		return c.engine.run(ctx, append([]string{"exec", machine}, line...)...)
	}
	return e.ask(ctx, job{Kind: jobShell, Profile: c.Name, Args: c.record.StartArgs, Machine: machine, Command: line})
}
