package machines

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// Contents exports the first node's files for a snapshot, and unpacks such an export into a new node. The export is a
// tar archive in LZ4. It leaves out every key, and whatever else ties the node to its own cluster.
type Contents struct{ *Volumes }

// Contents returns the operations on the first node's files.
func (v *Volumes) Contents() Contents { return Contents{v} }

//go:embed contents.sh
var contentsScript string

// StopPods stops all that writes to the node's data: the kubelet, the pods and the container runtime. The node's
// container goes on running, and so keeps its addresses.
func (c Contents) StopPods(ctx context.Context) error {
	// A container that was just starting is missing from the first listing, so the stop may need repeating.
	err := wait.ExponentialBackoffWithContext(ctx, wait.Backoff{Steps: 3}, func(ctx context.Context) (bool, error) {
		if err := c.stopPods(ctx, c.Name); err != nil {
			return false, err
		}
		running, err := c.Shell(ctx, c.Name, Crictl+" ps --quiet")
		return running == "", err
	})
	if err != nil {
		return fmt.Errorf("stopping the pods: %w", err)
	}

	if err := c.saveHostPaths(ctx, c.Name); err != nil {
		return err
	}
	_, err = c.Shell(ctx, c.Name, contentsScript, "rest")
	return err
}

// StartPods undoes StopPods. It returns the time on the node's clock from just before the start.
func (c Contents) StartPods(ctx context.Context) (time.Time, error) {
	now, err := c.Shell(ctx, c.Name, contentsScript, "resume")
	if err != nil {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339, now)
}

// Export writes the archive of the node. Either the node is stopped, or StopPods has run.
func (c Contents) Export(ctx context.Context, to io.Writer) error {
	// packedFiles is left out, because it holds the node's keys.
	command, err := c.exportCommand(packedFiles, packedFiles+".new")
	if err != nil {
		return err
	}

	task := container.Task{Volumes: []string{c.Name + ":/var:ro"}, Command: command, Output: to}
	err = c.runOnAddedFiles(ctx, c.Name, task)
	if ctx.Err() != nil {
		// The task's container outlives the cancelled command. If a second is too short to remove it, the next
		// operation does so.
		brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = c.removeTasks(brief)
		return context.Cause(ctx)
	}
	if err != nil {
		cleanupErr := c.RemoveTemporary(ctx)
		return errors.Join(err, cleanupErr)
	}
	return nil
}

// ExportKept writes the archive of a node whose data is set aside under the tag.
func (c Contents) ExportKept(ctx context.Context, tag string, to io.Writer) error {
	command, err := c.exportCommand()
	if err != nil {
		return err
	}
	_, err = c.client.Run(ctx, container.Task{
		Image:      c.KicBaseImage,
		Privileged: true,
		Volumes:    []string{KeptVolume(c.Name, tag) + ":/var:ro"},
		Command:    command,
		Input:      strings.NewReader(""),
		Output:     to,
	})
	return err
}

// exportCommand returns the command that prints the archive, without the excluded paths and those of the `files` input.
func (c Contents) exportCommand(excluded ...string) ([]string, error) {
	nodeConfig, err := c.NodeConfig()
	if err != nil {
		return nil, err
	}

	args := append([]string{"pack"}, excluded...)
	for _, file := range nodeConfig.Files.Files() {
		args = append(args, file.Path)
	}
	return container.Bash(contentsScript, args...), nil
}

// stageTask returns the task that unpacks an archive.
func (c Contents) stageTask(archive io.Reader) container.Task {
	return container.Task{
		Name:    TaskOf(c.Name),
		Image:   c.KicBaseImage,
		NoPull:  true,
		Unpacks: true,
		Volumes: []string{c.Name + ":/var"},
		Command: container.Bash(contentsScript, "stage", packedFiles),
		Input:   archive,
	}
}

// Stage unpacks the archive that write produces into a staging folder in a new node's volume. The node does not use
// that folder, so it may boot meanwhile.
func (c Contents) Stage(ctx context.Context, write func(io.Writer) error) error {
	if err := c.removeTasks(ctx); err != nil {
		return err
	}

	reader, writer := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := write(writer)
		writer.CloseWithError(err)
		written <- err
	}()

	taskErr := c.client.RunUntilOutput(ctx, c.stageTask(reader))
	if taskErr == nil {
		return <-written
	}

	// Closing the reader makes write fail with taskErr, unless it has already failed for a reason of its own.
	reader.CloseWithError(taskErr)
	writeErr := <-written
	if errors.Is(writeErr, taskErr) {
		return taskErr
	}
	return errors.Join(writeErr, taskErr)
}

// UseStaged moves the staged files into their places. The node must be running, and must not have Kubernetes yet.
func (c Contents) UseStaged(ctx context.Context) error {
	if _, err := c.Shell(ctx, c.Name, contentsScript, "take_over", contentsScript); err != nil {
		return err
	}
	return c.KeepHostPaths(ctx, c.Name)
}
