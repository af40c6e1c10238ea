package container

import (
	"context"
	"strings"
)

// Bind returns the value of a --mount flag for a bind mount. The engine reads that value as a line of CSV, so the
// paths are quoted.
func Bind(source, target string, readOnly bool) string {
	value := "type=bind," + quoteCSV("source="+source) + "," + quoteCSV("target="+target)
	if readOnly {
		value += ",readonly"
	}
	return value
}

func quoteCSV(field string) string { return `"` + strings.ReplaceAll(field, `"`, `""`) + `"` }

// RunWithBinds runs a quick command in a new container with no network, and pulls no image. Each of binds comes from
// Bind. The engine resolves their sources at this moment, and fails if one is missing.
func (c Client) RunWithBinds(ctx context.Context, image string, binds, command []string) (string, error) {
	args := []string{
		"run", "--rm", "--network", "none", "--log-driver", "none", "--pull=never",
		"--security-opt", "label=disable", "--entrypoint", command[0],
	}
	for _, bind := range binds {
		args = append(args, "--mount", bind)
	}
	args = append(args, image)
	args = append(args, command[1:]...)
	return c.query(ctx, args...)
}
