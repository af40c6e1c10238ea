package machines

import (
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

func (c *containers) Shell(ctx context.Context, machine, script string, args ...string) (string, error) {
	return c.client.Exec(ctx, machine, container.Bash(script, args...)...)
}

// Feed calls write once, and streams its output to all the machines at the same time.
func (c *containers) Feed(
	ctx context.Context, machines []string, script string, write func(io.Writer) error, args ...string,
) error {
	group, ctx := errgroup.WithContext(ctx)
	var pipes []*io.PipeWriter
	var writers []io.Writer
	for _, machine := range machines {
		reader, writer := io.Pipe()
		pipes = append(pipes, writer)
		writers = append(writers, writer)
		group.Go(func() error {
			err := c.feedOne(ctx, machine, container.Bash(script, args...), reader)
			reader.CloseWithError(err)
			return err
		})
	}

	writeErr := write(io.MultiWriter(writers...))
	for _, pipe := range pipes {
		pipe.CloseWithError(writeErr)
	}
	scriptErr := group.Wait()
	if writeErr != nil {
		return writeErr
	}
	return scriptErr
}

// feedOne runs a command on one machine, and reads the input to its end.
func (c *containers) feedOne(ctx context.Context, machine string, command []string, input io.Reader) error {
	err := c.client.Feed(ctx, machine, input, command...)
	if errors.Is(err, container.ErrKilled) {
		return fmt.Errorf("the container of the node %s has stopped, or ran out of memory: %w", machine, err)
	}
	if err != nil {
		return err
	}

	// A container runtime may stop reading before the padding at the end of an archive.
	_, err = io.Copy(io.Discard, input)
	return err
}
