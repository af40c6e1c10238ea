// Package simulation has only tests. They drive the real provider as Pulumi would, on a fake engine, minikube and Kubernetes.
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

// outside runs work away from a test's clock, which would stand still beside a listener.
var outside = make(chan func())

func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.Contains(name, "MINIKUBE_") || strings.HasPrefix(name, "DOCKER_") {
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
	m.World.RunJob = func(context.Context, home.Home, job.Job, func(job.Event), func(string)) error { return errNoWorker }
	return m
}

// siteIn keeps the home, the kubeconfig, the locks and every program inside the folder.
func siteIn(t *testing.T, folder string) *observe.Site {
	t.Setenv("TMPDIR", folder)
	t.Setenv("PATH", folder)
	m, err := observe.NewSite(folder, filepath.Join(folder, "kubeconfig"), observe.RealWorld())
	require.NoError(t, err)
	scriptDocker(t, m, "")
	return m
}

var hostSize = job.Size{CPUs: 8, Memory: 16384}

// scriptDocker also answers minikube's library, which asks the program itself once in a process.
func scriptDocker(t *testing.T, m *observe.Site, script string) {
	info := fmt.Sprintf(`[ "$1" != system ] || { echo '{"NCPU": %d, "MemTotal": %d}'; exit; }`, hostSize.CPUs, hostSize.Memory<<20)
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(m.Home.Dir), "docker"), []byte("#!/bin/sh\n"+info+"\n"+script), 0o755))
}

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
