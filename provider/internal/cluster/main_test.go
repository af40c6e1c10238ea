package cluster

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.Contains(name, "MINIKUBE_") {
			_ = os.Unsetenv(name)
		}
	}
	os.Exit(m.Run())
}

var errNoWorker = errors.New("this test has no worker")

// newManager returns a manager of an empty home, whose Docker is a script that lists nothing and
// whose jobs all fail. newStack is for tests that need a cluster.
func newManager(t *testing.T) *Manager {
	m := managerIn(t, t.TempDir())
	m.world.runJob = func(context.Context, home.Home, job.Job, func(job.Event), func(string)) error { return errNoWorker }
	scriptDocker(t, m, "")
	return m
}

// managerIn keeps the home, the kubeconfig, the locks and every program inside the folder.
func managerIn(t *testing.T, folder string) *Manager {
	t.Setenv("TMPDIR", folder)
	t.Setenv("PATH", folder)
	m, err := New(folder, filepath.Join(folder, "kubeconfig"))
	require.NoError(t, err)
	return m
}

func scriptDocker(t *testing.T, m *Manager, script string) {
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(m.Home.Dir), "docker"), []byte("#!/bin/sh\n"+script), 0o755))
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

func (m *messages) String() string { return strings.Join(m.all, "\n") }

type inputs = map[string]any

func list(entries ...any) []any { return entries }

func parse(t *testing.T, m *Manager, given inputs) *options.Parsed {
	t.Helper()
	parsed := m.Library.Parse(given)
	require.Empty(t, parsed.Failures)
	return parsed
}
