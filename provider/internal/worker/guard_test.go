//go:build unix

package worker

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/out"
	"k8s.io/minikube/pkg/minikube/out/register"
	"k8s.io/minikube/pkg/minikube/style"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/worker/download"
)

// wipeNotices go through the calls that minikube makes for them, which linked's tests pin.
var wipeNotices = map[string]func(){
	"a reset":         func() { out.ErrT(style.Embarrassed, "so it "+linked.WillReset+": why") },
	"a second init":   func() { out.ErrT(style.Conflict, linked.WillInitAgain+": why") },
	"a lost machine":  func() { out.Step(style.Shrug, "so it "+linked.WillRecreate+".") },
	"a new container": func() { announce(register.CreatingContainer, linked.CreatingMachine+"one") },
	"a new VM":        func() { announce(register.CreatingVM, linked.CreatingMachine+"one") },
}

func announce(step register.RegStep, message string) {
	register.Reg.SetStep(register.InitialSetup)
	register.Reg.SetStep(step)
	out.Step(style.StartingVM, message)
}

// announceAndWipe removes a file after each notice, or after the one that is named.
func announceAndWipe(*cobra.Command) {
	for name, say := range wipeNotices {
		if only := os.Getenv("NOTICE"); only == "" || only == name {
			say()
			_ = os.Remove(filepath.Join(os.Getenv("NODE_DATA"), name))
		}
	}
}

// nodeData returns a folder with a file for each notice.
func nodeData(t *testing.T) string {
	folder := t.TempDir()
	t.Setenv("NODE_DATA", folder)
	for name := range wipeNotices {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), nil, 0o600))
	}
	return folder
}

func TestTheGuardEndsTheWorkerBeforeAWipe(t *testing.T) {
	client := workers(t, "wipe")
	data := nodeData(t)
	guarded := startJob()
	guarded.RefuseWipe = true
	for name := range wipeNotices {
		t.Setenv("NOTICE", name)
		require.ErrorContains(t, client.Do(t.Context(), guarded, nil), "about to wipe a node, and was stopped", name)
		require.FileExists(t, filepath.Join(data, name))
	}
}

func TestWithoutRefuseWipeTheGuardLetsAWipePass(t *testing.T) {
	client := workers(t, "wipe")
	data := nodeData(t)
	require.NoError(t, client.Do(t.Context(), startJob(), nil))
	left, err := os.ReadDir(data)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestTheGuardTakesNoOtherStepForAWipe(t *testing.T) {
	guard := &eventGuard{job: job.Job{RefuseWipe: true}}
	for step, message := range map[register.RegStep]string{
		register.CreatingContainer: "Restarting one", register.PreparingKubernetes: linked.CreatingMachine + "a mount",
	} {
		e := job.Event{Type: linked.EventStep}
		e.Data.Name = string(step)
		e.Data.Message = message
		require.Empty(t, guard.refusal(e), message)
	}
}

func TestTheNoticeOfMinikubesNextDefaultIsNotShown(t *testing.T) {
	var shown strings.Builder
	guard := &eventGuard{out: &shown, started: true, downloads: &download.Transport{}}
	require.NoError(t, job.Emit(guard, linked.EventWarning, constants.DefaultContainerRuntimeChangeWarning, ""))
	require.Empty(t, shown.String())
	require.NoError(t, job.Emit(guard, linked.EventWarning, "any other", ""))
	require.Contains(t, shown.String(), "any other")
}
