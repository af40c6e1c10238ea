package worker

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"k8s.io/minikube/pkg/libmachine"
	"k8s.io/minikube/pkg/libmachine/state"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/driver"
	"k8s.io/minikube/pkg/minikube/machine"
	"k8s.io/minikube/pkg/minikube/out"
	"k8s.io/minikube/pkg/minikube/sshagent"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

func deleteMachines(j job.Job, api libmachine.API, profile *config.ClusterConfig) error {
	if err := errors.Join(linked.KillMountProcess(), sshagent.Stop(j.Profile)); err != nil {
		out.WarningT("A helper process of the cluster may still run: {{.error}}", out.V{"error": err})
	}
	if driver.IsKIC(profile.Driver) {
		return nil
	}
	if present, _ := api.Exists(j.Profile); present && (driver.IsSSH(profile.Driver) || driver.BareMetal(profile.Driver)) {
		if err := linked.UninstallKubernetes(api, *profile, profile.Nodes[0], "kubeadm"); err != nil && !j.HalfBuilt {
			return err
		}
	}
	for _, n := range profile.Nodes {
		if err := deleteMachine(api, config.MachineName(*profile, n)); err != nil {
			return err
		}
	}
	return nil
}

// isMissing recognises how hypervisors say that a machine was deleted behind minikube's back.
func isMissing(err error) bool {
	return strings.Contains(err.Error(), linked.MachineMissing) || strings.Contains(err.Error(), linked.DomainMissing)
}

// stateOf takes only a driver's definite word for a machine that is gone. minikube takes any failure
// for that, and also "no state", which is what Hyper-V's driver says of a saved or paused machine, and
// those of VirtualBox, Parallels, QEMU and KVM of any state that they don't list.
func stateOf(api libmachine.API, name string) (job.State, error) {
	if exists, err := api.Exists(name); err != nil || !exists {
		return job.Missing, err
	}
	switch status, err := machine.Status(api, name); {
	case err != nil && isMissing(err):
		return job.Missing, nil
	case err != nil:
		return job.Unknown, fmt.Errorf("can't tell the state of the machine %s: %w", name, err)
	case status == state.Running.String():
		return job.Running, nil
	}
	return job.Stopped, nil
}

func deleteMachine(api libmachine.API, name string) error {
	if found, err := stateOf(api, name); err != nil || found == job.Missing {
		return err
	}
	if status, _ := machine.Status(api, name); status != state.None.String() {
		return machine.DeleteHost(api, name, false)
	}
	host, err := api.Load(name)
	if err != nil {
		return err
	}
	if err := host.Driver.Remove(); err != nil {
		return err
	}
	return api.Remove(name)
}

func reportMachines(api libmachine.API, profile *config.ClusterConfig) (err error) {
	states := map[string]job.State{}
	for _, n := range profile.Nodes {
		name := config.MachineName(*profile, n)
		if states[name], err = stateOf(api, name); err != nil {
			return err
		}
	}
	result, err := json.Marshal(states)
	return errors.Join(err, printResult(string(result)))
}
