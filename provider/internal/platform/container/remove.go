package container

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Removal names the containers, volumes and networks to remove.
type Removal struct{ Containers, Volumes, Networks []string }

// Empty reports whether there is nothing to remove.
func (r Removal) Empty() bool { return len(r.Containers)+len(r.Volumes)+len(r.Networks) == 0 }

// Remove tries once to remove everything in r, and goes on after a failure. It calls announce before each command.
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

	// The containers go first, because they hold the volumes and the networks.
	containersErr := remove(r.Containers, "rm", "--force", "--volumes")

	var group errgroup.Group
	group.Go(func() error { return remove(r.Volumes, "volume", "rm") })
	group.Go(func() error { return remove(r.Networks, "network", "rm") })
	othersErr := group.Wait()

	return errors.Join(containersErr, othersErr)
}

// RemoveKeepingVolumes removes a container and keeps all its volumes, anonymous ones too.
func (c Client) RemoveKeepingVolumes(ctx context.Context, id string) error {
	_, err := c.run(ctx, "rm", "--force", id)
	return err
}
