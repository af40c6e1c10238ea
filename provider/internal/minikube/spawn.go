package minikube

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
)

// spawn runs a job in a worker: this binary again. It passes on the worker's events and log lines,
// and ends the worker with all its children when ctx ends.
func (e *Engine) spawn(ctx context.Context, j job, onEvent func(event), onLog func(string)) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	command := exec.Command(self)
	command.Env = append(os.Environ(), workerVariable+"=1", "MINIKUBE_HOME="+e.Home,
		"KUBECONFIG="+e.profilePath(j.Profile, privateKubeconfigFile))
	leadGroup(command)
	// The worker ends itself when this pipe closes, however we die.
	lifeline, inErr := command.StdinPipe()
	stdout, outErr := command.StdoutPipe()
	stderr, errErr := command.StderrPipe()
	if err := errors.Join(inErr, outErr, errErr); err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return fmt.Errorf("starting a worker: %w", err)
	}
	end := func() { killGroup(command.Process.Pid) }
	defer context.AfterFunc(ctx, end)()
	_ = json.NewEncoder(lifeline).Encode(j) // a worker that can't read it fails below

	var (
		readers        sync.WaitGroup
		last           event
		lastLog, crash string
	)
	readers.Go(func() {
		eachLine(stderr, func(line []byte) {
			if lastLog = string(line); crash == "" && (bytes.HasPrefix(line, []byte("panic:")) || bytes.HasPrefix(line, []byte("fatal error:"))) {
				crash = lastLog
			}
			onLog(string(line))
		})
	})
	eachLine(stdout, func(line []byte) {
		if next, ok := parseEvent(line); ok {
			if next.Type == eventError && next.Data.ExitCode != "" {
				last = next
			}
			onEvent(next)
		}
	})
	readers.Wait()
	if err = command.Wait(); err == nil {
		return nil
	}
	end()

	switch code := command.ProcessState.ExitCode(); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case last.Data.ExitCode == fmt.Sprint(code):
		return errors.New(last.explanation())
	case code < 0:
		return fmt.Errorf("minikube's worker process ended early: %w", err)
	}
	return fmt.Errorf("minikube's worker process failed (%w): %s", err, cmp.Or(crash, lastLog))
}

func eachLine(r io.Reader, handle func([]byte)) {
	lines := bufio.NewReader(r)
	for {
		line, err := lines.ReadBytes('\n')
		if len(line) > 0 {
			handle(bytes.TrimRight(line, "\r\n"))
		}
		if err != nil {
			return
		}
	}
}

// ask runs a job for its result, with no progress and no log.
func (e *Engine) ask(ctx context.Context, j job) (result string, err error) {
	err = e.spawn(ctx, j, func(next event) {
		if next.Type == eventResult {
			result = next.Data.Message
		}
	}, func(string) {})
	return result, err
}

// run runs a job as a step of the operation. watch, if not nil, sees every event.
func (op *operation) run(ctx context.Context, j job, watch func(event)) error {
	j.Profile = cmp.Or(j.Profile, op.c.Name)
	if op.c.Access != nil {
		if err := op.writePrivateKubeconfig(op.c); err != nil {
			return err
		}
	}
	var shown string
	var waived []string
	err := op.spawn(ctx, j, func(next event) {
		if watch != nil {
			watch(next)
		}
		switch line := next.statusLine(); {
		case line != "" && line != shown:
			shown = line
			op.status(line)
		case next.Type == eventWarning:
			op.warning(next.Data.Message)
		case next.Type == eventError:
			op.note("error: %s", next.Data.Message)
			if next.Data.ExitCode != "" {
				waived = append(waived, next.explanation())
			}
		}
	}, op.log.write)
	if err == nil {
		// With force, minikube reports a failed check and goes on.
		for _, message := range waived {
			op.warning(message)
		}
	}
	return err
}
