package container

import (
	"context"
	"io"
	"strings"

	"k8s.io/minikube/pkg/drivers/kic/oci"
)

// Task is a program that runs once, in a temporary container with no network.
type Task struct {
	// Name is optional. A container with a name also gets minikube's label, so that deleting the cluster finds it.
	Name  string
	Image string
	// NoPull makes the task fail if the engine lacks the image, where it would otherwise pull it.
	NoPull bool
	// Privileged lets the task copy a node's device files and extended attributes.
	Privileged bool
	// Unpacks lets the task create device files and extended attributes, without access to the host's devices.
	Unpacks bool
	// Volumes are written as SOURCE:TARGET[:OPTIONS].
	Volumes []string
	// Folder is an optional folder of the engine's host. It must exist, and is mounted at /folder.
	Folder string
	// File is an optional file of the engine's host. It must exist, and is mounted read-only at /file.
	File    string
	Command []string
	Input   io.Reader
	// Output, if set, receives the task's standard output. Run then returns "".
	Output io.Writer
}

// Run runs a task, removes its container, and returns what it printed.
func (c Client) Run(ctx context.Context, task Task) (string, error) {
	args := c.taskArgs(task)
	if task.Output != nil {
		if err := c.checkWholeOutput(ctx); err != nil {
			return "", err
		}
		return "", c.stream(ctx, task.Input, task.Output, args...)
	}

	var output strings.Builder
	err := c.stream(ctx, task.Input, &output, args...)
	return strings.TrimSpace(output.String()), err
}

// taskArgs returns the engine's arguments that run the task.
func (c Client) taskArgs(task Task) []string {
	args := []string{"run", "--rm", "--network", "none", "--log-driver", "none", "--entrypoint", task.Command[0]}
	if task.Name != "" {
		args = append(args, "--name", task.Name, "--label", oci.CreatedByLabelKey+"=true")
	}
	if task.NoPull {
		args = append(args, "--pull=never")
	}

	if task.Privileged {
		args = append(args, "--privileged")
	}
	if task.Unpacks {
		args = append(args, "--cap-add", "SYS_ADMIN", "--cap-add", "MKNOD", "--security-opt", "label=disable")
	}
	handlesNodeFiles := task.Privileged || task.Unpacks
	if handlesNodeFiles && c.Program == oci.Docker {
		// Like a node, such a task stays out of a remapped user namespace.
		args = append(args, "--userns=host")
	}

	if task.Folder != "" {
		args = append(args, "--mount", Bind(task.Folder, "/folder", false))
	}
	if task.File != "" {
		args = append(args, "--mount", Bind(task.File, "/file", true))
	}
	if task.Input != nil {
		args = append(args, "--interactive")
	}
	for _, volume := range task.Volumes {
		args = append(args, "--volume", volume)
	}

	args = append(args, task.Image)
	return append(args, task.Command[1:]...)
}

// RunUntilOutput runs a task, and returns as soon as the task prints anything, so printing must be its last step. That
// saves the seconds which the engine needs to remove a container that has written much.
func (c Client) RunUntilOutput(ctx context.Context, task Task) error {
	reader, writer := io.Pipe()
	defer reader.Close()

	go func() {
		err := c.stream(ctx, task.Input, writer, c.taskArgs(task)...)
		writer.CloseWithError(err)
	}()

	_, err := reader.Read(make([]byte, 64))
	return err
}
