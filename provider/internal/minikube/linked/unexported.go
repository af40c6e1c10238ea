package linked

import (
	_ "unsafe" // for go:linkname

	"k8s.io/minikube/pkg/libmachine"
	"k8s.io/minikube/pkg/libmachine/engine"
	"k8s.io/minikube/pkg/minikube/config"
)

// Functions that minikube does not export. The linker checks their names, and a test their signatures.

//go:linkname validatePorts k8s.io/minikube/cmd/minikube/cmd.validatePorts
func validatePorts(ports []string) error

//go:linkname validateSubnet k8s.io/minikube/cmd/minikube/cmd.validateSubnet
func validateSubnet(subnet string) error

//go:linkname validateStaticIP k8s.io/minikube/cmd/minikube/cmd.validateStaticIP
func validateStaticIP(staticIP, driver, subnet string) error

// MemoryLimits returns the memory of the host and of its container engine, in megabytes.
//
//go:linkname MemoryLimits k8s.io/minikube/cmd/minikube/cmd.memoryLimits
func MemoryLimits(driver string) (host, engine int, err error)

// SuggestMemory returns the megabytes that minikube gives a node by default.
//
//go:linkname SuggestMemory k8s.io/minikube/cmd/minikube/cmd.suggestMemoryAllocation
func SuggestMemory(host, engine, nodes int) int

// KillMountProcess ends the profile's 9p daemon.
//
//go:linkname KillMountProcess k8s.io/minikube/cmd/minikube/cmd.killMountProcess
func KillMountProcess() error

// UninstallKubernetes removes Kubernetes from a machine that minikube did not create, and so won't delete.
//
//go:linkname UninstallKubernetes k8s.io/minikube/cmd/minikube/cmd.uninstallKubernetes
func UninstallKubernetes(api libmachine.API, cc config.ClusterConfig, n config.Node, bootstrapper string) error

// RuntimeOptions returns the settings that a new machine's container runtime gets from a profile.
//
//go:linkname RuntimeOptions k8s.io/minikube/pkg/minikube/machine.engineOptions
func RuntimeOptions(cfg config.ClusterConfig) *engine.Options
