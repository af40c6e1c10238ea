package scaling

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/minikube/pkg/minikube/cni"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// valueLookup returns the value of an input of a cluster.
type valueLookup = func(name string) options.Value

// storedValues returns the values that the cluster has now.
func storedValues(c *observe.Cluster) valueLookup {
	return func(name string) options.Value {
		value, _ := c.Stored(options.Named(name))
		return value
	}
}

// checkCanGrow fails when a cluster with these values can't have a further node.
func checkCanGrow(c *observe.Cluster, valueOf valueLookup) error {
	if limits := rules.SingleNodeLimits(valueOf); len(limits) > 0 {
		return fmt.Errorf("its %s %s", limits[0].Property, limits[0].Reason)
	}
	if hasBridgeCNI(c) && c.HasKubernetes() {
		return errors.New("minikube gave it the bridge CNI, which does not support a second node; " +
			`a cluster with cni: "kindnet" can have several`)
	}
	return nil
}

func hasBridgeCNI(c *observe.Cluster) bool {
	// cni.New writes to the settings that it is given, so it gets a copy.
	settings := c.ClusterConfig
	settings.KubernetesConfig.ExtraOptions = slices.Clone(settings.KubernetesConfig.ExtraOptions)
	manager, _ := cni.New(&settings)
	_, isBridge := manager.(cni.Bridge)
	return isBridge
}

// checkPool fails when the cluster can't have the pool, or another pool has its name.
func checkPool(pool *spec.Pool, c *observe.Cluster) error {
	if !c.HasKubernetes() {
		return fmt.Errorf("the cluster %q has no Kubernetes, so it can't have a pool", c.Name)
	}
	if err := checkCanGrow(c, storedValues(c)); err != nil {
		return fmt.Errorf("the cluster %q does not support more nodes: %w", c.Name, err)
	}
	if total := len(c.Nodes) - len(pool.Nodes(c)) + pool.Count; total > options.MaxNodes {
		return fmt.Errorf("nodeCount: the cluster would have %d nodes; the limit is %d", total, options.MaxNodes)
	}
	wantsNoLimit := pool.Size.CPUs == 0 || pool.Size.Memory == 0
	if wantsNoLimit && !c.Machines.Traits().Unlimited {
		return errors.New(`"no-limit" needs the docker or podman driver; give the pool's cpus and memory as amounts`)
	}
	return checkPoolName(pool, c)
}

// checkPoolName fails when a pool that is being renamed or created would take the name of another.
func checkPoolName(pool *spec.Pool, c *observe.Cluster) error {
	existing := c.Record.Pools[pool.Name]
	if existing == nil || pool.Preview {
		return nil
	}
	if pool.CurrentName != pool.Name {
		return fmt.Errorf("%w: the cluster %q has a pool %q; choose another name", machines.ErrTaken, c.Name, pool.Name)
	}

	isNew := pool.FormerName == ""
	leftByOwnCreate := !existing.Tracked && existing.Owner == pool.Owner
	if isNew && !leftByOwnCreate {
		return fmt.Errorf("%w: the cluster %q has a pool %q. Choose another name, import %[2]s/%[3]s, "+
			"or, if this resource replaces it, set the resource option deleteBeforeReplace",
			machines.ErrTaken, c.Name, pool.Name)
	}
	return nil
}

// CheckClusterForPool fails when the cluster that is yet to be made from these inputs could not have a pool.
func CheckClusterForPool(library *options.Library, cluster *options.Parsed) error {
	valueOf := func(name string) options.Value { return library.Known(cluster, name) }
	if valueOf(options.NoKubernetes).Bool() {
		return errors.New("the cluster has no Kubernetes, so it can't have a pool")
	}
	if limits := rules.SingleNodeLimits(valueOf); len(limits) > 0 {
		return fmt.Errorf("the cluster does not support more nodes: its %s %s", limits[0].Property, limits[0].Reason)
	}

	minikubeChoosesCNI := valueOf(options.Cni).String() == "auto"
	singleNode := !cluster.Unknown[options.Nodes] && cluster.Values.NodeCount() == 1
	dockerRuntime := valueOf(options.ContainerRuntime).String() == "docker"
	onVM := valueOf(options.Driver) != nil && !driver.IsKIC(valueOf(options.Driver).String())
	if minikubeChoosesCNI && singleNode && (dockerRuntime || onVM) {
		return errors.New("the cluster does not support more nodes: minikube would give it the bridge CNI; " +
			`set its cni to "kindnet"`)
	}
	return nil
}
