package linked

import (
	"net"
	"slices"
	"strconv"
	"strings"

	"k8s.io/minikube/pkg/drivers/kic"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/driver"
)

// ContainerParams describes the container that the driver's Create would make. Create itself can't be
// used on a volume that exists: Podman refuses to create one twice. gateway is that of the cluster's
// network, and nil where it has none of its own.
func ContainerParams(node kic.Config, network string, gateway net.IP) oci.CreateParams {
	params := oci.CreateParams{
		OCIBinary: node.OCIBinary, Name: node.MachineName, Image: node.ImageDigest,
		ClusterLabel: oci.ProfileLabelKey + "=" + node.MachineName, NodeLabel: oci.NodeLabelKey + "=" + node.MachineName,
		CPUs: strconv.Itoa(node.CPU), Memory: oci.NoLimit, GPUs: node.GPUs, Mounts: node.Mounts, Envs: node.Envs,
		APIServerPort: node.APIServerPort, ExtraArgs: slices.Concat([]string{"--expose", strconv.Itoa(node.APIServerPort)}, node.ExtraArgs),
	}
	if node.Memory != 0 {
		params.Memory = strconv.Itoa(node.Memory) + "mb"
	}
	if gateway != nil {
		params.Network, params.IP = network, node.StaticIP
	}
	if address := slices.Clone(gateway.To4()); address != nil && params.IP == "" {
		address[3] += byte(driver.IndexFromMachineName(node.MachineName))
		params.IP = address.String()
	}
	for _, port := range []int{node.APIServerPort, constants.SSHPort, constants.DockerDaemonPort, constants.RegistryAddonPort, constants.AutoPauseProxyPort} {
		params.PortMappings = append(params.PortMappings, oci.PortMapping{ListenAddress: listenAddress(node), ContainerPort: int32(port)})
	}
	return params
}

func listenAddress(node kic.Config) string {
	switch {
	case node.ListenAddress != "" && node.ListenAddress != oci.DefaultBindIPV4:
		return node.ListenAddress
	case oci.IsExternalDaemonHost(node.OCIBinary):
		return net.IPv4zero.String()
	}
	return oci.DefaultBindIPV4
}

// coveredFolders get a mount of the node's volume when minikube's own base image boots.
var coveredFolders = []string{"/data", "/tmp/hostpath_pv", "/tmp/hostpath-provisioner"}

func covers(baseImage, path string) string {
	for _, folder := range coveredFolders {
		if strings.Contains(baseImage, BaseImageName) && strings.HasPrefix(path+"/", folder+"/") {
			return folder
		}
	}
	return ""
}
