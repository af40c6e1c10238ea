package machines

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
)

//go:embed contents.sh
var contentsScript string

func (c *containers) Rest(ctx context.Context) error {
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

func (c *containers) Wake(ctx context.Context) (time.Time, error) {
	now, err := c.Shell(ctx, c.Name, `set -e; date --iso-8601=seconds; bash -c "$1" bash wake; systemctl start kubelet`, contentsScript)
	if err != nil {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339, now)
}

func (c *containers) Export(ctx context.Context, tag string, to io.Writer) error {
	nodeConfig, err := c.NodeConfig()
	if err != nil {
		return err
	}
	pack := []string{"pack"}
	for _, file := range nodeConfig.Files.Files() {
		pack = append(pack, file.Path)
	}
	if tag != "" {
		kept := KeptVolume(c.Name, tag)
		_, err := c.client.Run(ctx, container.Task{
			Image: c.Config.KicBaseImage, Privileged: true, Volumes: []string{kept + ":/var:ro"},
			Command: bash(contentsScript, pack...), Input: strings.NewReader(""), Output: to,
		})
		return err
	}
	// An archive of the other files has the node's keys in it.
	task := container.Task{Volumes: []string{c.Name + ":/var:ro"}, Command: bash(contentsScript, append(pack, packedFiles, packedFiles+".new")...), Output: to}
	err = c.readAdded(ctx, c.Name, task)
	if ctx.Err() != nil || err != nil && c.dropPackingImages(ctx) != nil {
		return cmp.Or(err, context.Cause(ctx)) // the record has the next operation tidy up
	}
	c.Record.Packing = ""
	return cmp.Or(err, c.SaveRecord())
}

func (c *containers) stageTask() container.Task {
	return container.Task{
		Name: TaskOf(c.Name), Image: c.Config.KicBaseImage, Local: true, Unpacks: true, Volumes: []string{c.Name + ":/var"},
		Command: bash(contentsScript, "stage", packedFiles),
	}
}

func (c *containers) Stage(ctx context.Context, write func(io.Writer) error) error {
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

func (c *containers) StageFile(ctx context.Context, path string) error {
	if !c.Traits().Local {
		return errors.New("the engine is on another host")
	}
	task := c.stageTask()
	task.File = path
	return c.client.RunUntilOutput(ctx, task)
}

func (c *containers) Adopt(ctx context.Context) error {
	_, err := c.Shell(ctx, c.Name, `set -e; bash -c "$1" bash rest; unshare --mount bash -c "$1" bash adopt; bash -c "$1" bash wake`, contentsScript)
	if err != nil {
		return err
	}
	return c.GuardHostPaths(ctx, c.Name)
}
