package container

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// Exec runs a command in a container, and returns its output.
func (c Client) Exec(ctx context.Context, name string, command ...string) (string, error) {
	return c.run(ctx, append([]string{"exec", name}, command...)...)
}

// Feed runs a command in a container with the given standard input, and discards its output.
func (c Client) Feed(ctx context.Context, name string, input io.Reader, command ...string) error {
	return c.Pipe(ctx, name, input, io.Discard, command...)
}

// Pipe runs a command in a container with the given standard input and output.
func (c Client) Pipe(ctx context.Context, name string, input io.Reader, output io.Writer, command ...string) error {
	args := append([]string{"exec", "--interactive", name}, command...)
	return c.stream(ctx, input, output, args...)
}

// Start starts a stopped container.
func (c Client) Start(ctx context.Context, name string) error {
	_, err := c.query(ctx, "start", name)
	return err
}

// Wait blocks until a container has stopped.
func (c Client) Wait(ctx context.Context, name string) error {
	_, err := c.run(ctx, "wait", name)
	return err
}

// Unpause resumes a paused container.
func (c Client) Unpause(ctx context.Context, name string) error {
	_, err := c.query(ctx, "unpause", name)
	return err
}

// Stop asks a container to exit, and kills it after graceSeconds.
func (c Client) Stop(ctx context.Context, name string, graceSeconds int) error {
	_, err := c.run(ctx, "stop", "-t", strconv.Itoa(graceSeconds), name)
	return err
}

// Rename gives a container another name.
func (c Client) Rename(ctx context.Context, name, newName string) error {
	_, err := c.query(ctx, "rename", name, newName)
	return err
}

// Limit sets a container's CPU and memory limits, and allows no swap. A value of 0 leaves that limit as it is.
func (c Client) Limit(ctx context.Context, name string, cpus, megabytes int) error {
	args := []string{"update"}
	if cpus > 0 {
		args = append(args, fmt.Sprintf("--cpus=%d", cpus))
	}
	if megabytes > 0 {
		args = append(args, fmt.Sprintf("--memory=%dmb", megabytes), fmt.Sprintf("--memory-swap=%dmb", megabytes))
	}
	args = append(args, name)
	_, err := c.query(ctx, args...)
	return err
}

// LastOutput returns the last three lines that a container has printed. If the engine can't read its log, LastOutput
// returns the engine's error message.
func (c Client) LastOutput(ctx context.Context, name string) string {
	var output strings.Builder
	_ = c.execute(ctx, nil, &output, &output, "logs", "--tail", "40", name)

	// When a Go program panics, the useful lines come before the stack trace.
	beforeStack, _, _ := strings.Cut(output.String(), "\ngoroutine ")
	lines := strings.Split(strings.TrimSpace(beforeStack), "\n")
	return strings.Join(lines[max(0, len(lines)-3):], "\n")
}
