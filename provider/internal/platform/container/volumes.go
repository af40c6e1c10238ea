package container

import (
	"context"
	"maps"
	"slices"
)

// Volumes manages the engine's volumes.
type Volumes struct{ Client }

// Volumes returns the part of the client that manages volumes.
func (c Client) Volumes() Volumes { return Volumes{c} }

// Matching returns the volumes whose whole name matches a regular expression.
func (c Volumes) Matching(ctx context.Context, pattern string) ([]string, error) {
	return c.listNames(ctx, "volume", pattern, byAnyone)
}

// OfMinikube returns the volumes that minikube made and whose whole name matches a regular expression.
func (c Volumes) OfMinikube(ctx context.Context, pattern string) ([]string, error) {
	return c.listNames(ctx, "volume", pattern, byMinikube)
}

// Create makes a volume, which must not exist yet. Labels are written as KEY=VALUE.
func (c Volumes) Create(ctx context.Context, name string, labels ...string) error {
	args := []string{"volume", "create"}
	for _, label := range labels {
		args = append(args, "--label", label)
	}
	args = append(args, name)
	_, err := c.query(ctx, args...)
	return err
}

// Folder returns the folder on the engine's host that holds a volume's files.
func (c Volumes) Folder(ctx context.Context, name string) (string, error) {
	return c.query(ctx, "volume", "inspect", "--format", "{{.Mountpoint}}", name)
}

// Users returns the containers that use a volume, by name.
func (c Volumes) Users(ctx context.Context, volume string) (map[string]*Container, error) {
	found, err := c.findContainers(ctx, "volume="+volume)
	isVolume := func(mount Mount) bool { return mount.Name == volume }
	maps.DeleteFunc(found, func(_ string, one *Container) bool { return !slices.ContainsFunc(one.Mounts, isVolume) })
	return found, err
}
