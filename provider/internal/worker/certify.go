package worker

import (
	_ "embed"
	"fmt"
	"os/exec"
	"path"
	"strconv"

	"github.com/spf13/viper"
	"k8s.io/minikube/pkg/libmachine"
	"k8s.io/minikube/pkg/minikube/bootstrapper"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/vmpath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

//go:embed serves.sh
var servesScript string

// certify does the one part of a start that new names need. An API server reads its certificate again by itself.
func certify(api libmachine.API, profile config.ClusterConfig) error {
	first, err := runnerOf(api, profile.Name)
	if err != nil {
		return err
	}
	for _, n := range config.ControlPlanes(profile) {
		runner, err := runnerOf(api, config.MachineName(profile, n))
		if err == nil {
			err = bootstrapper.SetupCerts(profile, n, first, runner)
		}
		if err != nil {
			return err
		}
		limit := viper.GetDuration("wait-timeout")
		_, err = runner.RunCmd(exec.Command("sudo", "timeout", fmt.Sprint(limit.Seconds()), "/bin/bash", "-c", servesScript, "bash",
			strconv.Itoa(n.Port), path.Join(vmpath.GuestKubernetesCertsDir, linked.ServerCertificate)))
		if err != nil {
			return fmt.Errorf("after %s (waitTimeout), the API server of %s does not show its new certificate", limit, config.MachineName(profile, n))
		}
	}
	return nil
}
