package worker

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/libmachine"
	"k8s.io/minikube/pkg/libmachine/drivers"
	"k8s.io/minikube/pkg/libmachine/host"
	"k8s.io/minikube/pkg/libmachine/state"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

// answeringDriver always reports the same state and error for its machine.
type answeringDriver struct {
	drivers.Driver
	state state.State
	err   error
}

func (d answeringDriver) GetState() (state.State, error) { return d.state, d.err }

type oneMachine struct {
	libmachine.API
	driver answeringDriver
}

func (oneMachine) Exists(name string) (bool, error)  { return name == "ours", nil }
func (m oneMachine) Load(string) (*host.Host, error) { return &host.Host{Driver: m.driver}, nil }

// Hyper-V's driver says None of a saved machine.
func TestOnlyADriversDefiniteWordMakesAMachineMissing(t *testing.T) {
	notRunning := []state.State{
		state.None, state.Saved, state.Paused, state.Stopped,
		state.Stopping, state.Starting, state.Error, state.Timeout,
	}
	for _, atRest := range notRunning {
		found, err := stateOf(oneMachine{driver: answeringDriver{state: atRest}}, "ours")
		require.NoError(t, err)
		require.Equal(t, job.Stopped, found, "state %d", atRest)
	}
	found, err := stateOf(oneMachine{driver: answeringDriver{err: errors.New("the hypervisor is busy")}}, "ours")
	require.ErrorContains(t, err, "can't tell")
	require.Equal(t, job.Unknown, found)

	for _, name := range []string{"ours", "never made"} {
		found, err = stateOf(oneMachine{driver: answeringDriver{err: constants.ErrMachineMissing}}, name)
		require.NoError(t, err)
		require.Equal(t, job.Missing, found, name)
	}
}
