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
	"k8s.io/minikube/pkg/minikube/command"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/vmpath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// renewCertificates gives each control plane node certificates for the profile's names. That is the only part of a
// start that new names need, since a running API server reloads its certificate by itself.
func renewCertificates(api libmachine.API, profile config.ClusterConfig) error {
	firstNode, err := runnerOf(api, profile.Name)
	if err != nil {
		return err
	}
	for _, n := range config.ControlPlanes(profile) {
		machine := config.MachineName(profile, n)
		runner, err := runnerOf(api, machine)
		if err != nil {
			return err
		}
		if err := bootstrapper.SetupCerts(profile, n, firstNode, runner); err != nil {
			return err
		}
		if err := awaitNewCertificate(runner, machine, n.Port); err != nil {
			return err
		}
	}
	return nil
}

//go:embed await_certificate.sh
var awaitCertificateScript string

// awaitNewCertificate waits until the node's API server, at that port, serves the certificate that is now on its disk.
func awaitNewCertificate(runner command.Runner, machine string, port int) error {
	limit := viper.GetDuration("wait-timeout")
	certificate := path.Join(vmpath.GuestKubernetesCertsDir, linked.ServerCertificate)
	await := exec.Command("sudo", "timeout", fmt.Sprint(limit.Seconds()),
		"/bin/bash", "-c", awaitCertificateScript, "bash", strconv.Itoa(port), certificate)

	if _, err := runner.RunCmd(await); err != nil {
		return fmt.Errorf("after %s (waitTimeout), the API server of %s does not show its new certificate",
			limit, machine)
	}
	return nil
}
