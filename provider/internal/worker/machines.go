package worker

import (
	"encoding/json"
	"errors"
	"fmt"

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

// deleteMachines carries out a Delete job.
func deleteMachines(j job.Job, api libmachine.API, profile *config.ClusterConfig) error {
	stopHelperProcesses(j.Profile)
	if driver.IsKIC(profile.Driver) {
		return nil // The plugin removes containers itself.
	}

	// With the ssh and none drivers the machine is the user's and stays, so Kubernetes must be removed from it.
	isUsersMachine := driver.IsSSH(profile.Driver) || driver.BareMetal(profile.Driver)
	exists, _ := api.Exists(j.Profile)
	if isUsersMachine && exists {
		err := linked.UninstallKubernetes(api, *profile, profile.Nodes[0], "kubeadm")
		if err != nil && !j.HalfBuilt {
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

// stopHelperProcesses ends the cluster's 9p daemon and its SSH agent. A failure is only a warning.
func stopHelperProcesses(profile string) {
	mountErr := linked.KillMountProcess()
	agentErr := sshagent.Stop(profile)
	if err := errors.Join(mountErr, agentErr); err != nil {
		out.WarningT("A helper process of the cluster may still run: {{.error}}", out.V{"error": err})
	}
}

// deleteMachine deletes a machine, unless it is missing already.
func deleteMachine(api libmachine.API, name string) error {
	found, err := stateOf(api, name)
	if err != nil {
		return err
	}
	if found == job.Missing {
		return nil
	}

	status, _ := machine.Status(api, name)
	if status != state.None.String() {
		return machine.DeleteHost(api, name, false)
	}

	// minikube takes a machine in the state None for missing, and would not delete it. So we ask its driver directly.
	host, err := api.Load(name)
	if err != nil {
		return err
	}
	if err := host.Driver.Remove(); err != nil {
		return err
	}
	return api.Remove(name)
}

// stateOf returns a machine's state. It is Missing only if minikube has no such machine, or the driver says that it is
// gone.
//
// minikube itself also takes any failure, and the state None, to mean missing. But Hyper-V's driver reports None for a
// saved or paused machine, and the drivers of VirtualBox, Parallels, QEMU and KVM for any state that they don't list.
func stateOf(api libmachine.API, name string) (job.State, error) {
	exists, err := api.Exists(name)
	if err != nil {
		return job.Missing, err
	}
	if !exists {
		return job.Missing, nil
	}

	status, err := machine.Status(api, name)
	if err != nil && isMissing(err) {
		return job.Missing, nil
	}
	if err != nil {
		return job.Unknown, fmt.Errorf("can't tell the state of the machine %s: %w", name, err)
	}
	if status == state.Running.String() {
		return job.Running, nil
	}
	return job.Stopped, nil
}

// isMissing reports whether a hypervisor's error says that the machine was deleted outside minikube.
func isMissing(err error) bool {
	return containsAny(err.Error(), linked.MachineMissing, linked.DomainMissing)
}

// reportMachines carries out a Status job.
func reportMachines(api libmachine.API, profile *config.ClusterConfig) error {
	states := map[string]job.State{}
	for _, n := range profile.Nodes {
		name := config.MachineName(*profile, n)
		found, err := stateOf(api, name)
		if err != nil {
			return err
		}
		states[name] = found
	}

	result, err := json.Marshal(states)
	if err != nil {
		return err
	}
	return printResult(string(result))
}

// renewRuntime stores the profile's runtime settings with each machine. minikube sets the runtime up at every start,
// but from the settings that it stored when it created the machine.
func renewRuntime(api libmachine.API, profile config.ClusterConfig) error {
	for _, n := range profile.Nodes {
		host, err := api.Load(config.MachineName(profile, n))
		if err != nil {
			return err
		}
		host.HostOptions.EngineOptions = linked.RuntimeOptions(profile)
		if err := api.Save(host); err != nil {
			return err
		}
	}
	return nil
}
