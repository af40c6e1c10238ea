package worker

import (
	_ "embed"
	"fmt"
	"os/exec"
	"path"
	"strconv"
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

func setAddons(j job.Job, api libmachine.API, saved *home.Profile) error {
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
		if err := standInForManifests(api, j.Profile, assets.Addons[name]); err != nil {
			return err
		}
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

//go:embed touch.sh
var touchScript string

// standInForManifests lets an addon be disabled twice. minikube deletes its objects by their files on
// the node and then removes those, and would try for two minutes with one missing.
func standInForManifests(api libmachine.API, machine string, addon *assets.Addon) error {
	command := container.Bash(touchScript)
	for _, file := range addon.Assets {
		command = append(command, path.Join(file.GetTargetDir(), file.GetTargetName()))
	}
	runner, err := runnerOf(api, machine)
	if err == nil {
		_, err = runner.RunCmd(exec.Command("sudo", command...))
	}
	return err
}
