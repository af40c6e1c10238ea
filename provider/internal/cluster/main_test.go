package cluster

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"
	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/exit"
	"k8s.io/minikube/pkg/minikube/out"
	"k8s.io/minikube/pkg/minikube/reason"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// standIns take the place of `minikube start` in a real worker, which is this test binary again.
var standIns = map[string]func(start *cobra.Command){
	"report flags": func(start *cobra.Command) {
		report := parsedFlags{Changed: map[string][]string{}, Settings: map[string]string{}}
		start.Flags().Visit(func(f *pflag.Flag) {
			report.Changed[f.Name] = []string{f.Value.String()}
			if list, isList := f.Value.(pflag.SliceValue); isList {
				report.Changed[f.Name] = list.GetSlice()
			}
		})
		if config.ExtraOptions != nil {
			report.Changed["extra-config"] = nil
		}
		for _, option := range config.ExtraOptions {
			report.Changed["extra-config"] = append(report.Changed["extra-config"], option.String())
		}
		for flag := range FlagTypes() {
			report.Settings[flag] = viper.GetString(flag)
		}
		encoded, _ := json.Marshal(report)
		_ = printResult(string(encoded))
	},
	"fail": func(*cobra.Command) {
		fmt.Fprintln(os.Stderr, "config: hunter22 abcdef.0123456789abcdef")
		out.WarningT("careful with hunter22")
		exit.Advice(reason.Usage, "hunter22 is wrong", "Try another.")
	},
	"panic": func(*cobra.Command) { panic("out of luck") },
	"hang": func(*cobra.Command) {
		child := exec.Command("sleep", "600")
		_ = child.Start()
		_ = printResult(fmt.Sprint(os.Getpid(), child.Process.Pid))
		time.Sleep(time.Hour)
	},
	"reset": func(*cobra.Command) {
		out.Err("Unable to restart control-plane node(s), will reset cluster: timed out")
		_ = printResult("wiped")
	},
}

type parsedFlags struct {
	Changed  map[string][]string
	Settings map[string]string
}

func TestMain(m *testing.M) {
	if IsWorker() {
		startCommand().Run = func(start *cobra.Command, _ []string) { standIns[os.Getenv("STAND_IN")](start) }
		RunWorker()
		return
	}
	if role := os.Getenv("HELPER"); role != "" {
		if err := helpers[role](os.Args[1:]); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "MINIKUBE_") {
			_ = os.Unsetenv(name)
		}
	}
	os.Exit(m.Run())
}

// newEngine returns an engine on an empty home, whose Docker is a script that lists nothing.
func newEngine(t *testing.T) *Engine {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(folder, "none.sock"))
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	t.Setenv("PATH", folder+string(filepath.ListSeparator)+os.Getenv("PATH"))
	e, err := New(folder, filepath.Join(folder, "kubeconfig"))
	require.NoError(t, err)
	fakeDocker(t, e, "")
	return e
}

func fakeDocker(t *testing.T, e *Engine, script string) {
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(e.Home), "docker"), []byte("#!/bin/sh\n"+script), 0o755))
}

type messages struct {
	mutex sync.Mutex
	all   []string
}

func (m *messages) Status(message string) { m.Warning(message) }
func (m *messages) Warning(message string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.all = append(m.all, message)
}

type inputs = map[string]any

func parse(t *testing.T, e *Engine, given inputs) *options.Parsed {
	t.Helper()
	parsed := e.Library.Parse(given)
	require.Empty(t, parsed.Failures)
	return parsed
}
