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
	"log"
	"os"
	"os/exec"
	"sync"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// Spawn runs a job in a worker: this binary again. It passes on the worker's events and log lines,
// and ends the worker with all its children when ctx ends.
func Spawn(ctx context.Context, h home.Home, j Job, onEvent func(Event), onLog func(string)) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	command := exec.Command(self)
	command.Env = append(os.Environ(), workerVariable+"=1", "MINIKUBE_HOME="+h.Dir,
		"KUBECONFIG="+h.ProfilePath(j.Profile, home.PrivateKubeconfigFile))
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
		last           Event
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
		if next, ok := ParseEvent(line); ok {
			if next.Type == linked.EventError && next.Data.ExitCode != "" {
				last = next
			}
			if onEvent(next); next.Type == EventHold && ctx.Err() == nil {
				_, _ = lifeline.Write([]byte{goOn}) // a worker that is gone fails below
			}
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

// goOn is what the plugin writes to a worker that holds.
const goOn = '.'

// Receive returns a worker's job, and a channel that tells when a hold is over. From then on the worker
// ends, with its children, when the plugin does.
func Receive() (j Job, released <-chan struct{}) {
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		log.Fatalf("reading the job: %v", err)
	}
	lifeline, release := bufio.NewReader(os.Stdin), make(chan struct{}, 1)
	os.Stdin, _ = os.Open(os.DevNull)
	go func() {
		for _, err := lifeline.ReadBytes(goOn); err == nil; _, err = lifeline.ReadBytes(goOn) {
			release <- struct{}{}
		}
		killGroup(os.Getpid())
	}()
	return j, release
}
