package container

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/drivers/kic/oci"
)

// Task is a program to run in a container of its own, with no network.
type Task struct {
	// Name, if not "", also gets the container minikube's label, so that a delete finds it.
	Name  string
	Image string
	// Local keeps a missing image from being pulled.
	Local bool
	// Privileged lets it copy a node's devices and extended attributes.
	Privileged bool
	// Unpacks lets it make those, and gives it no device of the host.
	Unpacks bool
	// Volumes are written as SOURCE:TARGET[:OPTIONS].
	Volumes []string
	// Folder, if not "", is one of the engine's host that must exist, and is mounted at /folder.
	Folder string
	// File, likewise, is mounted at /file, to be read.
	File    string
	Command []string
	Input   io.Reader
	// Output, if not nil, gets what Run would return.
	Output io.Writer
}

// Bind returns the value of a --mount flag, which is a line of CSV.
func Bind(source, target string, readOnly bool) string {
	field := func(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }
	value := "type=bind," + field("source="+source) + "," + field("target="+target)
	if readOnly {
		value += ",readonly"
	}
	return value
}

// Run runs a task, and removes its container.
func (c Client) Run(ctx context.Context, task Task) (string, error) {
	args := []string{"run", "--rm", "--network", "none", "--log-driver", "none", "--entrypoint", task.Command[0]}
	add := func(needed bool, flags ...string) {
		if needed {
			args = append(args, flags...)
		}
	}
	add(task.Name != "", "--name", task.Name, "--label", oci.CreatedByLabelKey+"=true")
	add(task.Local, "--pull=never")
	// Like a node, it stays out of a remapped user namespace.
	add(task.Privileged, "--privileged")
	add(task.Unpacks, "--cap-add", "SYS_ADMIN", "--cap-add", "MKNOD", "--security-opt", "label=disable")
	add((task.Privileged || task.Unpacks) && c.Program == oci.Docker, "--userns=host")
	add(task.Folder != "", "--mount", Bind(task.Folder, "/folder", false))
	add(task.File != "", "--mount", Bind(task.File, "/file", true))
	add(task.Input != nil, "--interactive")
	for _, volume := range task.Volumes {
		args = append(args, "--volume", volume)
	}
	var output strings.Builder
	err := stream(ctx, c, task.Input, cmp.Or[io.Writer](task.Output, &output), slices.Concat(args, []string{task.Image}, task.Command[1:])...)
	return strings.TrimSpace(output.String()), err
}

// RunUntilOutput returns as soon as the task prints, which it must do last. After much writing, the
// engine takes seconds more to remove the container.
func (c Client) RunUntilOutput(ctx context.Context, task Task) error {
	reader, writer := io.Pipe()
	defer reader.Close()
	task.Output = writer
	go func() {
		_, err := c.Run(ctx, task)
		writer.CloseWithError(err)
	}()
	_, err := reader.Read(make([]byte, 64))
	return err
}
