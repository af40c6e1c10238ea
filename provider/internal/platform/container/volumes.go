package container

import (
	"context"
	"maps"
	"slices"
)

// Volumes are the engine's.
type Volumes struct{ Client }

// Volumes returns them.
func (c Client) Volumes() Volumes { return Volumes{c} }

// Matching returns the volumes whose whole name matches a regular expression.
func (c Volumes) Matching(ctx context.Context, pattern string) ([]string, error) {
	return chosen(ctx, c.Client, "volume", pattern, false)
}

// OfMinikube returns those of Matching that minikube made.
func (c Volumes) OfMinikube(ctx context.Context, pattern string) ([]string, error) {
	return chosen(ctx, c.Client, "volume", pattern, true)
}

// Create makes a volume that does not exist. Labels are written as KEY=VALUE.
func (c Volumes) Create(ctx context.Context, name string, labels ...string) error {
	args := []string{"volume", "create"}
	for _, label := range labels {
		args = append(args, "--label", label)
	}
	_, err := c.query(ctx, append(args, name)...)
	return err
}

// Folder returns where the engine's host has a volume's files.
func (c Volumes) Folder(ctx context.Context, name string) (string, error) {
	return c.query(ctx, "volume", "inspect", "--format", "{{.Mountpoint}}", name)
}

// Users returns the containers that use a volume, by name.
func (c Volumes) Users(ctx context.Context, volume string) (map[string]*Container, error) {
	found, err := find(ctx, c.Client, "volume="+volume)
	maps.DeleteFunc(found, func(_ string, one *Container) bool {
		return !slices.ContainsFunc(one.Mounts, func(mount Mount) bool { return mount.Name == volume })
	})
	return found, err
}
