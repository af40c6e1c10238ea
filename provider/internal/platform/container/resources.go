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
func chosen(ctx context.Context, c Client, kind, pattern string, onlyMinikubes bool) (names []string, err error) {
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
