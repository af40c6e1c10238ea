package container

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/minikube/pkg/drivers/kic/oci"
)

// Engines read filters differently: Podman joins a volume's with "or". So what may be removed is chosen here.

// byMinikube matches minikube's label among the others, as Docker prints them and as Podman does.
var byMinikube = regexp.MustCompile(`(^|[,\[ ])` + regexp.QuoteMeta(oci.CreatedByLabelKey) + `[=:]true($|[,\] ])`)

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")$") }

// chosen lists the volumes or the networks whose whole name matches a regular expression.
func (c Client) chosen(ctx context.Context, kind, pattern string, onlyMinikubes bool) (names []string, err error) {
	output, err := c.query(ctx, kind, "ls", "--format", "{{.Name}} {{.Labels}}")
	fits := whole(pattern)
	for line := range strings.Lines(output) {
		name, labels, _ := strings.Cut(strings.TrimSpace(line), " ")
		if fits.MatchString(name) && (!onlyMinikubes || byMinikube.MatchString(labels)) {
			names = append(names, name)
		}
	}
	return names, err
}

// Volumes returns the volumes whose whole name matches a regular expression.
func (c Client) Volumes(ctx context.Context, pattern string) ([]string, error) {
	return c.chosen(ctx, "volume", pattern, false)
}

// MinikubeVolumes returns those of Volumes that minikube made.
func (c Client) MinikubeVolumes(ctx context.Context, pattern string) ([]string, error) {
	return c.chosen(ctx, "volume", pattern, true)
}

// Networks returns all the engine's.
func (c Client) Networks(ctx context.Context) ([]string, error) {
	return c.chosen(ctx, "network", ".+", false)
}

// MinikubeNetworks returns the networks that minikube made.
func (c Client) MinikubeNetworks(ctx context.Context) ([]string, error) {
	return c.chosen(ctx, "network", ".+", true)
}

// OnNetwork returns the names of a network's containers, running or not.
func (c Client) OnNetwork(ctx context.Context, network string) ([]string, error) {
	return c.list(ctx, "ps", "--all", "--filter", "network="+network, "--format", "{{.Names}}")
}

// Removal names things to remove.
type Removal struct{ Containers, Volumes, Networks []string }

// Empty reports whether it names nothing.
func (r Removal) Empty() bool { return len(r.Containers)+len(r.Volumes)+len(r.Networks) == 0 }

// Remove tries each removal once, and announces each command.
func (c Client) Remove(ctx context.Context, r Removal, announce func(status string)) error {
	remove := func(names []string, command ...string) error {
		if len(names) == 0 {
			return nil
		}
		command = append(command, names...)
		announce("Running " + c.Program + " " + strings.Join(command, " "))
		_, err := c.run(ctx, command...)
		return err
	}
	// Containers hold their volumes and networks, which then go at the same time.
	failure := remove(r.Containers, "rm", "--force", "--volumes")
	var group errgroup.Group
	group.Go(func() error { return remove(r.Volumes, "volume", "rm") })
	group.Go(func() error { return remove(r.Networks, "network", "rm") })
	return errors.Join(failure, group.Wait())
}

// RemoveKeepingVolumes removes a container, and leaves even a volume that has no name of its own.
func (c Client) RemoveKeepingVolumes(ctx context.Context, id string) error {
	_, err := c.run(ctx, "rm", "--force", id)
	return err
}

// CreateVolume makes a volume that does not exist. Labels are written as KEY=VALUE.
func (c Client) CreateVolume(ctx context.Context, name string, labels ...string) error {
	args := []string{"volume", "create"}
	for _, label := range labels {
		args = append(args, "--label", label)
	}
	_, err := c.query(ctx, append(args, name)...)
	return err
}

// VolumeFolder returns where the engine's host has a volume's files.
func (c Client) VolumeFolder(ctx context.Context, name string) (string, error) {
	return c.query(ctx, "volume", "inspect", "--format", "{{.Mountpoint}}", name)
}
