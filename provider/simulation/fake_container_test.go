package simulation

import (
	"cmp"
	"net/netip"

	"github.com/docker/go-connections/nat"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// hostSetup is what a test has done to the container engine.
type hostSetup struct {
	// usersNetworks has Docker's description of each network that minikube did not make.
	usersNetworks map[string]inputs
	// subnets has the range that each of minikube's networks was last made with.
	subnets map[string]netip.Prefix
	// dropped names an input that new containers lack.
	dropped        string
	lacksCPUCgroup bool
	rootless       bool
}

// containerSetup is what a node's container was made with.
type containerSetup struct {
	network, image, listenAddress, gpus, mountString string
	ports                                            []string
	mounts                                           []container.Mount
}

var usualSubnet = netip.MustParsePrefix("192.168.49.0/24")

func (w *fakeWorker) subnet() netip.Prefix {
	return cmp.Or(options.NodeNetwork(options.Value{w.StaticIP}, options.Value{w.Subnet}), usualSubnet)
}

// nodeAddress returns the address of the node with that index, from 0. The first node comes after the gateway.
func (w *fakeWorker) nodeAddress(index int) string {
	address := w.subnet().Addr().Next()
	for range index + 1 {
		address = address.Next()
	}
	return cmp.Or(w.StaticIP, address.String())
}

// setUpContainer gives a new container what the profile asks for, except for the dropped input.
func (w *fakeWorker) setUpContainer(node *fakeNode) {
	f := w.f
	made := containerSetup{
		network: cmp.Or(w.Network, w.Name), image: w.KicBaseImage, gpus: w.GPUs, ports: w.ExposedPorts,
		listenAddress: cmp.Or(w.ListenAddress, "127.0.0.1"), mountString: w.MountInUse(),
	}
	for _, mount := range w.ContainerVolumeMounts {
		made.mounts = append(made.mounts, container.Mount{Destination: options.MountTarget(mount)})
	}
	for _, mount := range w.job.Mounts.Mounts() {
		made.mounts = append(made.mounts, container.Mount{Source: mount.HostPath, Destination: mount.NodePath})
	}

	switch f.dropped {
	case options.Network, options.Subnet, options.StaticIp:
		made.network, node.address = "bridge", "172.17.0.2"
	case options.BaseImage:
		made.image = "gcr.io/k8s-minikube/kicbase:v0.0.1"
	case options.Cpus:
		node.size.CPUs = 0
	case options.Memory:
		node.size.Memory = 0
	case options.Gpus:
		made.gpus = ""
	case options.ListenAddress:
		made.listenAddress = "0.0.0.0"
	case options.Ports:
		made.ports = nil
	case options.MountString, options.Mounts:
		made.mounts = nil
	}
	node.made = made

	if f.usersNetworks[made.network] == nil && made.network != "bridge" {
		f.networks[made.network] = cmp.Or(f.networks[made.network], f.unique("network"))
		if f.subnets == nil {
			f.subnets = map[string]netip.Prefix{}
		}
		f.subnets[made.network] = w.subnet()
	}
}

// describe adds what the container was made with to the engine's answer.
func (n *fakeNode) describe(c *container.Container) {
	c.Config.Image = n.made.image
	c.HostConfig.PortBindings = map[string][]container.PortBinding{"22/tcp": {{HostIP: n.made.listenAddress}}}
	_, bindings, _ := nat.ParsePortSpecs(n.made.ports)
	for port, published := range bindings {
		c.HostConfig.PortBindings[string(port)] = []container.PortBinding{container.PortBinding(published[0])}
	}
	c.Mounts = append(c.Mounts, n.made.mounts...)
	if n.made.gpus != "" {
		c.HostConfig.DeviceRequests = make([]struct{}, 1)
	}
}

func (f *fake) describeNetwork(name string) inputs {
	if described := f.usersNetworks[name]; described != nil {
		return described
	}
	subnet := cmp.Or(f.subnets[name], usualSubnet)
	if name == "bridge" {
		subnet = netip.MustParsePrefix("172.17.0.0/16")
	}
	return inputs{"ID": f.networks[name], "Name": name, "Subnets": list(inputs{"Subnet": subnet.String()})}
}

// makeUsersNetwork is `docker network create`, with a range for each subnet.
func (f *fake) makeUsersNetwork(name string, subnets ...any) inputs {
	described := inputs{"ID": f.unique(name), "Name": name, "IPAM": inputs{"Config": subnets}}
	f.usersNetworks = map[string]inputs{name: described}
	return described
}

// runUsersContainer is `docker run`, for a container that gets that address.
func (f *fake) runUsersContainer(name, network, address string) {
	addresses := map[string]string{network: address}
	f.services[name] = &fakeService{id: f.unique(name), port: "127.0.0.1:1:80", addresses: addresses}
}
