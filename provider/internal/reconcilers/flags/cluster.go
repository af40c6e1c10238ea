// Package flags stores the inputs that are flags of `minikube start` in minikube's profile. Most of them are handled
// as their row in the table of options says. The Kubernetes version and the API server's names have rules of their own.
package flags

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Cluster stores the inputs in the profile, and leaves it to minikube's start to apply them.
type Cluster struct{ Spec *spec.Cluster }

// PlanBuild is part of reconcile.Builder.
func (r Cluster) PlanBuild(context.Context, *observe.Cluster) []reconcile.Change {
	return []reconcile.Change{{Input: options.ExtraConfig, Refusal: checkExtraConfig(nil, r.Spec.Values)}}
}

// Plan is part of reconcile.Reconciler.
func (r Cluster) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	s := r.Spec
	for _, name := range []string{options.DownloadOnly, options.DryRun} {
		if s.Values[name].Bool() {
			return nil, fmt.Errorf("%s: this resource has a cluster, which %[1]s must not touch; "+
				"remove it, or use it on another resource", name)
		}
	}

	plan := planEdits(s, c)
	if c.Record.LastWorking[options.KubernetesVersion] != nil {
		plan = append(plan, reconcile.Change{
			Input: options.KubernetesVersion,
			Phase: reconcile.Running,
			Apply: finishUpgrade,
		})
	}
	if c.Record.IsPending(options.DisableCorednsLog) && c.HasKubernetes() {
		plan = append(plan, reconcile.Change{
			Input: options.DisableCorednsLog,
			Phase: reconcile.APIReady,
			Needs: reconcile.Live,
			Apply: setDNSLog,
		})
	}
	return append(plan,
		reconcile.Change{Input: options.ExtraConfig, Refusal: checkExtraConfig(s.Old, s.Values)},
		reconcile.Change{Input: options.ContainerRuntime, Refusal: checkDockerSettings(s)},
	), nil
}

// planEdits returns a change for each input that the program has changed, except those of the package hardware.
func planEdits(s *spec.Cluster, c *observe.Cluster) []reconcile.Change {
	var plan []reconcile.Change
	for _, o := range s.Kept {
		warning := fmt.Sprintf("The cluster keeps its %s; removing the input affects only a new cluster", o.Name)
		plan = append(plan, reconcile.Change{Input: o.Name, Edit: true, Warning: warning})
	}
	for _, o := range s.Edited {
		switch {
		case o.Name == options.KubernetesVersion:
			plan = append(plan, planVersion(s, c))
		case c.MachineChange(o) == 0:
			plan = append(plan, planFlag(s, c, o))
		}
	}
	return plan
}

// planFlag returns the change for one edited input.
func planFlag(s *spec.Cluster, c *observe.Cluster, o *options.Option) reconcile.Change {
	change := reconcile.Change{Input: o.Name, Edit: true, Phase: reconcile.Host, Needs: flagNeeds(s, c, o)}
	if o.Name == options.ExtraConfig && change.Needs == reconcile.Live {
		change.Info = "The new flags restart only these components: " + strings.Join(s.LiveComponents, ", ")
	}
	if o.Name == options.ExtraConfig && s.APIServerRestartedLately {
		change.Info = "The new flags restart the whole cluster, because the API server restarted less than three " +
			"minutes ago. To keep your pods running, run `pulumi up` after that time"
	}
	storedInProfile := o.Field != ""
	if storedInProfile && change.Needs != reconcile.Nothing {
		change.Apply = func(_ context.Context, e *reconcile.Env) error { return stageFlag(e.Op, s, o) }
	}
	return change
}

// flagNeeds returns what the edit of an input needs. For a value that is not known yet, it returns the most that the
// edit could need, so that no replacement comes without having been previewed.
func flagNeeds(s *spec.Cluster, c *observe.Cluster, o *options.Option) reconcile.Need {
	unknown := s.IsUnknown(o.Name)
	if o.Name == options.ExtraConfig && (unknown || changesKubeadm(s.Old, s.Values)) {
		return reconcile.Replace
	}
	configuresComponents := o.Name == options.ExtraConfig || o.Name == options.FeatureGates
	if configuresComponents && c.IsHA() {
		return reconcile.Replace
	}
	if o.Name == options.ExtraConfig && len(s.LiveComponents) > 0 {
		return reconcile.Live
	}

	// An input that the cluster's driver ignores is worth neither a replacement nor a restart.
	ignored := !unknown && !o.UsedBy(c.Driver)
	switch {
	case ignored && o.Change == options.Replace:
		return reconcile.Nothing
	case ignored && o.Change == options.Restart:
		return reconcile.Live
	}
	return reconcile.NeedOf(o.Change)
}

// stageFlag writes an input's value into the profile, and records the input as pending.
func stageFlag(h *operation.Handle, s *spec.Cluster, o *options.Option) error {
	c := h.Cluster
	value := c.Site.Library.Effective(s.Values, o.Name)
	value = spec.WithEngineHost(c.Driver, o.Name, value)
	value = s.WithAutomatic(c, o, value)
	return h.Store.Stage(o.Name, nil, func(settings *home.Config) error { return settings.Store(o, value) })
}

func setDNSLog(ctx context.Context, e *reconcile.Env) error {
	return e.Op.Cluster.API.LogQueries(ctx, !e.Op.Cluster.DisableCoreDNSLog)
}

// checkDockerSettings refuses a newly added input that only the docker runtime uses, if the cluster has another.
func checkDockerSettings(s *spec.Cluster) error {
	ignoredBefore := options.IgnoredBy(s.Runtime, s.Old)
	var refusals []error
	for _, name := range set.Without(options.IgnoredBy(s.Runtime, s.Values), ignoredBefore...) {
		refusals = append(refusals, fmt.Errorf("%s: is for the docker runtime, and the cluster has %s; "+
			`%s, or set containerRuntime: "docker", which replaces the cluster`,
			name, s.Runtime, options.Instead(name)))
	}
	return errors.Join(refusals...)
}
