package cluster

import (
	"context"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// converge does whatever the staged cluster still needs.
func converge(ctx context.Context, s *starter, plan *Plan, addons addonChange) error {
	c, values, members := s.c, s.values, nodeSet{starter: s}
	c.dropDraft()
	work := c.pendingMachineWork()
	recertify := slices.ContainsFunc(certificateOptions, c.isPending)
	restart := func() bool { return plan.Needs(options.Restart) || len(work.anew) > 0 || s.stopFirst }
	needsRunning := func() bool {
		return values.Running() || restart() || recertify || !addons.none() || c.isPending(options.DisableCorednsLog) ||
			len(c.members()) != values.NodeCount() || len(c.Record.Joiners)+len(c.Record.Unstarted)+len(c.nodesIn(job.Removed)) > 0
	}
	return inOrder(ctx,
		local(addons.stageSettings),
		c.keepNewContainers,
		work.limit,
		provided(needsRunning,
			provided(func() bool { return c.Status == Paused && !restart() }, c.unpause, c.waitUntilHealthy),
			provided(func() bool { return c.api != nil && c.Trouble == kube.NoProvisioner }, c.restoreProvisioner, c.waitUntilHealthy),
			members.dropLost,
			// With some values of wait, minikube's start would wait for a node that only this brings back.
			provided(func() bool { return c.api != nil }, members.repair, when(!restart(), members.startKubelets)),
			provided(restart, c.stop),
			work.apply,
			when(recertify, local(func() error { return c.ForgetServerCertificates() })),
			c.lookAgain(values),
			func(ctx context.Context) error {
				if c.needsStart(values) || len(c.Record.Unstarted) > 0 {
					return s.start(ctx)
				}
				return when(recertify && c.HasKubernetes(), c.certify)(ctx)
			},
			local(c.settleVersion),
			members.repair,
			members.startKubelets,
			// A further node may need an address that the old range holds.
			provided(func() bool { return len(c.members()) < values.NodeCount() }, addons.assignRange),
			members.resizeTo(values.NodeCount()),
			c.retireRegistries,
			s.configureRunning,
			when(c.isPending(options.DisableCorednsLog) && c.HasKubernetes(), c.setDNSLog),
			s.settle(addons),
		),
		c.endMachineChange,
		s.finish,
	)
}

func (c *Cluster) certify(ctx context.Context) error {
	c.log.Status("Renewing the API server's certificate")
	return c.jobs().Do(ctx, job.Job{Kind: job.Certify}, nil)
}

func (c *Cluster) isPending(option string) bool { return slices.Contains(c.Record.Pending, option) }

// settleVersion records that no upgrade is under way.
func (c *Cluster) settleVersion() error {
	c.Record.PriorVersion = ""
	return c.saveRecord()
}

func (c *Cluster) setDNSLog(ctx context.Context) error {
	return c.api.LogQueries(ctx, !c.Config.DisableCoreDNSLog)
}

// settle takes a started cluster to the first promise.
func (s *starter) settle(addons addonChange) step {
	c, values := s.c, s.values
	mergeContext := local(func() error { return c.mergeContext(values[options.KeepContext]) })
	return when(c.HasKubernetes(),
		s.awaitAPI,
		// The context comes first, so that a cluster that gets no further can be looked into.
		mergeContext,
		c.warnOfProxy,
		c.guardHostPaths,
		addons.apply,
		// The auto-pause addon has a port of its own.
		provided(func() bool { return c.Record.Server != c.contextServer() }, mergeContext),
		// The range may have come to hold a registry's address.
		when(values[options.LoadBalancerRange] != nil && values[options.Registries] != nil, s.configureRunning),
		when(values.WaitsUntilUsable(), s.confirmUsable),
		when(slices.Contains(values[options.Wait], "all"), addons.awaitWorkloads),
	)
}

func (s *starter) confirmUsable(ctx context.Context) error {
	c, nodes := s.c, s.c.members()
	if s.started {
		nodes = c.Config.Nodes
	}
	if err := s.awaitUsable(ctx, nodes); err != nil {
		return unusableError{err}
	}
	s.shortcuts.Tidy(ctx, c.target())
	if err := s.awaitBalancer(ctx); err != nil {
		return err
	}
	c.Status, c.Trouble, c.Record.Unusable = Running, "", false
	c.log.Notef("the cluster is usable")
	return nil
}

// finish leaves the cluster running or stopped, as declared, and the record clean.
func (s *starter) finish(ctx context.Context) error {
	c := s.c
	if err := when(!s.values.Running(), c.stop)(ctx); err != nil {
		return err
	}
	// A stopped cluster may have no address to write.
	if c.Access != nil && len(c.Record.Pending) > 0 && c.Status == Stopped && !c.Access.Movable {
		if err := c.mergeContext(s.values[options.KeepContext]); err != nil {
			return err
		}
	}
	c.Record.Unfinished, c.Record.Pending = false, nil
	return c.saveProfile()
}

// reviveAs brings a cluster that was put back to the status that it had. What is pending stays so.
func (c *Cluster) reviveAs(status string) step {
	return func(ctx context.Context) error {
		s := newStarter(c, nil)
		s.reapply = c.mayHaveUnappliedSettings()
		return inOrder(ctx,
			c.keepNewContainers,
			(&machineWork{c: c}).apply,
			provided(func() bool { return len(c.Record.Unstarted) > 0 || status != Stopped && c.Status != status },
				s.start,
				c.retireRegistries,
				when(c.HasKubernetes(), s.awaitAPI, local(func() error { return c.mergeContext(nil) }), when(status == Running, s.confirmUsable)),
			),
			when(status == Stopped, c.stop),
		)
	}
}
