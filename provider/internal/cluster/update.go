package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Update brings a cluster from any state to the request, in place. old is what was last declared.
func (m *Manager) Update(ctx context.Context, ref Ref, old options.Values, request Request) (*Cluster, error) {
	return m.operate(ctx, "update", ref, request, func(c *Cluster) error {
		if c.handover != nil && c.Whole() {
			c.log.Status("Bringing back the cluster that had made way for another")
			if err := c.takeBack(false)(ctx); err != nil {
				return err
			}
		} else if err := c.open(ctx); err != nil {
			return err
		}
		c.examineNodeConfig(ctx)
		c.Record.ID, c.Record.Owner, c.Record.Tracked, c.Record.Daemon = c.ID, home.Digest(request.Owner), true, c.EngineID(ctx)
		c.NoteHolder(request.Owner)
		return c.update(ctx, old, request, false)
	})
}

// update also gives a cluster that was just created minikube's default addons.
func (c *Cluster) update(ctx context.Context, old options.Values, request Request, created bool) error {
	m, old, values := c.manager, c.KeepIgnored(old, request.Ignored), c.KeepIgnored(request.Values, request.Ignored)
	if request.KeepFiles {
		values = c.KeepFiles(values)
	}
	next := &options.Parsed{Values: values}
	plan, err := m.Plan(c, old, next)
	if err != nil {
		return err
	}
	if plan.Needs(options.Replace) {
		return errors.New("the change now needs a new cluster, which the preview did not show; run `pulumi up` again")
	}
	c.Record.StartArgs = startArgs(values)
	if plan.Drift == "" && !plan.Needs(options.Live) && !plan.Needs(options.Restart) {
		c.Record.Unusable = c.Record.Unusable && c.Status != Running
		return inOrder(ctx, local(c.saveRecord), when(c.FaultInObjects() && values.WaitsUntilUsable(), c.awaitObjects))
	}
	if err := errors.Join(c.CheckPlan(ctx, plan, next), c.checkRegistries(ctx, values, c.Config.KubernetesConfig.ContainerRuntime)); err != nil {
		return err
	}
	if c.Access != nil {
		if err := m.kubeconfig.Check(c.Name, c.Record.Server, c.contextServer()); err != nil {
			return err
		}
	}
	s, status, resumed, limitedCPUs := newStarter(c, values), c.Status, len(c.Record.Before) > 0, c.Record.LimitsCPUs
	s.reapply = c.mayHaveUnappliedSettings()
	s.stopFirst = c.Record.Unfinished && values.Running() && len(c.halfStopped(ctx, c.Config.Nodes)) > 0
	if err := m.stage(ctx, c, plan, old, values); err != nil {
		return err
	}
	err = converge(ctx, s, plan, newAddons(s.waiter, values, old, created))
	if c.standsDespite(ctx, err) {
		return errors.Join(err, s.letStand(ctx))
	}
	if err == nil || ctx.Err() != nil || len(c.Record.Before) == 0 {
		return err
	}
	c.Record.LimitsCPUs = limitedCPUs
	if failure := inOrder(ctx, local(c.saveRecord), func(ctx context.Context) error { return c.undoMachineChange(ctx, status, resumed) }); failure != nil {
		return fmt.Errorf("%w\nPutting the nodes back as they were failed too: %w", err, failure)
	}
	c.aftermath = "The nodes were put back as they were, with their data."
	return err
}

// mayHaveUnappliedSettings leaves HA out, which has no such settings that change in place, and
// whose first API server would wait for a quorum.
func (c *Cluster) mayHaveUnappliedSettings() bool { return len(c.Record.Pending) > 0 && !c.IsHA() }

// stage writes the plan's changes into the profile, and records them as pending.
func (m *Manager) stage(ctx context.Context, c *Cluster, plan *Plan, old, values options.Values) error {
	c.Record.Unfinished, c.Record.Pending = true, nil
	for _, name := range slices.Sorted(maps.Keys(plan.Changes)) {
		o := options.Named(name)
		switch {
		case plan.Changes[name] == options.Operation:
			continue
		case name == options.KubernetesVersion:
			c.Record.PriorVersion = c.settledVersion()
			target, err := m.upgradeTarget(c, values[name])
			if err != nil {
				return err
			}
			c.Config.KubernetesConfig.KubernetesVersion = target
		case o.Field == "":
			continue
		case c.machineChangeOf(o) != 0:
			if err := c.stageMachineChange(ctx, o, values); err != nil {
				return err
			}
		default:
			stored, _ := m.stored(c, o)
			wanted := withEngineHost(c.Driver, name, m.Library.Effective(values, name))
			if err := c.Store(o, m.withAutomatic(o, wanted, stored, old[name])); err != nil {
				return err
			}
		}
		c.Record.Pending = append(c.Record.Pending, name)
	}
	// A limit is lifted only by a change that was planned, since that takes a new container.
	limits := m.Library.Gives(values, options.Cpus)
	if limits && c.relimitsCPUs(values) && c.machines.Traits().LiveLimits {
		c.Record.Pending = union(c.Record.Pending, []string{options.Cpus})
	}
	c.Record.LimitsCPUs = limits || c.Record.LimitsCPUs && !c.isPending(options.Cpus)
	if !c.Mounts(values[options.Files]) {
		c.Record.Pending = union(c.Record.Pending, []string{options.ExtraConfig})
		if err := c.Mount(values[options.Files]); err != nil {
			return err
		}
	}
	c.Record.Addons = union(c.Record.Addons, old.ListedAddons())
	// The record goes first: a pending option that is not in the profile yet is only staged again.
	return inOrder(ctx, local(c.saveRecord), local(func() error { return c.stageNodeConfig(values) }), local(c.saveProfile))
}
