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
func NeedsStart(target spec.Target, c *observe.Cluster) bool {
	if target.Usable {
		return c.Status != observe.Running && !c.HasFaultInObjects()
	}
	return c.MachineTrouble(c.NodesOf("")...) != "" || c.HasKubernetes() && c.API == nil
}

// StartCluster builds or starts the cluster if it needs that, and returns once the API server answers. It never
// wipes a node.
func (s *Starter) StartCluster(ctx context.Context) error {
	h := s.h
	s.settings = newSettingsWatch(h.Cluster, s.inputs)
	if err := s.buildOrStart(ctx); err != nil {
		return err
	}
	if err := h.AwaitAPI(ctx); err != nil {
		return err
	}
	if s.kubeProxyMayBeStale() {
		if err := s.restartKubeProxy(ctx); err != nil {
			return err
		}
	}
	return s.settings.awaitAccepted(ctx, h)
}

func (s *Starter) buildOrStart(ctx context.Context) error {
	h := s.h
	if !h.Cluster.HalfBuilt() {
		s.lookAgain(ctx)
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if h.Cluster.HalfBuilt() {
		return s.build(ctx)
	}
	if NeedsStart(s.target, h.Cluster) || len(h.Cluster.Record.Unstarted) > 0 {
		return s.startAll(ctx)
	}
	return nil
}

// lookAgain spares a cluster a start for a trouble that passes, such as a slow answer. A start
// restarts every pod of the docker runtime.
func (s *Starter) lookAgain(ctx context.Context) {
	h := s.h
	if !NeedsStart(s.target, h.Cluster) || h.Cluster.MachineTrouble(h.Cluster.NodesOf("")...) != "" || kubeletStopped(ctx, h.Cluster, h.Cluster.Name) {
		return
	}
	h.Cluster.Log.Status("Waiting, because " + h.Cluster.Reason)
	_ = wait.PollUntilContextTimeout(ctx, time.Second, observe.RecoveryTime, false, func(ctx context.Context) (bool, error) {
		return h.Reload(ctx) == nil && !NeedsStart(s.target, h.Cluster), nil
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
	j := job.Job{Kind: job.Command, Args: restartArgs(h.Cluster.Profile, s.inputs[options.Wait]), RefuseWipe: true, Reapply: s.target.Reapply || s.lacksManifests(ctx)}
	err := step.Run(ctx,
		// After an upgrade, minikube would set a further node's runtime up for the release it was made with.
		h.Store.Edit(func(c *home.Config) {
			for i := range c.Nodes {
				c.Nodes[i].KubernetesVersion = c.KubernetesConfig.KubernetesVersion
			}
		}),
		step.On(func(ctx context.Context) error { return s.runWhole(ctx, j, func() {}) }, s.lend),
		step.On(h.Cluster.MachineNames(h.Cluster.Nodes), s.markAllStarted),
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
	return s.target.Interrupted || !packed
}

// StartNodes starts those of the nodes that are down, one at a time, beside a cluster that runs.
func (s *Starter) StartNodes(ctx context.Context, nodes []config.Node) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	for _, n := range nodes {
		if s.h.Cluster.MachineTrouble(n) == "" {
			continue
		}
		if err := s.startNode(ctx, n); err != nil {
			return err
		}
	}
	return s.h.AwaitAPI(ctx)
}

func (s *Starter) startNode(ctx context.Context, n config.Node) error {
	if err := ipam.CheckAddresses(ctx, s.h.Cluster, []config.Node{n}); err != nil {
		return err
	}
	if err := s.lend(ctx, s.runNode(job.Job{Kind: job.StartNode, Node: &n, RefuseWipe: true})); err != nil {
		return err
	}
	started := []string{s.h.Cluster.Machine(n)}
	if err := s.markStarted(ctx, started, started); err != nil {
		return err
	}
	s.Arrived = append(s.Arrived, started...)
	return nil
}

// Add makes a node that the profile lists, and has it join. size is nil for the cluster's own.
func (s *Starter) Add(ctx context.Context, n config.Node, size *job.Size) error {
	if err := ipam.CheckAddresses(ctx, s.h.Cluster, []config.Node{n}); err != nil {
		return err
	}
	err := s.lend(ctx, s.runNode(job.Job{Kind: job.StartNode, Node: &n, Size: size, LimitCPUs: s.target.LimitsCPUs}))
	if err == nil {
		s.Arrived = append(s.Arrived, s.h.Cluster.Machine(n))
	}
	return err
}

func (s *Starter) runNode(j job.Job) step.Step {
	return func(ctx context.Context) error { return s.run(ctx, j, func(register.RegStep) {}) }
}

func (s *Starter) markAllStarted(ctx context.Context, machines []string) error {
	// After an interruption, the record may not list every container that was made again.
	if s.target.Interrupted {
		return s.markStarted(ctx, machines, machines)
	}
	return s.markStarted(ctx, machines, s.h.Cluster.Record.Unstarted)
}

// markStarted records that minikube has set the machines up. From those that may have a new container, it removes
// the packed files of the old one, which would now go stale.
func (s *Starter) markStarted(ctx context.Context, machines, recreated []string) error {
	h := s.h
	volumes := h.Cluster.Machines.Volumes()
	for _, machine := range machines {
		if volumes == nil || !slices.Contains(recreated, machine) {
			continue
		}
		if err := volumes.RemovePackedFiles(ctx, machine); err != nil {
			return err
		}
	}
	others := set.Without(h.Cluster.MachineNames(h.Cluster.Nodes), machines...)
	return h.Store.Update(func(r *home.Record) {
		r.Unstarted = slices.DeleteFunc(r.Unstarted, func(machine string) bool { return !slices.Contains(others, machine) })
	})
}
