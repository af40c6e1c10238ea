package linked

import (
	"os"
	"runtime"
	"unsafe"

	"k8s.io/minikube/pkg/drivers/kic"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/registry"
)

// driverTable mirrors the first field of minikube's registry of drivers. We edit that map directly, because the
// registry refuses to register a driver twice.
type driverTable struct{ drivers map[string]registry.DriverDef }

//go:linkname globalRegistry k8s.io/minikube/pkg/minikube/registry.globalRegistry
var globalRegistry unsafe.Pointer

// AmendContainers lets amend change the settings of each node's container before minikube creates it. Call it before
// any minikube command runs.
func AmendContainers(amend func(*kic.Config)) {
	table := (*driverTable)(globalRegistry).drivers
	for _, name := range []string{oci.Docker, oci.Podman} {
		driver := table[name]
		configure := driver.Config
		driver.Config = func(cluster config.ClusterConfig, n config.Node) (any, error) {
			configured, err := configure(cluster, n)
			if err != nil {
				return configured, err
			}
			amend(&configured.(*kic.Driver).NodeConfig)
			return configured, nil
		}
		table[name] = driver
	}
}

// IgnoresCPUs reports whether minikube makes containers with no limit on their CPUs, as it does with cgroup v2.
func IgnoresCPUs() bool {
	_, err := os.Stat(CPUQuotaFile)
	return runtime.GOOS == "linux" && err != nil
}
