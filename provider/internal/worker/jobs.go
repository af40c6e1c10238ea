package worker

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/viper"
	"k8s.io/minikube/cmd/minikube/cmd/flags"
	"k8s.io/minikube/pkg/libmachine"
	"k8s.io/minikube/pkg/libmachine/ssh"
	"k8s.io/minikube/pkg/minikube/assets"
	"k8s.io/minikube/pkg/minikube/command"
	"k8s.io/minikube/pkg/minikube/driver"
	"k8s.io/minikube/pkg/minikube/localpath"
	"k8s.io/minikube/pkg/minikube/machine"
	"k8s.io/minikube/pkg/minikube/node"
	"k8s.io/minikube/pkg/minikube/out/register"
	"k8s.io/minikube/pkg/minikube/vmpath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

// perform carries out a job of any kind but Command, by calling the library.
func perform(j job.Job) error {
	register.Reg.SetStep(register.InitialSetup)
	saved, err := loadProfile(j.Profile)
	if err != nil {
		return err
	}
	profile := &saved.ClusterConfig

	driver.SetLibvirtURI(profile.KVMQemuURI)
	if viper.GetBool("native-ssh") {
		ssh.SetDefaultClient(ssh.Native)
	} else {
		ssh.SetDefaultClient(ssh.External)
	}
	api, err := machine.NewAPIClient(flags.CommandOptions())
	if err != nil {
		return err
	}
	defer api.Close()

	if j.Size != nil {
		profile.CPUs = j.Size.CPUs
		profile.Memory = j.Size.Memory
	}
	switch j.Kind {
	case job.Addons:
		return setAddons(j, api, saved)
	case job.StartNode:
		return node.Add(profile, *j.Node, false, flags.CommandOptions())
	case job.RecreateNode:
		return recreateNode(api, *profile, *j.Node, j.Label)
	case job.RenewRuntime:
		return renewRuntime(api, *profile)
	case job.RenewCertificates:
		return renewCertificates(api, *profile)
	case job.WriteSettings:
		return writeSettings(api, *profile)
	case job.DeleteNode:
		return deleteMachine(api, j.Machine)
	case job.Delete:
		return deleteMachines(j, api, profile)
	case job.Status:
		return reportMachines(api, profile)
	case job.Shell:
		return runOnNode(j, api)
	}
	return fmt.Errorf("unknown job %q", j.Kind)
}

// runnerOf returns minikube's runner of commands on the named machine.
func runnerOf(api libmachine.API, name string) (command.Runner, error) {
	host, err := machine.LoadHost(api, name)
	if err != nil {
		return nil, err
	}
	return machine.CommandRunner(host)
}

// runOnNode carries out a Shell job.
func runOnNode(j job.Job, api libmachine.API) error {
	runner, err := runnerOf(api, j.Machine)
	if err != nil {
		return err
	}

	commandLine := j.Command
	if j.Upload != "" {
		file, err := assets.NewFileAsset(j.Upload, vmpath.GuestPersistentDir, filepath.Base(j.Upload), "0600")
		if err != nil {
			return err
		}
		defer file.Close()
		defer runner.Remove(file) //nolint:errcheck // A copy that stays only wastes disk space.
		if err := runner.Copy(file); err != nil {
			return err
		}
		commandLine = append(commandLine, path.Join(file.GetTargetDir(), file.GetTargetName()))
	}

	result, err := runner.RunCmd(exec.Command("sudo", commandLine...))
	if err != nil {
		return err
	}
	return printResult(strings.TrimSpace(result.Stdout.String()))
}

// printResult sends the job's result to the plugin.
func printResult(text string) error { return job.Emit(os.Stdout, job.EventResult, text, "") }

// loadProfile reads minikube's Config of a profile. It writes nothing to the library's log, so logReader may call it.
func loadProfile(name string) (*home.Profile, error) {
	saved := &home.Profile{Home: home.Home{Dir: localpath.MiniPath()}, Name: name, Record: &home.Record{}}
	if err := saved.LoadConfig(); err != nil {
		return nil, fmt.Errorf("the profile %q can't be read: %w", name, err)
	}
	if saved.Config == nil {
		return nil, fmt.Errorf("the profile %q can't be read", name)
	}
	return saved, nil
}
