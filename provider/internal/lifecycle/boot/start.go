package boot

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

// NeedsStart reports whether a cluster that should run needs minikube's start to reach the target.
func NeedsStart(target spec.Target, c *observe.Cluster) bool {
	if target.WaitsUntilUsable {
		return c.Status != observe.Running && !c.HasFaultInObjects()
	}
	if c.MachineProblem(c.OwnNodes()...) != "" {
		return true
	}
	return c.HasKubernetes() && c.API == nil
}

// StartCluster builds or starts the cluster if it needs that, or else restarts the components that have new flags. It
// returns once the API server answers, and never wipes a node.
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
		s.awaitRecovery(ctx)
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
	if len(s.liveComponents) > 0 {
		return s.restartComponents(ctx)
	}
	return nil
}

// awaitRecovery gives a problem that may pass, such as a slow answer, the time to do so. That can spare the cluster a
// start, which with the docker runtime restarts every pod.
func (s *Starter) awaitRecovery(ctx context.Context) {
	h := s.h
	if !NeedsStart(s.target, h.Cluster) {
		return
	}
	// A machine or a kubelet that is down does not come back by itself.
	if h.Cluster.MachineProblem(h.Cluster.OwnNodes()...) != "" || kubeletStopped(ctx, h.Cluster, h.Cluster.Name) {
		return
	}

	h.Cluster.Log.Status("Waiting, because " + h.Cluster.Reason)
	recovered := func(ctx context.Context) (bool, error) {
		if h.Reload(ctx) != nil {
			return false, nil
		}
		return !NeedsStart(s.target, h.Cluster), nil
	}
	_ = wait.PollUntilContextTimeout(ctx, time.Second, observe.RecoveryTime, false, recovered)
}

// clockSlack is how far minikube lets a virtual machine's clock drift from the host's.
const clockSlack = 3 * time.Second

// startAll starts every node of a cluster that exists.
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

	if err := s.runRestart(ctx); err != nil {
		return err
	}
	s.Started = true

	if !h.Cluster.HasKubernetes() || len(h.Cluster.Record.Pending) == 0 {
		return nil
	}
	return RenewKubelets(ctx, h, h.Cluster.Nodes[1:])
}

// runRestart runs minikube's start on a cluster that exists, and records its machines as started.
func (s *Starter) runRestart(ctx context.Context) error {
	h := s.h
	j := job.Job{
		Kind:       job.Command,
		Args:       restartArgs(h.Cluster.Profile, s.inputs[options.Wait]),
		RefuseWipe: true,
		Reapply:    s.target.Reapply || s.lacksManifests(ctx),
	}
	machineNames := h.Cluster.MachineNames(h.Cluster.Nodes)

	if err := h.Store.Configure(alignNodeVersions); err != nil {
		return err
	}
	runJob := func() error { return s.runClusterJob(ctx, j, func() {}) }
	if err := protectProfile(ctx, h, runJob); err != nil {
		return err
	}

	recreated := h.Cluster.Record.Unstarted
	if s.target.Interrupted {
		// After an interruption, the record may not list every container that was made again.
		recreated = machineNames
	}
	return markStarted(ctx, h, machineNames, recreated)
}

// alignNodeVersions gives every node in the profile the cluster's release. After an upgrade, minikube would otherwise
// set a further node's runtime up for the release that the node was made with.
func alignNodeVersions(c *home.Config) error {
	for i := range c.Nodes {
		c.Nodes[i].KubernetesVersion = c.KubernetesConfig.KubernetesVersion
	}
	return nil
}

// lacksManifests reports whether the first node may have a new container that lacks the files which kubeadm wrote
// outside the node's volume.
func (s *Starter) lacksManifests(ctx context.Context) bool {
	c := s.h.Cluster
	if !slices.Contains(c.Record.Unstarted, c.Name) || c.IsHA() {
		return false
	}
	packed, _ := c.Machines.Volumes().Packed(ctx, c.Name)
	return s.target.Interrupted || !packed
}

// markStarted records that minikube has set the started machines up. From those that may have been recreated, it
// removes the packed files of the old container, which would now go stale.
func markStarted(ctx context.Context, h *operation.Handle, started, recreated []string) error {
	volumes := h.Cluster.Machines.Volumes()
	for _, machine := range started {
		if volumes == nil || !slices.Contains(recreated, machine) {
			continue
		}
		if err := volumes.RemovePackedFiles(ctx, machine); err != nil {
			return err
		}
	}

	// A machine that is no longer in the profile leaves the list too.
	others := set.Without(h.Cluster.MachineNames(h.Cluster.Nodes), started...)
	startedOrGone := func(machine string) bool { return !slices.Contains(others, machine) }
	return h.Store.Update(func(r *home.Record) { r.Unstarted = slices.DeleteFunc(r.Unstarted, startedOrGone) })
}
