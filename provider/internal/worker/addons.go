package worker

import (
	_ "embed"
	"fmt"
	"os/exec"
	"path"
	"strings"

	"github.com/spf13/viper"
	"k8s.io/minikube/cmd/minikube/cmd/flags"
	"k8s.io/minikube/pkg/addons"
	"k8s.io/minikube/pkg/libmachine"
	"k8s.io/minikube/pkg/minikube/assets"
	"k8s.io/minikube/pkg/minikube/out"
	"k8s.io/minikube/pkg/minikube/style"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// setAddons carries out an Addons job.
func setAddons(j job.Job, api libmachine.API, saved *home.Profile) error {
	addons.Force = viper.GetBool("force")

	// minikube disables only an addon that the profile lists as enabled. An addon whose enabling failed is not listed,
	// but may have left objects behind.
	for _, name := range j.Disable {
		saved.SetAddon(name)
	}
	if err := home.WriteJSON(saved.Path(home.ConfigFile), saved.Config); err != nil {
		return err
	}

	for _, name := range j.Disable {
		if err := ensureManifestsExist(api, j.Profile, assets.Addons[name]); err != nil {
			return err
		}
		if err := disableAddon(j.Profile, name); err != nil {
			return err
		}
	}
	return enableAddons(j.Profile, j.Enable)
}

// enableAddons enables the addons in two rounds. Some addons need another one to be enabled first, and the list has no
// such order, so each addon that fails minikube's validation is tried again after the others.
func enableAddons(profile string, names []string) error {
	var secondRound []string
	for _, name := range names {
		err := enableAddon(profile, name)
		if err != nil && strings.Contains(err.Error(), linked.AddonNotValid) {
			secondRound = append(secondRound, name)
			continue
		}
		if err != nil {
			return err
		}
	}

	for _, name := range secondRound {
		if err := enableAddon(profile, name); err != nil {
			return err
		}
	}
	return nil
}

func enableAddon(profile, name string) error {
	out.Step(style.AddonEnable, "Enabling the addon {{.name}}", out.V{"name": name})
	if err := addons.SetAndSave(profile, name, "true", flags.CommandOptions()); err != nil {
		return fmt.Errorf("enabling the addon %s: %w", name, err)
	}
	return nil
}

func disableAddon(profile, name string) error {
	out.Step(style.AddonEnable, "Disabling the addon {{.name}}", out.V{"name": name})
	if err := addons.SetAndSave(profile, name, "false", flags.CommandOptions()); err != nil {
		return fmt.Errorf("disabling the addon %s: %w", name, err)
	}
	return nil
}

//go:embed touch.sh
var touchScript string

// ensureManifestsExist creates an empty file for each of the addon's manifests that the node lacks, so that an addon
// can be disabled twice. minikube deletes an addon's objects by those files and then removes the files. If one is
// missing, it keeps trying for two minutes.
func ensureManifestsExist(api libmachine.API, machine string, addon *assets.Addon) error {
	command := container.Bash(touchScript)
	for _, file := range addon.Assets {
		command = append(command, path.Join(file.GetTargetDir(), file.GetTargetName()))
	}

	runner, err := runnerOf(api, machine)
	if err != nil {
		return err
	}
	_, err = runner.RunCmd(exec.Command("sudo", command...))
	return err
}
