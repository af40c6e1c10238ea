package tests

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// project is the folder of the Pulumi project.
const project = ".."

// outputs are those of the suite's stack.
var outputs struct{ URL, CAFile, ClusterID, Seed string }

// TestMain runs the tests on one new stack, and then destroys it. The tests run in a child process, because a panic, a
// timeout or Ctrl-C ends a test's process without a return to TestMain.
func TestMain(m *testing.M) {
	encoded, isChild := os.LookupEnv("STACK_OUTPUTS")
	if !isChild {
		if err := runOnNewStack(); err != nil {
			log.Fatal(err)
		}
		return
	}

	if err := json.Unmarshal([]byte(encoded), &outputs); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func runOnNewStack() error {
	// Ctrl-C reaches Pulumi or the tests too, and ends them. This process must live on to destroy the stack.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)

	// The state is in a temporary folder, so the stack needs no login and meets no other stack.
	state, err := os.MkdirTemp("", "test-stack-")
	if err != nil {
		return err
	}
	name := "test-" + rand.Text()[:8]
	env := []string{
		"PULUMI_BACKEND_URL=file://" + filepath.ToSlash(state),
		"PULUMI_CONFIG_PASSPHRASE=test",
		"PULUMI_STACK=" + name,
	}
	if _, err := pulumi(env, "stack", "init", name, "--no-select"); err != nil {
		return err
	}

	testErr := deployAndTest(env)
	if err := destroy(env); err != nil {
		return errors.Join(testErr, err)
	}
	return errors.Join(testErr, os.RemoveAll(state))
}

// destroy destroys and removes the stack. Ctrl-C cancels a destroy too, so one that fails is run again.
func destroy(env []string) error {
	args := []string{"destroy", "--yes", "--skip-preview", "--remove"}
	if _, err := pulumi(env, args...); err == nil {
		return nil
	}

	// This removes the stack's lock.
	if _, err := pulumi(env, "cancel", "--yes"); err != nil {
		return err
	}
	_, err := pulumi(env, args...)
	return err
}

func deployAndTest(env []string) error {
	began := time.Now()
	if _, err := pulumi(env, "up", "--yes", "--skip-preview"); err != nil {
		return err
	}
	encoded, err := pulumi(env, "stack", "output", "--json")
	if err != nil {
		return err
	}

	tests := exec.Command(os.Args[0], os.Args[1:]...)
	// `go test` kills this process a minute after its timeout, so the tests get only the time that is left.
	flag.Parse()
	timeout := flag.Lookup("test.timeout").Value.(flag.Getter).Get().(time.Duration)
	if timeout > 0 {
		left := max(timeout-time.Since(began), time.Millisecond)
		tests.Args = append(tests.Args, "-test.timeout="+left.String())
	}
	tests.Env = append(os.Environ(), "STACK_OUTPUTS="+string(encoded))
	tests.Stdout = os.Stdout
	tests.Stderr = os.Stderr
	return tests.Run()
}

// pulumi runs the CLI with further environment variables, and returns its output.
func pulumi(env []string, args ...string) ([]byte, error) {
	var messages bytes.Buffer
	command := exec.Command("pulumi", append([]string{"--non-interactive"}, args...)...)
	command.Dir = project
	command.Env = append(command.Environ(), env...)
	command.Stderr = &messages
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("pulumi %s: %w\n%s%s", args[0], err, output, &messages)
	}
	return output, nil
}

var helpOfDo = sync.OnceValues(func() ([]byte, error) { return pulumi(nil, "do", "--help") })

// reset puts the seed data back. Tests that call it share that data, so they can't run in parallel.
func reset(t *testing.T) {
	t.Helper()
	help, err := helpOfDo()
	if err != nil {
		t.Fatal(err)
	}

	args := []string{"do", "minikube:index:Restore", "create", "--yes"}
	// The releases of Pulumi that have --stateless need it.
	if bytes.Contains(help, []byte("--stateless")) {
		args = append(args, "--stateless")
	}
	args = append(args, "--cluster-id", outputs.ClusterID, "--path", outputs.Seed)
	if _, err := pulumi(nil, args...); err != nil {
		t.Fatal(err)
	}
}
