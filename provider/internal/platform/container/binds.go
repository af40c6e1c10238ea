package container

import (
	"context"
	"slices"
)

// RunWithBinds runs a quick command in a container of an image that the engine has, with no network. binds are values
// of Bind. The engine looks their sources up now, and fails on one that is missing.
func (c Client) RunWithBinds(ctx context.Context, image string, binds, command []string) (string, error) {
	args := []string{
		"run", "--rm", "--network", "none", "--log-driver", "none", "--pull=never",
		"--security-opt", "label=disable", "--entrypoint", command[0],
	}
	for _, bind := range binds {
		args = append(args, "--mount", bind)
	}
	return c.query(ctx, slices.Concat(args, []string{image}, command[1:])...)
}
