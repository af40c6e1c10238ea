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

// Contents moves what the first node holds into another cluster, as a tar archive in LZ4. That leaves
// out whatever ties it to its own cluster, and every key.
type Contents struct{ *Volumes }

// Contents returns those of the first node.
func (c *Volumes) Contents() Contents { return Contents{c} }

//go:embed contents.sh
var contentsScript string

// StopPods ends all that writes to the running node's data, and keeps its addresses.
func (c Contents) StopPods(ctx context.Context) error {
	// A container whose start was under way is missing from the first listing.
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

// StartPods starts all that again, and returns the time on the node's clock.
func (c Contents) StartPods(ctx context.Context) (time.Time, error) {
	now, err := c.Shell(ctx, c.Name, contentsScript, "resume")
	if err != nil {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339, now)
}

// Export reads a node whose pods and runtime are stopped, or that is stopped itself.
func (c Contents) Export(ctx context.Context, to io.Writer) error {
	// An archive of the other files has the node's keys in it.
	pack, err := c.packCommand(packedFiles, packedFiles+".new")
	if err != nil {
		return err
	}
	err = c.readAdded(ctx, c.Name, container.Task{Volumes: []string{c.Name + ":/var:ro"}, Command: pack, Output: to})
	if ctx.Err() != nil {
		// The task outlives its client. If it can't be removed in time, the next operation removes it.
		brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = c.discardTasks(brief)
		return context.Cause(ctx)
	}
	if err != nil {
		return errors.Join(err, c.RemoveTemporary(ctx))
	}
	return nil
}

// ExportKept reads a node that is set aside.
func (c Contents) ExportKept(ctx context.Context, tag string, to io.Writer) error {
	pack, err := c.packCommand()
	if err != nil {
		return err
	}
	_, err = c.client.Run(ctx, container.Task{
		Image: c.KicBaseImage, Privileged: true, Volumes: []string{KeptVolume(c.Name, tag) + ":/var:ro"},
		Command: pack, Input: strings.NewReader(""), Output: to,
	})
	return err
}

func (c Contents) packCommand(without ...string) ([]string, error) {
	nodeConfig, err := c.NodeConfig()
	if err != nil {
		return nil, err
	}
	for _, file := range nodeConfig.Files.Files() {
		without = append(without, file.Path)
	}
	return container.Bash(contentsScript, append([]string{"pack"}, without...)...), nil
}

func (c Contents) stageTask() container.Task {
	return container.Task{
		Name: TaskOf(c.Name), Image: c.KicBaseImage, Local: true, Unpacks: true, Volumes: []string{c.Name + ":/var"},
		Command: container.Bash(contentsScript, "stage", packedFiles),
	}
}

// Stage unpacks into a new node's volume, beside what the node uses. It may be booting.
func (c Contents) Stage(ctx context.Context, write func(io.Writer) error) error {
	if err := c.discardTasks(ctx); err != nil {
		return err
	}
	reader, writer := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := write(writer)
		writer.CloseWithError(err)
		written <- err
	}()
	task := c.stageTask()
	task.Input = reader
	if err := c.client.RunUntilOutput(ctx, task); err != nil {
		reader.CloseWithError(err)
		if failure := <-written; !errors.Is(failure, err) {
			return errors.Join(failure, err)
		}
		return err
	}
	return <-written
}

// StageFile does so in half the time, where the engine can reach the file.
func (c Contents) StageFile(ctx context.Context, path string) error {
	if !c.Traits().Local {
		return errors.New("the engine is on another host")
	}
	task := c.stageTask()
	task.File = path
	return c.client.RunUntilOutput(ctx, task)
}

// UseStaged has the running node use what was staged, before it has Kubernetes.
func (c Contents) UseStaged(ctx context.Context) error {
	_, err := c.Shell(ctx, c.Name, contentsScript, "take_over", contentsScript)
	if err != nil {
		return err
	}
	return c.KeepHostPaths(ctx, c.Name)
}
