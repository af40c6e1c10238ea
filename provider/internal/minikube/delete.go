package minikube

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/constants"
)

// Delete removes a cluster, or whatever is left of it, and checks that nothing remains. It fails
// with ErrForeign, having touched nothing, when the name has gone to another cluster.
func (e *Engine) Delete(ctx context.Context, ref Ref, request Request) error {
	if ref.ID == "" {
		return fmt.Errorf("without a clusterId there is no telling whose cluster %q is", ref.Name)
	}
	_, err := e.operate(ctx, "delete", ref, request, func(op *operation) error { return op.erase(ctx) })
	return err
}

// erase removes the machines first and the profile last, so that a rerun still knows what to do.
func (op *operation) erase(ctx context.Context) error {
	c := op.c
	if c.inContainers() {
		networks := []string{c.Name}
		if c.profile != nil && c.profile.Network != "" {
			networks = append(networks, c.profile.Network)
		}
		if err := op.removeContainers(ctx, func(machine string) bool { return !op.isOtherProfile(machine) }, networks); err != nil {
			return err
		}
	}
	if c.profile != nil && (!c.inContainers() || c.profile.SSHAgentPID != 0 || exists(op.profilePath(c.Name, constants.MountProcessFileName))) {
		if err := op.run(ctx, job{Kind: jobDelete, Args: c.record.StartArgs, HalfBuilt: c.halfBuilt()}, nil); err != nil {
			return err
		}
	}

	op.Report.Status("Removing the profile and the context")
	if err := userKubeconfig(slices.Concat(op.kubeconfig, c.record.Kubeconfigs)).remove(c.Name, c.record.Server); err != nil {
		return err
	}
	machines, err := os.ReadDir(filepath.Join(op.Home, "machines"))
	if err != nil && !os.IsNotExist(err) {
		return err
	}
	ours := regexp.MustCompile("^" + machinePattern(c.Name) + "$")
	for _, machine := range machines {
		if machine.IsDir() && ours.MatchString(machine.Name()) && !op.isOtherProfile(machine.Name()) {
			if err := os.RemoveAll(op.machinePath(machine.Name())); err != nil {
				return err
			}
		}
	}
	if err := config.DeleteProfile(c.Name, op.Home); err != nil {
		return err
	}
	return op.deselectProfile(c.Name)
}

// isOtherProfile reports whether a name shaped like one of our nodes' is a cluster of its own.
// We refuse such names, but the minikube CLI does not.
func (op *operation) isOtherProfile(machine string) bool {
	return machine != op.c.Name && exists(op.profilePath(machine, profileFile))
}

// deselectProfile forgets `minikube profile NAME`. minikube's own delete forgets it whichever
// profile it names.
func (e *Engine) deselectProfile(name string) error {
	path := filepath.Join(e.Home, "config", "config.json")
	if settings, _ := config.ReadConfig(path); settings[config.ProfileName] == name {
		delete(settings, config.ProfileName)
		return writeJSON(path, settings)
	}
	return nil
}

// removeContainers removes the chosen nodes, their volumes and the networks, until none is listed.
// The engine may still be carrying out what a killed worker asked of it.
func (op *operation) removeContainers(ctx context.Context, chosen func(machine string) bool, networks []string) error {
	c := op.c
	op.resumePods(ctx, chosen)
	var failure error
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		left, err := op.leftovers(ctx, chosen, networks)
		if err != nil {
			return struct{}{}, backoff.Permanent(err)
		}
		if len(left) == 0 {
			return struct{}{}, nil
		}
		if failure != nil {
			time.Sleep(250 * time.Millisecond)
		}
		bounded, cancel := context.WithTimeoutCause(ctx, time.Minute, fmt.Errorf("%s gave no answer", c.engine.program))
		defer cancel()
		remove := func(removal []string) error {
			op.status("Running " + c.engine.program + " " + strings.Join(removal, " "))
			_, err := c.engine.run(bounded, removal...)
			return err
		}
		// Containers hold their volumes and networks, which then go at the same time.
		var group errgroup.Group
		failure = nil
		for _, removal := range left {
			if removal[0] == "rm" {
				failure = remove(removal)
			} else {
				group.Go(func() error { return remove(removal) })
			}
		}
		failure = errors.Join(failure, group.Wait())
		return struct{}{}, errors.Join(fmt.Errorf("parts of the cluster %q remain", c.Name), failure)
	}, backoff.WithBackOff(&backoff.ZeroBackOff{}), backoff.WithMaxElapsedTime(time.Minute))
	return err
}

