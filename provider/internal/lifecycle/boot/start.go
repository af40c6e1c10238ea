package boot

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/out/register"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

// NeedsStart reports whether a cluster that should run falls short of what is waited for.
func NeedsStart(s *spec.Spec, c *observe.Cluster) bool {
	if s.Usable {
		return c.Status != observe.Running && !c.HasFaultInObjects()
	}
	return c.MachineTrouble(c.NodesOf("")...) != "" || c.HasKubernetes() && c.API == nil
}

// Start has the operation's nodes run and the API server answer, from any state. It never wipes a node.
func (s *Starter) Start(ctx context.Context) error {
	h, start := s.h, s.StartEach
	s.settings = newSettingsWatch(h.Cluster, s.spec.Values)
	if h.Cluster.HalfBuilt() {
		start = s.build
	} else if s.spec.Pool == nil {
		s.lookAgain(ctx)
		start = step.If(NeedsStart(s.spec, h.Cluster) || len(h.Cluster.Record.Unstarted) > 0, s.startAll)
	}
	if err := step.Run(ctx, context.Cause, start, h.AwaitAPI); err != nil {
		return err
	}
	if s.kubeProxyMayBeStale() {
		if err := s.restartKubeProxy(ctx); err != nil {
			return err
		}
	}
	return s.settings.awaitAccepted(ctx, h)
}

// lookAgain spares a cluster a start for a trouble that passes, such as a slow answer. A start
// restarts every pod of the docker runtime.
func (s *Starter) lookAgain(ctx context.Context) {
	h := s.h
	if !NeedsStart(s.spec, h.Cluster) || h.Cluster.MachineTrouble(h.Cluster.NodesOf("")...) != "" || kubeletStopped(ctx, h.Cluster, h.Cluster.Name) {
		return
	}
	h.Cluster.Log.Status("Waiting, because " + h.Cluster.Reason)
	_ = wait.PollUntilContextTimeout(ctx, time.Second, observe.RecoveryTime, false, func(ctx context.Context) (bool, error) {
		return h.Reload(ctx) == nil && !NeedsStart(s.spec, h.Cluster), nil
	})
}

// clockSlack is how far minikube lets a virtual machine's clock drift from the host's.
const clockSlack = 3 * time.Second

func (s *Starter) startAll(ctx context.Context) error {
	h := s.h
	if err := Unpause(ctx, h); err != nil {
		return err
	}
	if err := ipam.CheckAddresses(ctx, h.Cluster, h.Cluster.Nodes); err != nil {
		return err
	}
	// A profile of an earlier release of ours, or of the CLI, may have etcd's flags in the form that breaks a start.
	if err := h.Store.Configure((*home.Config).FitEtcdFlags); err != nil {
		return err
	}
	if len(h.Cluster.NodesIn(job.Running)) == 0 {
		h.Amend(func(c *observe.Cluster) { c.Starts.Booted = time.Now().Add(-clockSlack) })
	}
	j := job.Job{Kind: job.Command, Args: restartArgs(h.Cluster.Profile, s.spec.Values[options.Wait]), RefuseWipe: true, Reapply: s.spec.Reapply || s.lacksManifests(ctx)}
	err := step.Run(ctx,
		// After an upgrade, minikube would set a further node's runtime up for the release it was made with.
		h.Store.Edit(func(c *home.Config) {
			for i := range c.Nodes {
				c.Nodes[i].KubernetesVersion = c.KubernetesConfig.KubernetesVersion
			}
		}),
		step.On(func(ctx context.Context) error { return s.runWhole(ctx, j, func() {}) }, s.lend),
		step.On(h.Cluster.Nodes, s.markStarted),
	)
	if s.Started = err == nil; err != nil || !h.Cluster.HasKubernetes() || len(h.Cluster.Record.Pending) == 0 {
		return err
	}
	return RenewKubelets(ctx, h, h.Cluster.Nodes[1:])
}

// lacksManifests reports whether the first node may have a new container without what kubeadm wrote outside its volume.
func (s *Starter) lacksManifests(ctx context.Context) bool {
	h := s.h
	if !slices.Contains(h.Cluster.Record.Unstarted, h.Cluster.Name) || h.Cluster.IsHA() {
		return false
	}
	packed, _ := h.Cluster.Machines.Volumes().Packed(ctx, h.Cluster.Name)
	return s.spec.Interrupted || !packed
}

// StartEach starts those of the operation's nodes that are down, one at a time.
func (s *Starter) StartEach(ctx context.Context) error {
	for _, n := range s.spec.Nodes(s.h.Cluster) {
		if s.h.Cluster.MachineTrouble(n) == "" {
			continue
		}
		if err := ipam.CheckAddresses(ctx, s.h.Cluster, []config.Node{n}); err != nil {
			return err
		}
		start := step.On(s.runNode(job.Job{Kind: job.StartNode, Node: &n, RefuseWipe: true}), s.lend)
		if err := step.Run(ctx, start, step.On([]config.Node{n}, s.markStarted)); err != nil {
			return err
		}
		s.Arrived = append(s.Arrived, s.h.Cluster.Machine(n))
	}
	return nil
}

// Add makes a node that the profile lists, and has it join. size is nil for the cluster's own.
func (s *Starter) Add(ctx context.Context, n config.Node, size *job.Size) error {
	if err := ipam.CheckAddresses(ctx, s.h.Cluster, []config.Node{n}); err != nil {
		return err
	}
	err := s.lend(ctx, s.runNode(job.Job{Kind: job.StartNode, Node: &n, Size: size, LimitCPUs: s.spec.LimitsCPUs}))
	if err == nil {
		s.Arrived = append(s.Arrived, s.h.Cluster.Machine(n))
	}
	return err
}

func (s *Starter) runNode(j job.Job) step.Step {
	return func(ctx context.Context) error { return s.run(ctx, j, func(register.RegStep) {}) }
}

// markStarted records that minikube has set the nodes up. Their packed files would now go stale.
func (s *Starter) markStarted(ctx context.Context, nodes []config.Node) error {
	h, names := s.h, s.h.Cluster.MachineNames(nodes)
	for _, machine := range names {
		if h.Cluster.Machines.Volumes() != nil && (s.spec.Interrupted || s.spec.Pool != nil || slices.Contains(h.Cluster.Record.Unstarted, machine)) {
			if err := h.Cluster.Machines.Volumes().RemovePackedFiles(ctx, machine); err != nil {
				return err
			}
		}
	}
	others := set.Without(h.Cluster.MachineNames(h.Cluster.Nodes), names...)
	return h.Store.Update(func(r *home.Record) {
		r.Unstarted = slices.DeleteFunc(r.Unstarted, func(machine string) bool { return !slices.Contains(others, machine) })
	})
}
