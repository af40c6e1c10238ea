package machines

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
)

// Contents moves what the first node holds into another cluster, as a tar archive in LZ4. That leaves
// out whatever ties it to its own cluster, and every key.
type Contents struct{ *Volumes }

// Contents returns those of the first node.
func (c *Volumes) Contents() Contents { return Contents{c} }

//go:embed contents.sh
var contentsScript string

// Rest ends all that writes to the running node's data, and keeps its addresses.
func (c Contents) Rest(ctx context.Context) error {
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

// Wake starts all that again, and returns the time on the node's clock.
func (c Contents) Wake(ctx context.Context) (time.Time, error) {
	now, err := c.Shell(ctx, c.Name, contentsScript, "resume")
	if err != nil {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339, now)
}

// Sink is the end of a file.
type Sink struct {
	io.Writer
	// Path, if not "", lets the engine add to the file itself, which spares its slow pipe.
	Path string
}

func (s Sink) size() int64 {
	info, err := os.Stat(s.Path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// Export reads a node that rests or is stopped.
func (c Contents) Export(ctx context.Context, to Sink) error {
	return c.export(ctx, to, container.Cue{})
}

// ExportAndRelease reads a node that rests, and calls mayWake once only files that never change are left.
// Where those can't be linked, as on a full disk, it never calls that.
func (c Contents) ExportAndRelease(ctx context.Context, to Sink, mayWake func()) error {
	cue := container.Cue{Line: "only the links are left", Then: mayWake}
	if _, err := c.Shell(ctx, c.Name, contentsScript, "make_links"); err != nil {
		c.log.Notef("the pods rest until the whole snapshot is written: %v", err)
		cue = container.Cue{}
	}
	return cmp.Or(c.export(ctx, to, cue), c.DropLinks(ctx))
}

// DropLinks has the node let go of those files. It is also for after a kill.
func (c Contents) DropLinks(ctx context.Context) error {
	_, err := c.onVolume(ctx, c.Name, "rw", contentsScript, "drop_links")
	return err
}

func (c Contents) export(ctx context.Context, to Sink, cue container.Cue) error {
	if !c.Traits().Local {
		to.Path = ""
	}
	before := to.size()
	// An archive of the other files has the node's keys in it.
	pack, err := c.packCommand(cue.Line, packedFiles, packedFiles+".new")
	if err != nil {
		return err
	}
	task := container.Task{Volumes: []string{c.Name + ":/var:ro"}, Command: pack, Sink: to.Path, Output: to.Writer, Cue: cue}
	err = c.readAdded(ctx, c.Name, task)
	switch nothingAdded := to.Path != "" && to.size() == before; {
	case ctx.Err() != nil:
		// The task outlives its client, and would go on to fill the disk. Failing this, the next operation ends it.
		brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = c.discardTasks(brief)
		return cmp.Or(err, context.Cause(ctx))
	case nothingAdded && container.NeverRan(err):
		c.log.Notef("the snapshot is tried again, through the engine's pipe: %v", err)
		return c.export(ctx, Sink{Writer: to.Writer}, cue)
	case err != nil:
		return errors.Join(err, c.Sweep(ctx))
	case nothingAdded:
		return errors.New("the engine wrote to another file of that name; try again")
	}
	return nil
}

// ExportKept reads a node that is set aside.
func (c Contents) ExportKept(ctx context.Context, tag string, to io.Writer) error {
	pack, err := c.packCommand("")
	if err != nil {
		return err
	}
	_, err = c.client.Run(ctx, container.Task{
		Image: c.KicBaseImage, Privileged: true, Volumes: []string{KeptVolume(c.Name, tag) + ":/var:ro"},
		Command: pack, Input: strings.NewReader(""), Output: to,
	})
	return err
}

func (c Contents) packCommand(cue string, without ...string) ([]string, error) {
	nodeConfig, err := c.NodeConfig()
	if err != nil {
		return nil, err
	}
	for _, file := range nodeConfig.Files.Files() {
		without = append(without, file.Path)
	}
	return container.Bash(contentsScript, append([]string{"pack", cue}, without...)...), nil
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

// Adopt has the running node use what was staged, before it has Kubernetes.
func (c Contents) Adopt(ctx context.Context) error {
	_, err := c.Shell(ctx, c.Name, contentsScript, "take_over", contentsScript)
	if err != nil {
		return err
	}
	return c.GuardHostPaths(ctx, c.Name)
}
