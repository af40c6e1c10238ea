//go:build unix

package worker

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// standIns take the place of `minikube start` in a real worker, which is this test binary again.
var standIns = map[string]func(start *cobra.Command){
	"report flags": reportFlags,
	"wipe":         announceAndWipe,
	"fail": func(*cobra.Command) {
		fmt.Fprintln(os.Stderr, "config: hunter22 abcdef.0123456789abcdef")
		out.WarningT("careful with hunter22")
		exit.Advice(reason.Usage, "hunter22 is wrong", "Try another.")
	},
	"panic": func(*cobra.Command) { panic("out of luck") },
	"hang": func(*cobra.Command) {
		child := exec.Command("sleep", "600")
		if err := child.Start(); err != nil {
			panic(err)
		}
		_ = printResult(fmt.Sprint(os.Getpid(), child.Process.Pid))
		time.Sleep(10 * time.Minute)
	},
}

type parsedFlags struct {
	Changed  map[string][]string
	Settings map[string]string
}

func reportFlags(start *cobra.Command) {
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
	for flag := range linked.FlagTypes() {
		report.Settings[flag] = viper.GetString(flag)
	}
	encoded, _ := json.Marshal(report)
	_ = printResult(string(encoded))
}

func TestMain(m *testing.M) {
	if job.InWorker() {
		linked.StartCommand().Run = func(start *cobra.Command, _ []string) { standIns[os.Getenv("STAND_IN")](start) }
		Run()
		return
	}
	if role := os.Getenv("HELPER"); role != "" {
		if err := helpers[role](os.Args[1]); err != nil {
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
	linked.PrepareProcess()
	os.Exit(m.Run())
}

// newHome returns an empty home, on a machine whose Docker is a script that lists nothing.
func newHome(t *testing.T) home.Home {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(folder, "none.sock"))
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	t.Setenv("PATH", folder+string(filepath.ListSeparator)+os.Getenv("PATH"))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "docker"), []byte("#!/bin/sh\n"), 0o755))
	return home.Home{Dir: filepath.Join(folder, ".minikube")}
}

// workers returns a client of real workers, in which the stand-in runs.
func workers(t *testing.T, standIn string) job.Client {
	t.Setenv("STAND_IN", standIn)
	profile := &home.Profile{Home: newHome(t), Name: "ours", Record: &home.Record{}}
	return job.Client{Runner: job.Spawn, Store: &home.Store{Profile: profile}, Log: oplog.Discard()}
}

func startJob(flags ...string) job.Job {
	return job.Job{Kind: job.Command, Profile: "ours", Args: append([]string{"start"}, flags...)}
}
