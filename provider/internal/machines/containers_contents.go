package machines

import (
	"cmp"
	"context"
	_ "embed"
	"io"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
)

//go:embed contents.sh
var contentsScript string

func (c *containers) Rest(ctx context.Context) error {
	if err := c.stopPods(ctx, c.Name); err != nil {
		return err
	}
	_, err := c.Shell(ctx, c.Name, contentsScript, "rest")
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
	if tag != "" {
		kept := KeptVolume(c.Name, tag)
		_, err := c.client.Run(ctx, container.Task{
			Image: c.Config.KicBaseImage, Privileged: true, Volumes: []string{kept + ":/var:ro"},
			Command: bash(contentsScript, "pack"), Input: strings.NewReader(""), Output: to,
		})
		return err
	}
	if err := c.discardTasks(ctx); err != nil {
		return err
	}
	// An archive of the other files has the node's keys in it.
	task := container.Task{Volumes: []string{c.Name + ":/var:ro"}, Command: bash(contentsScript, "pack", "--exclude", packedFiles[1:]+"*"), Output: to}
	err := c.readAdded(ctx, c.Name, task)
	if ctx.Err() != nil || err != nil && cmp.Or(c.discardTasks(ctx), c.dropPackingImage(ctx)) != nil {
		return cmp.Or(err, context.Cause(ctx)) // the record has the next operation tidy up
	}
	c.Record.Packing = ""
	return cmp.Or(err, c.SaveRecord())
}

func (c *containers) Stage(ctx context.Context, write func(io.Writer) error) error {
	reader, writer := io.Pipe()
	var group errgroup.Group
	group.Go(func() error {
		_, err := c.client.Run(ctx, container.Task{
			Name: c.Name + taskSuffix, Image: c.Config.KicBaseImage, Unpacks: true, Volumes: []string{c.Name + ":/var"},
			Command: bash(contentsScript, "stage"), Input: reader,
		})
		reader.CloseWithError(err)
		return err
	})
	err := write(writer)
	writer.CloseWithError(err)
	return cmp.Or(group.Wait(), err)
}

func (c *containers) Adopt(ctx context.Context) error {
	_, err := c.Shell(ctx, c.Name, `set -e; bash -c "$1" bash rest; unshare --mount bash -c "$1" bash adopt; bash -c "$1" bash wake`, contentsScript)
	return err
}