// resumeScript resumes the containers that `minikube pause` froze, for each runtime's runc.
const resumeScript = `[[ -d /sys/fs/cgroup/freezer ]] || exit 0
for root in /run/containerd/runc/k8s.io /run/docker/runtime-runc/moby /run/runc; do
  [[ ! -d $root ]] || runc --root $root list | awk '$3 == "paused" {print $1}' | xargs -rn1 runc --root $root resume
done`

// resumePods lets paused pods run, since with cgroup v1 a frozen process can't be killed and its
// node can then never be removed. If it fails, the removal says what is wrong.
func (op *operation) resumePods(ctx context.Context, chosen func(machine string) bool) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var nodes sync.WaitGroup
	for machine, container := range op.c.containers {
		if !chosen(machine) || !container.madeByMinikube() || !container.State.Running {
			continue
		}
		nodes.Go(func() {
			if container.State.Paused {
				_, _ = op.c.engine.run(ctx, "unpause", machine)
			}
			_, _ = op.shell(ctx, op.c, machine, resumeScript)
		})
	}
	nodes.Wait()
}

// leftovers returns the commands that remove what the container engine has of the cluster.
func (op *operation) leftovers(ctx context.Context, chosen func(machine string) bool, networks []string) ([][]string, error) {
	ce, name := op.c.engine, op.c.Name
	var (
		group           errgroup.Group
		containers      map[string]*container
		volumes, listed []string
	)
	byMinikube := "label=" + oci.CreatedByLabelKey + "=true"
	group.Go(func() (err error) { containers, err = ce.containersOf(ctx, name); return err })
	group.Go(func() (err error) { volumes, err = ce.volumesOf(ctx, name, "--filter", byMinikube); return err })
	group.Go(func() (err error) {
		listed, err = ce.list(ctx, "network", "ls", "--filter", byMinikube, "--format", "{{.Name}}")
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	maps.DeleteFunc(containers, func(machine string, c *container) bool { return !c.madeByMinikube() || !chosen(machine) })
	volumes = slices.DeleteFunc(volumes, func(machine string) bool { return !chosen(machine) })
	doomed := slices.Collect(maps.Keys(containers))

	for _, volume := range volumes {
		if containers[volume] != nil {
			continue
		}
		// The container that unpacks the preload has no name or label of minikube's.
		users, err := ce.find(ctx, "volume="+volume)
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(users, func(_ string, c *container) bool { return c.Path != unpacker })
		doomed = slices.AppendSeq(doomed, maps.Keys(users))
	}
	var removals [][]string
	if len(doomed) > 0 {
		removals = append(removals, append([]string{"rm", "--force", "--volumes"}, doomed...))
	}
	if len(volumes) > 0 {
		removals = append(removals, append([]string{"volume", "rm"}, volumes...))
	}
	for _, network := range slices.DeleteFunc(listed, func(network string) bool { return !slices.Contains(networks, network) }) {
		// The engine would let us remove a network from under someone else's stopped container.
		users, err := ce.list(ctx, "ps", "--all", "--filter", "network="+network, "--format", "{{.Names}}")
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(users, func(user string) bool { return !slices.Contains(doomed, user) }) {
			removals = append(removals, []string{"network", "rm", network})
		}
	}
	return removals, nil
}
