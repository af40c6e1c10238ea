package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Update brings a cluster from any state to the request, in place. old is what was last declared.
func (m *Manager) Update(ctx context.Context, ref Ref, old options.Values, request Request) (*Cluster, error) {
	return m.operate(ctx, "update", ref, request, func(c *Cluster) error {
		if err := c.open(ctx); err != nil {
			return err
		}
		plan, err := m.Plan(c, old, &options.Parsed{Values: request.Values})
		if err != nil {
			return err
		}
		if plan.Needs(options.Replace) {
			return errors.New("the change now needs a new cluster, which the preview did not show; run `pulumi up` again")
		}
		c.Record.StartArgs, c.Record.Tracked = startArgs(request.Values), true
		if plan.Drift == "" && !plan.Needs(options.Live) && !plan.Needs(options.Restart) {
			return c.saveRecord()
		}
		if c.Access != nil {
			if err := m.kubeconfig.Check(c.Name, c.Record.Server, c.contextServer()); err != nil {
				return err
			}
		}
		s := newStarter(c, request.Values)
		s.reapply = c.mayHaveUnappliedSettings()
		if err := m.stage(c, plan, old, request.Values); err != nil {
			return err
		}
		return converge(ctx, s, plan, newAddons(s.waiter, request.Values, old, false))
	})
}

// mayHaveUnappliedSettings leaves HA out, which has no such settings that change in place, and
// whose first API server would wait for a quorum.
func (c *Cluster) mayHaveUnappliedSettings() bool { return len(c.Record.Pending) > 0 && !c.IsHA() }

// stage writes the plan's changes into the profile, and records them as pending.
func (m *Manager) stage(c *Cluster, plan *Plan, old, values options.Values) error {
	c.Record.Unfinished, c.Record.Pending = true, nil
	for _, name := range slices.Sorted(maps.Keys(plan.Changes)) {
		o := options.Named(name)
		switch {
		case plan.Changes[name] == options.Operation:
			continue
		case name == options.KubernetesVersion:
			c.Record.PriorVersion = c.settledVersion()
			target, err := m.Library.Upgrade(c.Record.PriorVersion, values[name])
			if err != nil {
				return err
			}
			c.Config.KubernetesConfig.KubernetesVersion = target
		case o.Field == "":
			continue
		default:
			stored, _ := m.stored(c, o)
			if err := c.Store(o, m.withAutomatic(o, m.Library.Effective(values, name), stored, old[name])); err != nil {
				return err
			}
		}
		c.Record.Pending = append(c.Record.Pending, name)
	}
	c.Record.Addons = union(c.Record.Addons, old[options.Addons])
	// The record goes first: a pending option that is not in the profile yet is only staged again.
	if err := c.saveRecord(); err != nil {
		return err
	}
	return c.saveProfile()
}

// converge does whatever the staged cluster still needs.
func converge(ctx context.Context, s *starter, plan *Plan, addons addonChange) error {
	c, values, members := s.c, s.values, nodeSet{starter: s}
	restart := plan.Needs(options.Restart)
	recertify := slices.ContainsFunc(certificateOptions, func(name string) bool { return slices.Contains(c.Record.Pending, name) })
	resized := len(c.members()) != values.NodeCount() || c.Record.Joining != ""
	if !values.Running() && !restart && !recertify && !resized && addons.none() {
		return finish(ctx, c, values)
	}
	return inOrder(ctx,
		members.dropLost,
		// With some values of wait, minikube's start would wait for a node that only this brings back.
		provided(func() bool { return c.api != nil }, members.repair),
		when(restart, c.stop),
		when(recertify, local(func() error { return c.ForgetServerCertificates() })),
		provided(func() bool { return recertify || c.needsStart(values) }, s.start),
		local(c.settleVersion),
		members.repair,
		members.resizeTo(values.NodeCount()),
		func(ctx context.Context) error { return settle(ctx, s, addons) },
	)
}

// settleVersion records that no upgrade is under way.
func (c *Cluster) settleVersion() error {
	c.Record.PriorVersion = ""
	return c.saveRecord()
}

// settle takes a started cluster to the end of a create or an update.
func settle(ctx context.Context, s *starter, addons addonChange) error {
	c, values := s.c, s.values
	return inOrder(ctx,
		when(c.HasKubernetes(),
			s.awaitAPI,
			// The context comes first, so that a cluster that gets no further can be looked into.
			local(func() error { return c.mergeContext(values[options.KeepContext]) }),
			addons.apply,
			when(values.WaitsUntilUsable(), s.confirmUsable),
			when(slices.Contains(values[options.Wait], "all"), addons.awaitWorkloads),
		),
		func(ctx context.Context) error { return finish(ctx, c, values) },
	)
}

func (s *starter) confirmUsable(ctx context.Context) error {
	c, nodes := s.c, s.c.members()
	if s.started {
		nodes = c.Config.Nodes
	}
	if err := s.awaitUsable(ctx, nodes); err != nil {
		return err
	}
	s.shortcuts.Tidy(ctx, c.target())
	c.Status, c.Trouble = Running, ""
	c.log.Notef("the cluster is usable")
	return nil
}

// finish leaves the cluster running or stopped, as declared, and the record clean.
func finish(ctx context.Context, c *Cluster, values options.Values) error {
	if err := when(!values.Running(), c.stop)(ctx); err != nil {
		return err
	}
	// A stopped cluster may have no address to write.
	if c.Access != nil && len(c.Record.Pending) > 0 && c.Status == Stopped && !c.Access.Movable {
		if err := c.mergeContext(values[options.KeepContext]); err != nil {
			return err
		}
	}
	c.Record.Unfinished, c.Record.Pending = false, nil
	return c.saveProfile()
}
