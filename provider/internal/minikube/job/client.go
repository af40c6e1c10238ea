package job

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// Runner carries a job out as Spawn does.
type Runner func(ctx context.Context, h home.Home, j Job, onEvent func(Event), onLog func(string)) error

// Client runs the jobs of one profile.
type Client struct {
	Runner Runner
	Store  *home.Store
	Log    *oplog.Log
	// Prepare, unless nil, is called before each job that may change something.
	Prepare func() error
}

func (c Client) send(ctx context.Context, j Job, onEvent func(Event), onLog func(string)) error {
	j.Profile, j.Mounts = c.Store.Name, c.Store.Record.Mounts
	if j.Kind != Command {
		j.Args = c.Store.Record.StartArgs
	}
	return c.Runner(ctx, c.Store.Home, j, onEvent, onLog)
}

// Ask runs a job for its result, with no progress and no log.
func (c Client) Ask(ctx context.Context, j Job) (result string, err error) {
	err = c.send(ctx, j, func(next Event) {
		if next.Type == EventResult {
			result = next.Data.Message
		}
	}, func(string) {})
	return result, err
}

// Do runs a job as a step of an operation. watch, if not nil, sees every event.
func (c Client) Do(ctx context.Context, j Job, watch func(Event)) error {
	if c.Prepare != nil {
		if err := c.Prepare(); err != nil {
			return err
		}
	}
	keys := c.Store.Home
	defer keys.ProtectKeys()
	var shown string
	var waived []string
	err := c.send(ctx, j, func(next Event) {
		keys.ProtectKeys()
		if watch != nil {
			watch(next)
		}
		switch line := next.StatusLine(); {
		case line != "" && line != shown:
			shown = line
			c.Log.Status(line)
		case next.Type == linked.EventWarning:
			c.Log.Warning(next.Data.Message)
		case next.Type == linked.EventError:
			c.Log.Notef("error: %s", next.Data.Message)
			if next.Data.ExitCode != "" {
				waived = append(waived, next.explanation())
			}
		}
	}, c.Log.Write)
	if err == nil {
		// With force, minikube reports a failed check and goes on.
		for _, message := range waived {
			c.Log.Warning(message)
		}
	}
	return err
}
