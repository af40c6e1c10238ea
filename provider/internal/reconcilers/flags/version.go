package flags

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// lastWorkingVersion returns the release that the cluster is known to have run. The profile can name one that a failed
// upgrade never reached. The result does not depend on whether the API server answers, because that can change between
// a preview and its update.
func lastWorkingVersion(c *observe.Cluster) string {
	return cmp.Or(c.Record.LastWorking[options.KubernetesVersion].String(), c.Version)
}

// targetRelease returns the release that the cluster must have for a value of kubernetesVersion.
func targetRelease(c *observe.Cluster, version options.Value) (string, error) {
	// A version that names no release finishes a pending upgrade that the API server has already reached.
	if options.Floating(version) && c.API != nil {
		return c.Version, nil
	}
	return c.Site.Library.Upgrade(lastWorkingVersion(c), version)
}

// planVersion returns the change for an edit of kubernetesVersion.
func planVersion(s *spec.Cluster, c *observe.Cluster) reconcile.Change {
	const name = options.KubernetesVersion
	change := reconcile.Change{Input: name, Edit: true, Phase: reconcile.Host, Needs: reconcile.Restart}
	upgradeUnderWay := c.Record.LastWorking[name] != nil

	target, err := targetRelease(c, s.Values[name])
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
		change.Refusal = fmt.Errorf("%s: the interrupted upgrade has reached %s, and can no longer be taken back; "+
			"set %[1]s to %[2]s", name, c.Version)
	case target == c.Version && !upgradeUnderWay:
		change.Needs = reconcile.Nothing
		if options.Floating(s.Values[name]) {
			change.Warning = fmt.Sprintf("The cluster stays at %s; name a kubernetesVersion to upgrade it", target)
		}
	case c.IsHA():
		change.Needs = reconcile.Replace
	default:
		change.Apply = func(_ context.Context, e *reconcile.Env) error {
			return stageUpgrade(e.Op, lastWorkingVersion(c), target)
		}
	}
	return change
}

// stageUpgrade writes the new release into the profile. The record keeps the old one until the nodes have started.
func stageUpgrade(h *operation.Handle, from, to string) error {
	keepOld := func(record *home.Record) { record.KeepLastWorking(options.KubernetesVersion, options.Value{from}) }
	return h.Store.Stage(options.KubernetesVersion, keepOld, func(settings *home.Config) error {
		settings.KubernetesConfig.KubernetesVersion = to
		return settings.FitEtcdFlags()
	})
}

// finishUpgrade records that no upgrade is under way.
func finishUpgrade(_ context.Context, e *reconcile.Env) error {
	return e.Op.Store.Update(func(record *home.Record) { delete(record.LastWorking, options.KubernetesVersion) })
}
