package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/minikube/out/register"
)

// helpers run as processes of their own, as the plugins of several stacks do.
var helpers = map[string]func(args []string) error{
	"die beside a worker": func(args []string) error {
		return (&Engine{Home: args[0]}).spawn(context.Background(), job{Kind: jobCommand, Profile: "ours", Args: []string{"start"}}, func(e event) {
			fmt.Print(e.Data.Message)
			os.Exit(1)
		}, func(string) {})
	},
	"count under the lock": func(args []string) error {
		for range 50 {
			release, err := acquireLock(context.Background(), "counter", func() {})
			if err != nil {
				return err
			}
			increment(args[0])
			release()
		}
		return nil
	},
	"count while provisioning": func(args []string) error {
		prepareProcess()
		guard := &eventGuard{out: os.Stdout, exit: os.Exit}
		for range 20 {
			for _, step := range []register.RegStep{register.StartingNode, register.PreparingKubernetes} {
				if step == register.PreparingKubernetes {
					increment(args[0])
				}
				_, _ = fmt.Fprintf(guard, `{"type":%q,"data":{"name":%q}}`, eventStep, step)
			}
		}
		return nil
	},
	"merge contexts": func(args []string) error {
		prepareProcess()
		for i := range 5 {
			name := fmt.Sprint("cluster-", os.Getpid(), "-", i)
			if err := (userKubeconfig{args[0]}).merge(name, "", testEntries(name), nil, false); err != nil {
				return err
			}
		}
		return nil
	},
}

func increment(path string) {
	content, _ := os.ReadFile(path)
	count, _ := strconv.Atoi(string(content))
	_ = os.WriteFile(path, []byte(strconv.Itoa(count+1)), 0o600)
}

func helper(role string, args ...string) *exec.Cmd {
	command := exec.Command(os.Args[0], args...)
	command.Env = append(os.Environ(), "HELPER="+role)
	return command
}

func runTogether(t *testing.T, count int, role string, args ...string) {
	var running sync.WaitGroup
	for range count {
		running.Go(func() {
			if printed, err := helper(role, args...).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, printed)
			}
		})
	}
	running.Wait()
}

func TestLocksHoldAcrossProcessesAndLeaveNoFile(t *testing.T) {
	for role, want := range map[string]string{"count under the lock": "150", "count while provisioning": "60"} {
		counter := filepath.Join(filepath.Dir(newEngine(t).Home), "counter")
		runTogether(t, 3, role, counter)
		content, err := os.ReadFile(counter)
		require.NoError(t, err)
		require.Equal(t, want, string(content), role)
		left, err := os.ReadDir(filepath.Dir(lockPath("any")))
		require.NoError(t, err)
		require.Empty(t, left)
	}
}

func TestMergesFromSeveralProcessesLoseNothing(t *testing.T) {
	path := newEngine(t).kubeconfig[0]
	runTogether(t, 3, "merge contexts", path)
	file, err := readKubeconfig(path)
	require.NoError(t, err)
	require.Len(t, file.Contexts, 15)
	require.True(t, strings.HasPrefix(file.CurrentContext, "cluster-"))
}

func TestWaitingForALockCanBeCancelled(t *testing.T) {
	newEngine(t)
	release, err := acquireLock(t.Context(), "busy", func() {})
	require.NoError(t, err)
	defer release()
	ctx, cancel := context.WithCancel(t.Context())
	_, err = acquireLock(ctx, "busy", cancel)
	require.ErrorIs(t, err, context.Canceled)
}
