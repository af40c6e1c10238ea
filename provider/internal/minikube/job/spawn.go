package job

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
	"strconv"
	"strings"
	"sync"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Spawn runs a job in a worker, which is a new process of this binary. It passes on the worker's events and log lines.
// When ctx ends, it kills the worker and all its children.
func Spawn(ctx context.Context, h home.Home, j Job, onEvent func(Event), onLog func(string)) error {
	w, err := startWorker(h, j.Profile)
	if err != nil {
		return err
	}
	cancelKill := context.AfterFunc(ctx, w.kill)
	defer cancelKill()

	// A worker that can't read its job exits with an error, which is reported below.
	_ = json.NewEncoder(w.stdin).Encode(j)

	var logReader sync.WaitGroup
	logReader.Go(func() { w.readLog(onLog) })
	w.readEvents(ctx, onEvent)
	logReader.Wait()

	err = w.command.Wait()
	if err == nil {
		return nil
	}
	w.kill() // The worker's children may have outlived it.
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return w.explainFailure(err)
}

// workerProcess is a running worker, as the plugin sees it.
type workerProcess struct {
	command *exec.Cmd
	// stdin stays open while the job runs. The worker ends itself when the pipe closes, however the plugin dies.
	stdin  io.Writer
	stdout io.Reader
	stderr io.Reader

	// lastFatal is the last error event that came with an exit code.
	lastFatal Event
	// crashLine is the log's first line that reports a crash of the Go runtime, if there is one.
	crashLine   string
	lastLogLine string
}

func startWorker(h home.Home, profile string) (*workerProcess, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.Command(self)
	command.Env = append(os.Environ(),
		workerVariable+"=1",
		"MINIKUBE_HOME="+h.Dir,
		"KUBECONFIG="+h.ProfilePath(profile, home.PrivateKubeconfigFile),
	)
	leadGroup(command)

	stdin, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	stderr, err := command.StderrPipe()
	if err != nil {
		return nil, err
	}

	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("starting a worker: %w", err)
	}
	return &workerProcess{command: command, stdin: stdin, stdout: stdout, stderr: stderr}, nil
}

// kill kills the worker and all its children.
func (w *workerProcess) kill() { killGroup(w.command.Process.Pid) }

// readLog passes on each line of the worker's standard error, until that closes.
func (w *workerProcess) readLog(onLog func(string)) {
	eachLine(w.stderr, func(data []byte) {
		line := string(data)
		reportsCrash := strings.HasPrefix(line, "panic:") || strings.HasPrefix(line, "fatal error:")
		if reportsCrash && w.crashLine == "" {
			w.crashLine = line
		}
		w.lastLogLine = line
		onLog(line)
	})
}

// readEvents passes on each event on the worker's standard output, until that closes. It ends a hold when onEvent has
// handled it.
func (w *workerProcess) readEvents(ctx context.Context, onEvent func(Event)) {
	eachLine(w.stdout, func(line []byte) {
		e, ok := ParseEvent(line)
		if !ok {
			return
		}
		if e.IsFatal() {
			w.lastFatal = e
		}
		onEvent(e)
		if e.Type == EventHold && ctx.Err() == nil {
			// The write fails only if the worker is gone, which Spawn reports.
			_, _ = w.stdin.Write([]byte{endOfHold})
		}
	})
}

// explainFailure returns the best reason that is known for the worker's exit. waitErr is the result of waiting for it.
func (w *workerProcess) explainFailure(waitErr error) error {
	exitCode := w.command.ProcessState.ExitCode()
	if w.lastFatal.Data.ExitCode == strconv.Itoa(exitCode) {
		return errors.New(w.lastFatal.explanation())
	}
	killedBySignal := exitCode < 0
	if killedBySignal {
		return fmt.Errorf("minikube's worker process ended early: %w", waitErr)
	}
	return fmt.Errorf("minikube's worker process failed (%w): %s", waitErr, cmp.Or(w.crashLine, w.lastLogLine))
}

// eachLine calls handle with each line, without its line ending. Unlike a bufio.Scanner, it takes lines of any length.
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
