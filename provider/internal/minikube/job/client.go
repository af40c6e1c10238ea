package job

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// Runner carries out a job, and passes on its events and log lines. Spawn is the real one, and tests have a fake.
type Runner func(ctx context.Context, h home.Home, j Job, onEvent func(Event), onLog func(string)) error

// Client runs the jobs of one profile.
type Client struct {
	Runner Runner
	Store  *home.Store
	Log    *oplog.Log
	// Prepare, unless nil, is called before each job that may change something.
	Prepare func() error
}

// run completes the job with what the profile knows, and hands it to the Runner.
func (c Client) run(ctx context.Context, j Job, onEvent func(Event), onLog func(string)) error {
	j.Profile = c.Store.Name
	j.Mounts = c.Store.Record.Mounts
	if j.Kind != Command {
		j.Args = c.Store.Record.StartArgs
	}
	return c.Runner(ctx, c.Store.Home, j, onEvent, onLog)
}

// Ask runs a job and returns its result. It shows no progress and logs nothing.
func (c Client) Ask(ctx context.Context, j Job) (string, error) {
	var result string
	keepResult := func(e Event) {
		if e.Type == EventResult {
			result = e.Data.Message
		}
	}
	discardLog := func(string) {}

	err := c.run(ctx, j, keepResult, discardLog)
	return result, err
}

// Do runs a job as part of an operation, with progress and a log. watch, unless nil, is called with every event.
func (c Client) Do(ctx context.Context, j Job, watch func(Event)) error {
	if c.Prepare != nil {
		if err := c.Prepare(); err != nil {
			return err
		}
	}

	// minikube can make the keys readable at any point of a job, so they are protected after each event and at the end.
	h := c.Store.Home
	defer h.ProtectKeys()

	reporter := eventReporter{log: c.Log}
	onEvent := func(e Event) {
		h.ProtectKeys()
		if watch != nil {
			watch(e)
		}
		reporter.report(e)
	}
	if err := c.run(ctx, j, onEvent, c.Log.Write); err != nil {
		return err
	}

	// With force, minikube reports a failed check as a fatal error, and then goes on. The user should still see it.
	for _, message := range reporter.fatalErrors {
		c.Log.Warning(message)
	}
	return nil
}

// eventReporter turns a job's events into the operation's messages.
type eventReporter struct {
	log        *oplog.Log
	lastStatus string
	// fatalErrors holds the explanation of each error that came with an exit code.
	fatalErrors []string
}

func (r *eventReporter) report(e Event) {
	status := e.StatusLine()
	switch {
	case status != "" && status != r.lastStatus:
		r.lastStatus = status
		r.log.Status(status)
	case e.Type == linked.EventWarning:
		r.log.Warning(e.Data.Message)
	case e.Type == linked.EventError:
		r.log.Notef("error: %s", e.Data.Message)
		if e.IsFatal() {
			r.fatalErrors = append(r.fatalErrors, e.explanation())
		}
	}
}
