//go:build unix

package worker

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/minikube/out/register"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// helpers run as processes of their own, as the plugins and workers of several stacks do.
var helpers = map[string]func(path string) error{
	"run a worker": func(dir string) error {
		printMessage := func(e job.Event) { fmt.Println(e.Data.Message) }
		return job.Spawn(context.Background(), home.Home{Dir: dir}, startJob(), printMessage, func(string) {})
	},
	"count while provisioning": func(counter string) error {
		linked.PrepareProcess()
		guard := &eventGuard{downloads: installDownloadTransport(), out: io.Discard, exit: os.Exit}
		reach := func(step register.RegStep) {
			_, _ = fmt.Fprintf(guard, `{"type":%q,"data":{"name":%q}}`, linked.EventStep, step)
		}
		for range 20 {
			reach(register.StartingNode)
			content, _ := os.ReadFile(counter)
			count, _ := strconv.Atoi(string(content))
			time.Sleep(5 * time.Millisecond) // so that turns would overlap without the lock
			_ = os.WriteFile(counter, []byte(strconv.Itoa(count+1)), 0o600)
			reach(register.PreparingKubernetes)
		}
		return nil
	},
}

func helper(role, path string) *exec.Cmd {
	command := exec.Command(os.Args[0], path)
	command.Env = append(os.Environ(), "HELPER="+role)
	return command
}

func TestWorkersOfAHomeProvisionInTurnAndLeaveNoLock(t *testing.T) {
	t.Setenv("MINIKUBE_HOME", newHome(t).Dir)
	counter := filepath.Join(t.TempDir(), "counter")
	var running sync.WaitGroup
	for range 3 {
		running.Go(func() {
			printed, err := helper("count while provisioning", counter).CombinedOutput()
			assert.NoError(t, err, "%s", printed)
		})
	}
	running.Wait()
	content, err := os.ReadFile(counter)
	require.NoError(t, err)
	require.Equal(t, "60", string(content))
	left, err := os.ReadDir(filepath.Join(os.TempDir(), fmt.Sprint("pulumi-minikube-", os.Getuid())))
	require.NoError(t, err)
	require.Empty(t, left)
}

// living returns those of the processes that are neither gone nor waiting to be reaped.
func living(t require.TestingT, processes []string) (alive []string) {
	// ps fails when it lists nothing, so with this process among them a failure is a real one.
	self := strconv.Itoa(os.Getpid())
	ids := self + "," + strings.Join(processes, ",")
	listed, err := exec.Command("ps", "-o", "pid=", "-o", "stat=", "-p", ids).Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(listed)) {
		if fields := strings.Fields(line); fields[0] != self && !strings.HasPrefix(fields[1], "Z") {
			alive = append(alive, fields[0])
		}
	}
	return alive
}

// requireEndedBy checks that end ends both processes that the "hang" stand-in printed: its own, and its child.
func requireEndedBy(t *testing.T, printed string, end func()) {
	processes := strings.Fields(printed)
	require.Len(t, living(t, processes), 2)
	end()
	allEnded := func(t *assert.CollectT) { assert.Empty(t, living(t, processes)) }
	require.EventuallyWithT(t, allEnded, time.Minute, 20*time.Millisecond)
}

func TestCancellingEndsTheWorkerAndItsChildren(t *testing.T) {
	client := workers(t, "hang")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := client.Do(ctx, startJob(), func(e job.Event) { requireEndedBy(t, e.Data.Message, cancel) })
	require.ErrorIs(t, err, context.Canceled)
}

func TestAWorkerEndsWithItsParent(t *testing.T) {
	parent := helper("run a worker", workers(t, "hang").Store.Home.Dir)
	output, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	kill := sync.OnceFunc(func() {
		_ = parent.Process.Kill()
		_ = parent.Wait()
	})
	defer kill()
	printed, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	requireEndedBy(t, printed, kill)
}
