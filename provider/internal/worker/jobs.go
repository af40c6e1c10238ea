package worker

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/viper"
	"k8s.io/minikube/cmd/minikube/cmd/flags"
	"k8s.io/minikube/pkg/addons"
	"k8s.io/minikube/pkg/libmachine"
	"k8s.io/minikube/pkg/libmachine/ssh"
	"k8s.io/minikube/pkg/minikube/assets"
	"k8s.io/minikube/pkg/minikube/driver"
	"k8s.io/minikube/pkg/minikube/localpath"
	"k8s.io/minikube/pkg/minikube/machine"
	"k8s.io/minikube/pkg/minikube/node"
	"k8s.io/minikube/pkg/minikube/out"
	"k8s.io/minikube/pkg/minikube/out/register"
	"k8s.io/minikube/pkg/minikube/style"
	"k8s.io/minikube/pkg/minikube/vmpath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
)

// perform does, in the worker, the jobs for which no minikube command fits.
func perform(j job.Job) error {
	register.Reg.SetStep(register.InitialSetup)
	saved, err := loadProfile(j.Profile)
	if err != nil {
		return err
	}
	profile := saved.Config
	driver.SetLibvirtURI(profile.KVMQemuURI)
	if !viper.GetBool("native-ssh") {
		ssh.SetDefaultClient(ssh.External)
	} else {
		ssh.SetDefaultClient(ssh.Native)
	}
	api, err := machine.NewAPIClient(flags.CommandOptions())
	if err != nil {
		return err
	}
	defer api.Close()

	if j.Size != nil {
		profile.CPUs, profile.Memory = j.Size.CPUs, j.Size.Memory
	}
	switch j.Kind {
	case job.Addons:
		return setAddons(j, saved)
	case job.StartNode:
		return node.Add(profile, *j.Node, false, flags.CommandOptions())
	case job.RemakeNode:
		return remakeNode(api, *profile, *j.Node, j.Label)
	case job.RenewRuntime:
		return renewRuntime(api, *profile)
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

func setAddons(j job.Job, saved *home.Profile) error {
	addons.Force = viper.GetBool("force")
	set := func(name string, enable bool, doing string) error {
		out.Step(style.AddonEnable, doing+" the addon {{.name}}", out.V{"name": name})
		err := addons.SetAndSave(j.Profile, name, strconv.FormatBool(enable), flags.CommandOptions())
		if err != nil {
			return fmt.Errorf("%s the addon %s: %w", strings.ToLower(doing), name, err)
		}
		return nil
	}
	// minikube skips an addon that it has not recorded, though a failed enable leaves its objects.
	for _, name := range j.Disable {
		saved.SetAddon(name)
	}
	if err := home.WriteJSON(saved.Path(home.ConfigFile), saved.Config); err != nil {
		return err
	}
	for _, name := range j.Disable {
		if err := set(name, false, "Disabling"); err != nil {
			return err
		}
	}
	// Some addons need another one first, and names give no order.
	var failed []string
	for _, name := range j.Enable {
		if err := set(name, true, "Enabling"); err != nil && strings.Contains(err.Error(), linked.AddonNotValid) {
			failed = append(failed, name)
		} else if err != nil {
			return err
		}
	}
	for _, name := range failed {
		if err := set(name, true, "Enabling"); err != nil {
			return err
		}
	}
	return nil
}

func runOnNode(j job.Job, api libmachine.API) error {
	host, err := machine.LoadHost(api, j.Machine)
	if err != nil {
		return err
	}
	runner, err := machine.CommandRunner(host)
	if err != nil {
		return err
	}
	line := j.Command
	if j.Upload != "" {
		file, err := assets.NewFileAsset(j.Upload, vmpath.GuestPersistentDir, filepath.Base(j.Upload), "0600")
		if err != nil {
			return err
		}
		defer file.Close()
		defer runner.Remove(file) //nolint:errcheck // only disk space depends on it
		if err := runner.Copy(file); err != nil {
			return err
		}
		line = append(line, path.Join(file.GetTargetDir(), file.GetTargetName()))
	}
	result, err := runner.RunCmd(exec.Command("sudo", line...))
	if err != nil {
		return err
	}
	return printResult(strings.TrimSpace(result.Stdout.String()))
}

func printResult(text string) error { return job.Emit(os.Stdout, job.EventResult, text, "") }

// loadProfile does not call into the library's log, so a reader of that log may use it.
func loadProfile(name string) (*home.Profile, error) {
	saved := &home.Profile{Home: home.Home{Dir: localpath.MiniPath()}, Name: name, Record: &home.Record{}}
	if err := saved.LoadConfig(); err != nil || saved.Config == nil {
		return nil, errors.Join(fmt.Errorf("the profile %q can't be read", name), err)
	}
	return saved, nil
}
