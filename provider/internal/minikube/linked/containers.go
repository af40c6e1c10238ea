package linked

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"strconv"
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
func AmendContainers(amend func(*kic.Config) error) {
	table := (*driverTable)(globalRegistry).drivers
	for _, name := range []string{oci.Docker, oci.Podman} {
		driver := table[name]
		configure := driver.Config
		driver.Config = func(cluster config.ClusterConfig, n config.Node) (any, error) {
			configured, err := configure(cluster, n)
			if err != nil {
				return configured, err
			}
			return configured, amend(&configured.(*kic.Driver).NodeConfig)
		}
		table[name] = driver
	}
}

// IgnoresCPUs reports whether minikube makes containers with no limit on their CPUs, as it does with cgroup v2.
func IgnoresCPUs() bool {
	_, err := os.Stat(CPUQuotaFile)
	return runtime.GOOS == "linux" && err != nil
}

// ForwardingVariable makes minikube reach a node's API server through its published port, whatever the engine. minikube
// takes it for a sign of WSL, which changes nothing else that a worker does.
const ForwardingVariable = "WSLPATH"

// UsePublishedPorts sets ForwardingVariable for this process.
func UsePublishedPorts() {
	_ = os.Setenv(ForwardingVariable, "unused") // Setenv fails only on an invalid name.
}

// discardPort is a port on which no node listens.
const discardPort = 9

// FixAPIPort publishes a node's API server at that port of the host, and at no other.
//
// minikube always publishes the node's APIServerPort at a port that the engine chooses, and uses that field for nothing
// else. With two ports, its CLI would take either for the right one. So it is made to publish an unused port.
func FixAPIPort(node *kic.Config, hostPort int) {
	hostAddress := net.JoinHostPort(listenAddress(*node), strconv.Itoa(hostPort))
	node.ExtraArgs = append(node.ExtraArgs, fmt.Sprintf("--publish=%s:%d", hostAddress, node.APIServerPort))
	node.APIServerPort = discardPort
}
