package worker

import (
	"os/exec"

	"k8s.io/minikube/pkg/libmachine"
	"k8s.io/minikube/pkg/minikube/bootstrapper"
	"k8s.io/minikube/pkg/minikube/cluster"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/cruntime"
	"k8s.io/minikube/pkg/util"
)

// writeSettings writes the kubelet's unit on each node, and kubeadm's settings on the first. It restarts nothing.
func writeSettings(api libmachine.API, profile config.ClusterConfig) error {
	release, err := util.ParseKubernetesVersion(profile.KubernetesConfig.KubernetesVersion)
	if err != nil {
		return err
	}

	for _, n := range profile.Nodes {
		runner, err := runnerOf(api, config.MachineName(profile, n))
		if err != nil {
			return err
		}
		runtime, err := cruntime.New(cruntime.Config{
			Type:              profile.KubernetesConfig.ContainerRuntime,
			Runner:            runner,
			Socket:            profile.KubernetesConfig.CRISocket,
			KubernetesVersion: release,
		})
		if err != nil {
			return err
		}
		kubeadm, err := cluster.Bootstrapper(api, bootstrapper.Kubeadm, profile, runner)
		if err != nil {
			return err
		}
		if err := kubeadm.UpdateNode(profile, n, runtime); err != nil {
			return err
		}
	}
	return saveKubeadmSettings(api, profile.Name)
}

// saveKubeadmSettings makes the settings that UpdateNode has written the saved ones. The CLI's next start then finds
// nothing to apply. If it did, and a component refused its flags, the CLI would reset the cluster.
func saveKubeadmSettings(api libmachine.API, firstNode string) error {
	runner, err := runnerOf(api, firstNode)
	if err != nil {
		return err
	}
	_, err = runner.RunCmd(exec.Command("sudo", "cp", constants.KubeadmYamlPath+".new", constants.KubeadmYamlPath))
	return err
}
