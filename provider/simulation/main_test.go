// Package simulation has only tests. They call the real provider as Pulumi's engine would, and the provider works on a
// fake container engine, a fake minikube and a fake Kubernetes.
//
//   - pulumi_test.go plays Pulumi's engine.
//   - stack_test.go is a program with its state, and stack_checks_test.go has the checks that follow an `up`.
//   - fake_test.go is the state of the fake, and lists the files that make it up.
//   - model_test.go takes a stack through random changes and faults.
//
// A test calls withStack, sets s.inputs for the cluster and s.others for the other resources, and calls s.upTo.
// To add a resource, give it a kind in pulumi_test.go, a check in requireOthers, and inputs in changeOthers.
package simulation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

// outside runs functions outside every synctest bubble. A listener needs that, because a bubble's clock stands still
// while one of its goroutines waits for the network.
var outside = make(chan func())

func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.Contains(name, "MINIKUBE_") || strings.HasPrefix(name, "DOCKER_") {
			_ = os.Unsetenv(name)
		}
	}
	go func() {
		for work := range outside {
			work()
		}
	}()
	os.Exit(m.Run())
}

var errNoWorker = errors.New("this test has no worker")

// newSite returns an empty home, whose Docker is a script that lists nothing and whose jobs all
// fail. withStack is for tests that need a cluster.
func newSite(t *testing.T) *observe.Site {
	m := siteIn(t, t.TempDir())
	m.World.RunJob = func(context.Context, home.Home, job.Job, func(job.Event), func(string)) error {
		return errNoWorker
	}
	return m
}

// siteIn returns a site whose home, kubeconfig, locks and programs are all inside the folder.
func siteIn(t *testing.T, folder string) *observe.Site {
	t.Setenv("TMPDIR", folder)
	t.Setenv("PATH", folder)
	m, err := observe.NewSite(folder, filepath.Join(folder, "kubeconfig"), observe.RealWorld())
	require.NoError(t, err)
	m.World.Enclosure = nil // The tests may themselves run in a container.
	scriptDocker(t, m, "")
	return m
}

var hostSize = job.Size{CPUs: 8, Memory: 16384}

// scriptDocker installs a shell script as the docker program. The script also answers `docker system`, because
// minikube's library runs that by itself, once in a process.
func scriptDocker(t *testing.T, m *observe.Site, script string) {
	size := fmt.Sprintf(`{"NCPU": %d, "MemTotal": %d}`, hostSize.CPUs, hostSize.Memory<<20)
	info := `[ "$1" != system ] || { echo '` + size + `'; exit; }`
	path := filepath.Join(filepath.Dir(m.Home.Dir), "docker")
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+info+"\n"+script), 0o755))
}

// messages collects all that the provider tells the user.
type messages struct {
	mutex sync.Mutex
	all   []string
}

func (m *messages) Status(message string) { m.Warning(message) }
func (m *messages) Info(message string)   { m.Warning(message) }
func (m *messages) Warning(message string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.all = append(m.all, message)
}

// Write takes the provider's log, which goes to slog where there is no engine.
func (m *messages) Write(line []byte) (int, error) {
	m.Warning(string(line))
	return len(line), nil
}

func (m *messages) String() string { return strings.Join(m.all, "\n") }

type inputs = map[string]any

func list(entries ...any) []any { return entries }

func parse(t *testing.T, m *observe.Site, given inputs) *options.Parsed {
	t.Helper()
	parsed := m.Library.Parse(given)
	require.Empty(t, parsed.Failures)
	return parsed
}
