package flags

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// settledVersion is the release that the cluster is known to have run. The profile can name one
// that a failed upgrade never reached. It does not depend on whether the API answers, which can
// change between a preview and its update.
func settledVersion(c *observe.Cluster) string {
	return cmp.Or(c.Record.LastWorking[options.KubernetesVersion].String(), c.Version)
}

func versionChange(s *spec.Cluster, c *observe.Cluster) reconcile.Change {
	const name = options.KubernetesVersion
	change := reconcile.Change{Input: name, Edit: true, Phase: reconcile.Host, Needs: reconcile.Restart}
	target, err := c.Site.Library.Upgrade(settledVersion(c), s.Values[name])
	// A version that names no release finishes a pending upgrade that the API server has already reached.
	if options.Floating(s.Values[name]) && c.API != nil {
		target, err = c.Version, nil
	}
	switch {
	case s.IsUnknown(name):
		change.Needs = reconcile.Replace
	case !c.HasKubernetes():
		change.Needs = reconcile.Nothing
	case errors.Is(err, options.ErrDowngrade):
		change.Needs = reconcile.Replace
	case err != nil:
		change.Refusal = fmt.Errorf("%s: %w", name, err)
	case c.API != nil && c.Site.Library.Older(target, c.Version):
		change.Refusal = fmt.Errorf("%s: the interrupted upgrade has reached %s, and can no longer be taken back; declare that release", name, c.Version)
	case target == c.Version && c.Record.LastWorking[name] == nil:
		if change.Needs = reconcile.Nothing; options.Floating(s.Values[name]) {
			change.Warning = fmt.Sprintf("The cluster stays at %s; name a kubernetesVersion to upgrade it", target)
		}
	case c.IsHA():
		change.Needs = reconcile.Replace
	default:
		change.Apply = func(_ context.Context, e *reconcile.Env) error {
			return e.Op.Store.Stage(name,
				func(r *home.Record) { r.KeepLastWorking(name, options.Value{settledVersion(c)}) },
				func(c *home.Config) error {
					c.KubernetesConfig.KubernetesVersion = target
					return c.FitEtcdFlags()
				})
		}
	}
	return change
}

// settleVersion records that no upgrade is under way.
func settleVersion(_ context.Context, e *reconcile.Env) error {
	return e.Op.Store.Update(func(r *home.Record) { delete(r.LastWorking, options.KubernetesVersion) })
}
