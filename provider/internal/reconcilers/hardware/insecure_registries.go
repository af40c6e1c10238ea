package hardware

import (
	"context"
	_ "embed"
	"path"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

//go:embed insecure_registries.sh
var insecureRegistriesScript string

func planInsecureRegistries(c *observe.Cluster) []reconcile.Change {
	if !c.Record.IsPending(options.InsecureRegistry) {
		return nil
	}
	return []reconcile.Change{
		{Input: options.InsecureRegistry, Phase: reconcile.Running, Apply: removeUnlistedRegistries},
	}
}

// removeUnlistedRegistries makes containerd require TLS again of the registries that insecureRegistry no longer lists.
// minikube writes the settings for a listed registry, but never removes them.
func removeUnlistedRegistries(ctx context.Context, e *reconcile.Env) error {
	c := e.Op.Cluster
	args := []string{linked.RegistryFolder}
	for _, address := range c.InsecureRegistry {
		address = strings.TrimPrefix(address, "http://")
		address = strings.TrimPrefix(address, "https://")
		args = append(args, path.Clean(address))
	}

	for _, machine := range c.RunningMachines() {
		if _, err := c.Machines.Shell(ctx, machine, insecureRegistriesScript, args...); err != nil {
			return err
		}
	}
	return nil
}
