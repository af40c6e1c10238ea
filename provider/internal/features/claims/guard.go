package claims

import (
	"bufio"
	"context"
	"io"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
)

// A guard is a script on a node that waits until its standard input closes. It then thaws the node's kubelet, and
// removes the staging folders. The input also closes when the plugin is killed, so a kill leaves neither behind.

// withGuards runs work while each node has a guard. It returns once the guards have cleaned up.
func withGuards(ctx context.Context, c *observe.Cluster, stagingFolders []string, work func() error) error {
	var g guards
	workErr := g.startAll(ctx, c, stagingFolders)
	if workErr == nil {
		workErr = work()
	}

	guardErr := g.release()
	if workErr != nil {
		return workErr
	}
	return guardErr
}

// guards are the guards that have been started.
type guards struct {
	running errgroup.Group
	// inputs are our ends of the guards' standard inputs.
	inputs []io.Closer
}

func (g *guards) startAll(ctx context.Context, c *observe.Cluster, stagingFolders []string) error {
	for _, machine := range c.MachineNames(c.Nodes) {
		if err := g.start(ctx, c, machine, stagingFolders); err != nil {
			return err
		}
	}
	return nil
}

// start starts the guard of one node, and waits until that says it is ready.
func (g *guards) start(ctx context.Context, c *observe.Cluster, machine string, stagingFolders []string) error {
	// The input must be a file. With any other reader, os/exec would wait for the end of the input even after the
	// engine's client has failed.
	stdin, stdinWriter, err := os.Pipe()
	if err != nil {
		return err
	}
	g.inputs = append(g.inputs, stdinWriter)

	stdoutReader, stdout := io.Pipe()
	g.running.Go(func() error {
		defer stdin.Close()
		err := c.Machines.Engine().Pipe(ctx, machine, stdin, stdout, scriptCommand("guard", stagingFolders...)...)
		stdout.CloseWithError(err)
		return err
	})
	_, err = bufio.NewReader(stdoutReader).ReadString('\n')
	return err
}

// release closes the input of each guard, and waits until all have ended.
func (g *guards) release() error {
	for _, input := range g.inputs {
		_ = input.Close() // Nothing was written to it.
	}
	return g.running.Wait()
}
