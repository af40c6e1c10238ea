package machines

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// remover removes a cluster's containers, volumes and networks from the engine.
type remover struct{ *containers }

// nodeFilter reports whether the node with that machine name is to be removed.
type nodeFilter func(machine string) bool

func (c *containers) Remove(ctx context.Context, machine string) error {
	isMachine := func(name string) bool { return name == machine }
	if err := (remover{c}).removeNodes(ctx, isMachine, nil); err != nil {
		return err
	}
	delete(c.found, machine)
	c.volumes = slices.DeleteFunc(c.volumes, isMachine)
	return nil
}

func (c *containers) Erase(ctx context.Context) error { return remover{c}.erase(ctx) }

func (r remover) erase(ctx context.Context) error {
	if err := r.clearNetworks(ctx); err != nil {
		return err
	}
	if err := r.removeNodes(ctx, r.Owns, r.networkNames()); err != nil {
		return err
	}
	if err := r.Volumes().RemoveTemporary(ctx); err != nil {
		return err
	}

	// minikube's own delete ends the processes that minikube has started on the host.
	if r.hasHostProcesses() {
		return r.jobs.Do(ctx, job.Job{Kind: job.Delete}, nil)
	}
	return nil
}

// hasHostProcesses reports whether minikube has started an SSH agent or a mount server for the cluster.
func (r remover) hasHostProcesses() bool {
	if r.Config == nil {
		return false
	}
	return r.SSHAgentPID != 0 || home.Exists(r.Path(constants.MountProcessFileName))
}

// networkNames returns the names that a network made for the cluster can have.
func (r remover) networkNames() []string {
	if r.Config != nil && r.Config.Network != "" {
		return []string{r.Name, r.Config.Network}
	}
	return []string{r.Name}
}

// removeNodes removes the chosen nodes with their volumes, and those of the networks that nothing else uses.
func (r remover) removeNodes(ctx context.Context, chosen nodeFilter, networks []string) error {
	r.resumePods(ctx, chosen)
	return r.removeUntilGone(ctx, func(ctx context.Context) (container.Removal, error) {
		return r.leftovers(ctx, chosen, networks)
	})
}

// removeContainers removes the containers that have minikube's label and whose names match a regular expression. The
// nodes' volumes stay.
func (r remover) removeContainers(ctx context.Context, pattern string) error {
	return r.removeUntilGone(ctx, func(ctx context.Context) (container.Removal, error) {
		found, err := r.client.Named(ctx, pattern)
		maps.DeleteFunc(found, func(_ string, one *container.Container) bool { return !one.MadeByMinikube() })
		return container.Removal{Containers: slices.Collect(maps.Keys(found))}, err
	})
}

// removeTasks removes the temporary containers of all the nodes.
func (r remover) removeTasks(ctx context.Context) error {
	return r.removeContainers(ctx, home.MachinePattern(r.Name)+taskSuffix)
}

// removeVolumes removes the volumes whose names match a regular expression.
func (r remover) removeVolumes(ctx context.Context, pattern string) error {
	return r.removeUntilGone(ctx, func(ctx context.Context) (container.Removal, error) {
		volumes, err := r.client.Volumes().Matching(ctx, pattern)
		return container.Removal{Volumes: volumes}, err
	})
}

// removeUntilGone removes what list returns until that is nothing, for up to a minute. One try is not enough, because
// the engine may still be carrying out the requests of a process that was killed.
func (r remover) removeUntilGone(ctx context.Context, list func(context.Context) (container.Removal, error)) error {
	var removeErr error
	deadline := time.Now().Add(time.Minute)
	return wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		left, err := list(ctx)
		if err != nil {
			return false, err
		}
		if left.Empty() {
			return true, nil
		}
		if time.Now().After(deadline) {
			return false, errors.Join(fmt.Errorf("parts of the cluster %q remain", r.Name), removeErr)
		}

		bounded, cancel := context.WithTimeoutCause(ctx, time.Minute, fmt.Errorf("%s gave no answer", r.client.Program))
		defer cancel()
		removeErr = r.client.Remove(bounded, left, r.log.Status)
		if removeErr != nil {
			return false, nil
		}

		// Listing again at once saves the wait for the next poll.
		left, err = list(ctx)
		return left.Empty(), err
	})
}

//go:embed resume.sh
var resumeScript string

