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

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// remover takes a cluster's parts off the engine.
type remover struct{ *containers }

func (c *containers) Remove(ctx context.Context, machine string) error {
	err := remover{c}.remove(ctx, func(name string) bool { return name == machine }, nil)
	if err == nil {
		delete(c.found, machine)
		c.volumes = slices.DeleteFunc(c.volumes, func(volume string) bool { return volume == machine })
	}
	return err
}

func (c *containers) Erase(ctx context.Context) error { return remover{c}.erase(ctx) }

func (c remover) erase(ctx context.Context) error {
	if err := c.dismissGuests(ctx); err != nil {
		return err
	}
	if err := c.remove(ctx, c.Owns, c.networks()); err != nil {
		return err
	}
	if err := c.Volumes().RemoveTemporary(ctx); err != nil {
		return err
	}
	if c.Config == nil || c.SSHAgentPID == 0 && !home.Exists(c.Path(constants.MountProcessFileName)) {
		return nil
	}
	return c.jobs.Do(ctx, job.Job{Kind: job.Delete}, nil) // for the helper processes on the host
}

// networks returns the names that a network made for the cluster can have.
func (c remover) networks() []string {
	if c.Config != nil && c.Config.Network != "" {
		return []string{c.Name, c.Config.Network}
	}
	return []string{c.Name}
}

// remove removes the chosen nodes, their volumes and the networks.
func (c remover) remove(ctx context.Context, chosen func(machine string) bool, networks []string) error {
	c.resumePods(ctx, chosen)
	return c.removeAll(ctx, func(ctx context.Context) (container.Removal, error) { return c.leftovers(ctx, chosen, networks) })
}

// discard removes the containers whose names match a regular expression, and no node's volume.
func (c remover) discard(ctx context.Context, pattern string) error {
	return c.removeAll(ctx, func(ctx context.Context) (container.Removal, error) {
		found, err := c.client.Named(ctx, pattern)
		maps.DeleteFunc(found, func(_ string, one *container.Container) bool { return !one.MadeByMinikube() })
		return container.Removal{Containers: slices.Collect(maps.Keys(found))}, err
	})
}

// discardVolumes removes the volumes whose names match a regular expression.
func (c remover) discardVolumes(ctx context.Context, pattern string) error {
	return c.removeAll(ctx, func(ctx context.Context) (left container.Removal, err error) {
		left.Volumes, err = c.client.Volumes().Matching(ctx, pattern)
		return left, err
	})
}

// removeAll removes what is listed until nothing is. The engine may still be carrying out what a
// killed process asked of it.
func (c remover) removeAll(ctx context.Context, list func(context.Context) (container.Removal, error)) error {
	var failure error
	deadline := time.Now().Add(time.Minute)
	return wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		left, err := list(ctx)
		if err != nil || left.Empty() {
			return true, err
		}
		if time.Now().After(deadline) {
			return false, errors.Join(fmt.Errorf("parts of the cluster %q remain", c.Name), failure)
		}
		bounded, cancel := context.WithTimeoutCause(ctx, time.Minute, fmt.Errorf("%s gave no answer", c.client.Program))
		defer cancel()
		if failure = c.client.Remove(bounded, left, c.log.Status); failure != nil {
			return false, nil
		}
		left, err = list(ctx)
		return left.Empty(), err
	})
}

//go:embed resume.sh
var resumeScript string

// resumePods lets paused pods run, since with cgroup v1 a frozen process can't be killed and its
// node can then never be removed. If it fails, the removal says what is wrong.
func (c remover) resumePods(ctx context.Context, chosen func(machine string) bool) {
	ctx, cancel := context.WithTimeout(ctx, container.QueryTimeout)
	defer cancel()
	var nodes sync.WaitGroup
	for machine, found := range c.found {
		if !chosen(machine) || !found.MadeByMinikube() || !found.State.Running {
			continue
		}
		nodes.Go(func() {
			if found.State.Paused {
				_ = c.client.Unpause(ctx, machine)
			}
			_, _ = c.Shell(ctx, machine, resumeScript)
		})
	}
	nodes.Wait()
}

// leftovers returns what the container engine has of the chosen nodes.
func (c remover) leftovers(ctx context.Context, chosen func(machine string) bool, networks []string) (left container.Removal, err error) {
	var (
		group  errgroup.Group
		found  map[string]*container.Container
		listed []string
	)
	group.Go(func() (err error) { found, err = c.list(ctx); return err })
	group.Go(func() (err error) {
		left.Volumes, err = c.client.Volumes().OfMinikube(ctx, home.MachinePattern(c.Name))
		return err
	})
	group.Go(func() (err error) { listed, err = c.client.Networks().OfMinikube(ctx); return err })
	if err := group.Wait(); err != nil {
		return left, err
	}
	maps.DeleteFunc(found, func(name string, one *container.Container) bool {
		return !one.MadeByMinikube() || !chosen(NodeOf(name))
	})
	left.Containers = slices.Collect(maps.Keys(found))
	left.Volumes = slices.DeleteFunc(left.Volumes, func(machine string) bool { return !chosen(machine) })

	for _, volume := range left.Volumes {
		if found[volume] != nil {
			continue
		}
		users, err := c.client.Volumes().Users(ctx, volume)
		if err != nil {
			return left, err
		}
		maps.DeleteFunc(users, func(_ string, user *container.Container) bool { return user.Path != linked.Unpacker })
		left.Containers = slices.AppendSeq(left.Containers, maps.Keys(users))
	}
	for _, name := range slices.DeleteFunc(listed, func(name string) bool { return !slices.Contains(networks, name) }) {
		// The engine would let us remove a network from under someone else's stopped container.
		users, err := c.client.Networks().Users(ctx, name)
		if err != nil {
			return left, err
		}
		if !slices.ContainsFunc(users, func(user string) bool { return !slices.Contains(left.Containers, user) }) {
			left.Networks = append(left.Networks, name)
		}
	}
	return left, nil
}

// dismissGuests frees the cluster's networks for their removal. Registries only leave them, unless
// another cluster's node is there too.
func (c remover) dismissGuests(ctx context.Context) error {
	err := c.removeAll(ctx, func(ctx context.Context) (container.Removal, error) {
		guests, err := c.client.Labelled(ctx, GuestLabel, c.Name)
		return container.Removal{Containers: slices.Collect(maps.Keys(guests))}, err
	})
	// Without the profile, a registry may be all that is left on the network.
	if err != nil || c.Config != nil && !c.HasNodeConfig() {
		return err
	}
	wired, _ := c.NodeConfig() // without it, their label tells
	existing, err := c.client.Networks().Names(ctx)
	for _, name := range slices.DeleteFunc(existing, func(name string) bool { return !slices.Contains(c.networks(), name) }) {
		network, err := c.client.Networks().Inspect(ctx, name)
		if err != nil {
			return err
		}
		if network.IsDefault() || network.HasOtherNodes(func(name string) bool { return c.Owns(NodeOf(name)) }) {
			continue
		}
		for guest, member := range network.Members {
			if member.Config.Labels[RegistryLabel] != "" || slices.Contains(slices.Concat(wired.RegistryNames(), wired.RemovedRegistries), guest) {
				if err := c.client.Networks().Disconnect(ctx, name, guest); err != nil {
					return err
				}
			}
		}
	}
	return err
}

func (c remover) discardTasks(ctx context.Context) error {
	return c.discard(ctx, home.MachinePattern(c.Name)+taskSuffix)
}
