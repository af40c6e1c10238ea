package home

import (
	"strings"

	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/driver"
)

// Config is minikube's own description of a cluster, which it keeps in the profile's config.json.
type Config struct{ config.ClusterConfig }

// ServerNameSuffix ends a name that we add to the API server's certificate, to tie a kubeconfig to one creation of a
// cluster. The clusters of a home share their CA, and a new cluster often gets its predecessor's address. Without the
// name, deleting the old cluster's workloads would delete the new cluster's.
const ServerNameSuffix = ".minikube.invalid"

func isServerName(name string) bool { return strings.HasSuffix(name, ServerNameSuffix) }

// ServerName returns the name that only this cluster's certificate has, or "" if we did not create the cluster.
func (c *Config) ServerName() string {
	for _, name := range c.KubernetesConfig.APIServerNames {
		if isServerName(name) {
			return name
		}
	}
	return ""
}

// Machine returns the name of a node's machine.
func (c *Config) Machine(n config.Node) string { return config.MachineName(c.ClusterConfig, n) }

// MachineNames returns the names of the nodes' machines.
func (c *Config) MachineNames(nodes []config.Node) []string {
	var names []string
	for _, n := range nodes {
		names = append(names, c.Machine(n))
	}
	return names
}

// Runtime returns the name of the nodes' container runtime.
func (c *Config) Runtime() string { return c.KubernetesConfig.ContainerRuntime }

// KubeName returns a node's name in Kubernetes.
func (c *Config) KubeName(n config.Node) string { return bsutil.KubeNodeName(c.ClusterConfig, n) }

// HasKubernetes reports whether the nodes run Kubernetes. With noKubernetes they run only a container runtime.
func (c *Config) HasKubernetes() bool {
	return c.KubernetesConfig.KubernetesVersion != constants.NoKubernetesVersion
}

// IsHA reports whether the cluster has several control planes, or will have them once it is built.
func (c *Config) IsHA() bool {
	return c.KubernetesConfig.APIServerHAVIP != "" || len(config.ControlPlanes(c.ClusterConfig)) > 1
}

// MountInUse returns the profile's mount string, or "" if nothing is mounted. Older minikube releases and the
// Terraform provider store a mount string even for a container that mounts nothing.
func (c *Config) MountInUse() string {
	if driver.IsKIC(c.Driver) && len(c.ContainerVolumeMounts) == 0 {
		return ""
	}
	return c.MountString
}
