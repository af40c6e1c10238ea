package minikube

import (
	_ "unsafe" // for go:linkname

	"k8s.io/minikube/pkg/libmachine"
	"k8s.io/minikube/pkg/minikube/config"
)

// Functions of minikube's cmd package that it does not export. The linker checks their names but
// not their signatures, so compare those when upgrading minikube.

//go:linkname validatePorts k8s.io/minikube/cmd/minikube/cmd.validatePorts
func validatePorts(ports []string) error

//go:linkname validateSubnet k8s.io/minikube/cmd/minikube/cmd.validateSubnet
func validateSubnet(subnet string) error

//go:linkname validateStaticIP k8s.io/minikube/cmd/minikube/cmd.validateStaticIP
func validateStaticIP(staticIP, driver, subnet string) error

//go:linkname memoryLimits k8s.io/minikube/cmd/minikube/cmd.memoryLimits
func memoryLimits(driver string) (host, engine int, err error)

//go:linkname suggestMemoryAllocation k8s.io/minikube/cmd/minikube/cmd.suggestMemoryAllocation
func suggestMemoryAllocation(host, engine, nodes int) int

//go:linkname killMountProcess k8s.io/minikube/cmd/minikube/cmd.killMountProcess
func killMountProcess() error

//go:linkname uninstallKubernetes k8s.io/minikube/cmd/minikube/cmd.uninstallKubernetes
func uninstallKubernetes(api libmachine.API, cc config.ClusterConfig, n config.Node, bootstrapper string) error
