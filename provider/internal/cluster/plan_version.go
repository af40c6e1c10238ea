package cluster

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// settledVersion is the release that the cluster is known to have run. The profile can name one
// that a failed upgrade never reached. It does not depend on whether the API answers, which can
// change between a preview and its update.
func (c *Cluster) settledVersion() string { return cmp.Or(c.Record.PriorVersion, c.Version) }

func (m *Manager) versionChange(c *Cluster, version options.Value, plan *Plan) (options.Change, error) {
	if !c.HasKubernetes() {
		return options.Operation, nil
	}
	target, err := m.upgradeTarget(c, version)
	switch {
	case errors.Is(err, options.ErrDowngrade):
		return options.Replace, nil
	case err != nil:
		return options.Restart, err
	case c.api != nil && m.Library.Older(target, c.Version):
		return options.Restart, fmt.Errorf("the interrupted upgrade has reached %s, and can no longer be taken back; declare that release", c.Version)
	case target == c.settledVersion() && c.Record.PriorVersion == "":
		if options.Floating(version) {
			plan.Notes = append(plan.Notes, fmt.Sprintf("The cluster stays at %s; name a kubernetesVersion to upgrade it", target))
		}
		return options.Operation, nil
	case c.IsHA():
		return options.Replace, nil
	}
	return options.Restart, nil
}

// upgradeTarget returns the release to move to. A version that names none finishes a pending upgrade
// that the API server has already reached.
func (m *Manager) upgradeTarget(c *Cluster, version options.Value) (string, error) {
	if options.Floating(version) && c.api != nil {
		return c.Version, nil
	}
	return m.Library.Upgrade(c.settledVersion(), version)
}
