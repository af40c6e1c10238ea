package linked

import (
	"net"
	"slices"
	"strconv"

	"k8s.io/minikube/pkg/drivers/kic"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/driver"
)

// ContainerParams describes the container that the Create method of minikube's container driver would make. We can't
// call Create for a node whose volume exists, because Podman refuses to create a volume twice.
//
// gateway is the gateway of the cluster's network. It is nil for a cluster that has no network of its own.
func ContainerParams(node kic.Config, network string, gateway net.IP) oci.CreateParams {
	params := oci.CreateParams{
		OCIBinary:     node.OCIBinary,
		Name:          node.MachineName,
		Image:         node.ImageDigest,
		ClusterLabel:  oci.ProfileLabelKey + "=" + node.MachineName,
		NodeLabel:     oci.NodeLabelKey + "=" + node.MachineName,
		CPUs:          strconv.Itoa(node.CPU),
		Memory:        oci.NoLimit,
		GPUs:          node.GPUs,
		Mounts:        node.Mounts,
		Envs:          node.Envs,
		APIServerPort: node.APIServerPort,
		ExtraArgs:     slices.Concat([]string{"--expose", strconv.Itoa(node.APIServerPort)}, node.ExtraArgs),
	}
	if node.Memory != 0 {
		params.Memory = strconv.Itoa(node.Memory) + "mb"
	}
	if gateway != nil {
		params.Network = network
		params.IP = nodeAddress(node, gateway)
	}

	publishedPorts := []int{
		node.APIServerPort,
		constants.SSHPort,
		constants.DockerDaemonPort,
		constants.RegistryAddonPort,
		constants.AutoPauseProxyPort,
	}
	for _, port := range publishedPorts {
		mapping := oci.PortMapping{ListenAddress: listenAddress(node), ContainerPort: int32(port)}
		params.PortMappings = append(params.PortMappings, mapping)
	}
	return params
}

// nodeAddress returns the node's static address, or else the gateway's address plus the node's number. It returns ""
// when there is neither a static address nor an IPv4 gateway.
func nodeAddress(node kic.Config, gateway net.IP) string {
	if node.StaticIP != "" {
		return node.StaticIP
	}
	address := slices.Clone(gateway.To4())
	if address == nil {
		return ""
	}
	address[3] += byte(driver.IndexFromMachineName(node.MachineName))
	return address.String()
}

// listenAddress returns the host's address on which the node's ports are published.
func listenAddress(node kic.Config) string {
	if node.ListenAddress != "" && node.ListenAddress != oci.DefaultBindIPV4 {
		return node.ListenAddress
	}
	if oci.IsExternalDaemonHost(node.OCIBinary) {
		return net.IPv4zero.String()
	}
	return oci.DefaultBindIPV4
}
