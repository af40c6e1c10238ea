// Package flags gives minikube's profile the Kubernetes version, and each input that goes by its row in the table of options.
package flags

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Cluster stores the inputs in the profile, and leaves it to minikube's start to apply them.
type Cluster struct{ Spec *spec.Cluster }

// Plan is part of reconcile.Reconciler.
func (r Cluster) Plan(_ context.Context, c *observe.Cluster) (plan []reconcile.Change, err error) {
	s := r.Spec
	for _, name := range []string{options.DownloadOnly, options.DryRun} {
		if s.Values[name].Bool() {
			return nil, fmt.Errorf("%s: this resource has a cluster, which %[1]s must not touch; remove it, or use it on another resource", name)
		}
	}
	for _, o := range s.Kept {
		plan = append(plan, reconcile.Change{Input: o.Name, Edit: true, Warning: fmt.Sprintf("The cluster keeps its %s; leaving it unset counts for the next cluster", o.Name)})
	}
	for _, o := range s.Edited {
		switch {
		case o.Name == options.KubernetesVersion:
			plan = append(plan, versionChange(s, c))
		case c.MachineChange(o) == 0:
			plan = append(plan, edit(s, c, o))
		}
	}
	if c.Record.LastWorking[options.KubernetesVersion] != nil {
		plan = append(plan, reconcile.Change{Input: options.KubernetesVersion, Phase: reconcile.Running, Apply: settleVersion})
	}
	if c.Record.IsPending(options.DisableCorednsLog) && c.HasKubernetes() {
		plan = append(plan, reconcile.Change{Input: options.DisableCorednsLog, Phase: reconcile.APIReady, Needs: reconcile.Live, Apply: setDNSLog})
	}
	plan = append(plan, reconcile.Change{Input: options.ExtraConfig, Refusal: checkExtraConfig(s.Old, s.Values)})
	return append(plan, reconcile.Change{Input: options.ContainerRuntime, Refusal: checkDockerSettings(s)}), nil
}

// edit needs the most that it could for a value not known yet, so that no replacement comes without having been previewed.
func edit(s *spec.Cluster, c *observe.Cluster, o *options.Option) reconcile.Change {
	change := reconcile.Change{Input: o.Name, Edit: true, Phase: reconcile.Host, Needs: reconcile.NeedOf(o.Change)}
	switch {
	case o.Name == options.ExtraConfig && (s.IsUnknown(o.Name) || changesKubeadm(s.Old, s.Values)),
		(o.Name == options.ExtraConfig || o.Name == options.FeatureGates) && c.IsHA():
		change.Needs = reconcile.Replace
	case s.IsUnknown(o.Name) || o.UsedBy(c.Driver):
	case o.Change == options.Replace:
		change.Needs = reconcile.Nothing
	case o.Change == options.Restart:
		change.Needs = reconcile.Live
	}
	if o.Field != "" && change.Needs != reconcile.Nothing {
		change.Apply = func(_ context.Context, e *reconcile.Env) error {
			value := s.WithAutomatic(e.Op.Cluster, o, spec.WithEngineHost(e.Op.Cluster.Driver, o.Name, e.Op.Cluster.Site.Library.Effective(s.Values, o.Name)))
			return e.Op.Store.Stage(o.Name, nil, func(c *home.Config) error { return c.Store(o, value) })
		}
	}
	return change
}

func setDNSLog(ctx context.Context, e *reconcile.Env) error {
	return e.Op.Cluster.API.LogQueries(ctx, !e.Op.Cluster.DisableCoreDNSLog)
}

// checkDockerSettings refuses a new one that the cluster's runtime would ignore.
func checkDockerSettings(s *spec.Cluster) error {
	var refusals []error
	for _, name := range set.Without(options.IgnoredBy(s.Runtime, s.Values), options.IgnoredBy(s.Runtime, s.Old)...) {
		refusals = append(refusals, fmt.Errorf(`%s: is for the docker runtime, and the cluster has %s; %s, or set containerRuntime: "docker", which replaces the cluster`,
			name, s.Runtime, options.Instead(name)))
	}
	return errors.Join(refusals...)
}