// resumePods resumes the paused pods of the chosen nodes. With cgroup v1 a frozen process can't be killed, and its node
// could never be removed. resumePods ignores errors, since the removal that follows reports what is wrong.
func (r remover) resumePods(ctx context.Context, chosen nodeFilter) {
	ctx, cancel := context.WithTimeout(ctx, container.QueryTimeout)
	defer cancel()

	var nodes sync.WaitGroup
	for machine, found := range r.found {
		if !chosen(machine) || !found.MadeByMinikube() || !found.State.Running {
			continue
		}
		nodes.Go(func() {
			if found.State.Paused {
				_ = r.client.Unpause(ctx, machine)
			}
			_, _ = r.Shell(ctx, machine, resumeScript)
		})
	}
	nodes.Wait()
}

// leftovers returns what the engine still has of the chosen nodes, and those of the networks that can go with them.
func (r remover) leftovers(ctx context.Context, chosen nodeFilter, networks []string) (container.Removal, error) {
	var (
		group            errgroup.Group
		found            map[string]*container.Container
		volumes          []string
		minikubeNetworks []string
	)
	group.Go(func() (err error) {
		found, err = r.list(ctx)
		return err
	})
	group.Go(func() (err error) {
		volumes, err = r.client.Volumes().OfMinikube(ctx, home.MachinePattern(r.Name))
		return err
	})
	group.Go(func() (err error) {
		minikubeNetworks, err = r.client.Networks().OfMinikube(ctx)
		return err
	})
	if err := group.Wait(); err != nil {
		return container.Removal{}, err
	}

	var left container.Removal
	for name, one := range found {
		if one.MadeByMinikube() && chosen(NodeOf(name)) {
			left.Containers = append(left.Containers, name)
		}
	}

	// A node's volume has the node's name.
	for _, volume := range volumes {
		if !chosen(volume) {
			continue
		}
		left.Volumes = append(left.Volumes, volume)
		if slices.Contains(left.Containers, volume) {
			continue
		}
		unpackers, err := r.preloadUnpackers(ctx, volume)
		if err != nil {
			return container.Removal{}, err
		}
		left.Containers = append(left.Containers, unpackers...)
	}

	for _, network := range minikubeNetworks {
		if !slices.Contains(networks, network) {
			continue
		}
		// The engine would let us remove a network that someone else's stopped container is on, so we check.
		users, err := r.client.Networks().Users(ctx, network)
		if err != nil {
			return container.Removal{}, err
		}
		otherUsers := set.Without(users, left.Containers...)
		if len(otherUsers) == 0 {
			left.Networks = append(left.Networks, network)
		}
	}
	return left, nil
}

// preloadUnpackers returns the containers in which minikube unpacks its preload into a volume. An interrupted create
// can leave one, which keeps the volume from being removed.
func (r remover) preloadUnpackers(ctx context.Context, volume string) ([]string, error) {
	users, err := r.client.Volumes().Users(ctx, volume)
	if err != nil {
		return nil, err
	}

	var unpackers []string
	for name, user := range users {
		if user.Path == linked.Unpacker {
			unpackers = append(unpackers, name)
		}
	}
	return unpackers, nil
}

// clearNetworks takes the provider's other containers off the cluster's networks, so that the networks can be removed.
// It removes the guests, and only disconnects the registries.
func (r remover) clearNetworks(ctx context.Context) error {
	err := r.removeUntilGone(ctx, func(ctx context.Context) (container.Removal, error) {
		guests, err := r.client.Labelled(ctx, GuestLabel, r.Name)
		return container.Removal{Containers: slices.Collect(maps.Keys(guests))}, err
	})
	if err != nil {
		return err
	}

	// A cluster with no node configuration has no registries. But if the whole profile is gone, a registry may be all
	// that is left on the network.
	if r.Config != nil && !r.HasNodeConfig() {
		return nil
	}
	return r.disconnectRegistries(ctx)
}

// disconnectRegistries takes the registries off the cluster's networks, except where another cluster has a node too.
func (r remover) disconnectRegistries(ctx context.Context) error {
	// If the node configuration can't be read, the registries are still recognised by their label.
	nodeConfig, _ := r.NodeConfig()
	registries := slices.Concat(nodeConfig.RegistryNames(), nodeConfig.RemovedRegistries)
	isOurNode := func(name string) bool { return r.Owns(NodeOf(name)) }

	existing, err := r.client.Networks().Names(ctx)
	if err != nil {
		return err
	}
	for _, name := range existing {
		if !slices.Contains(r.networkNames(), name) {
			continue
		}
		network, err := r.client.Networks().Inspect(ctx, name)
		if err != nil {
			return err
		}
		if network.IsDefault() || network.HasOtherNodes(isOurNode) {
			continue
		}

		for memberName, member := range network.Members {
			isRegistry := member.Config.Labels[RegistryLabel] != "" || slices.Contains(registries, memberName)
			if !isRegistry {
				continue
			}
			if err := r.client.Networks().Disconnect(ctx, name, memberName); err != nil {
				return err
			}
		}
	}
	return nil
}
