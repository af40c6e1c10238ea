package hostservice

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/ipam"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/diversion"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

const (
	// digestLabel holds a digest of all that a relay was made from. A relay with another digest is replaced.
	digestLabel = "minikube.pulumi.com/host-service-recipe"
	// hostPortLabel holds the port that a relay leads to.
	hostPortLabel = "minikube.pulumi.com/host-service-port"
	// socketFolder is the volume that the two containers share, and socketPath is their socket in it.
	socketFolder = "/relay"
	socketPath   = socketFolder + "/socket"
	// startTimeout is how long a new relay may take to listen.
	startTimeout = 20 * time.Second
)

var (
	// These two scripts are part of that digest, so any edit, even of a comment, replaces the relays of every user.
	//go:embed relay.sh
	relayScript string
	//go:embed connect.sh
	connectScript string

	//go:embed ask_relay.sh
	askScript string
)

// relay describes the containers that carry the connections. They run the node's own image, which has socat.
//
// The entry is on the cluster's network, and is the Service's endpoint. With an engine in a virtual machine, it
// connects to the host by name. Otherwise it passes each connection through a Unix socket to the exit, which is in the
// host's network namespace. So no port is opened on the host, and the host's firewall plays no part.
type relay struct {
	HostService
	engine      container.Client
	clusterName string
	network     *container.Network
	// entryPort is the port on which the entry listens.
	entryPort int32
	// hostName is "" if the engine runs on the host itself.
	hostName string
	// caller is nil unless Pulumi runs in one of the engine's containers, which then plays the host.
	caller *container.Caller
}

func (s HostService) relayFor(ctx context.Context, c *observe.Cluster, entryPort int32) (relay, error) {
	engine := *c.Machines.Engine()
	hostName, err := HostName(ctx, engine)
	if err != nil {
		return relay{}, err
	}
	caller, err := engine.Caller(ctx)
	if err != nil {
		return relay{}, err
	}
	network, err := c.Machines.Network(ctx)
	if err != nil {
		return relay{}, err
	}
	if network == nil || network.Members[c.Name] == nil {
		return relay{}, fmt.Errorf("the node %s is on no network that another container can join", c.Name)
	}
	if network.IsDefault() {
		return relay{}, refusef("the cluster is on the engine's default network %q, where any container could reach "+
			"the port %d of this machine; remove the Cluster's network, or name another", network.Name, s.HostPort)
	}

	r := relay{
		HostService: s,
		engine:      engine,
		clusterName: c.Name,
		network:     network,
		entryPort:   entryPort,
		hostName:    hostName,
		caller:      caller,
	}
	return r, r.checkNoLoop()
}

// checkNoLoop refuses a host port that leads back into the cluster, where a connection could go round for ever.
func (r relay) checkNoLoop() error {
	isHostPort := func(binding container.PortBinding) bool { return binding.HostPort == strconv.Itoa(r.HostPort) }
	for name, member := range r.network.Members {
		if member.Config.Labels[machines.GuestLabel] == "" {
			continue
		}
		for _, bindings := range member.HostConfig.PortBindings {
			if slices.ContainsFunc(bindings, isHostPort) {
				return refusef("hostPort: the port %d leads back into the cluster, through the container %s; "+
					"give your process another", r.HostPort, name)
			}
		}
	}
	return nil
}

// LeadsTo reports whether a HostService on the network leads to that port of the host.
func LeadsTo(network *container.Network, hostPort int) bool {
	for _, member := range network.Members {
		if member.Config.Labels[hostPortLabel] == strconv.Itoa(hostPort) {
			return true
		}
	}
	return false
}

func (r relay) entryName() string { return r.clusterName + "_hostservice_" + r.Token }

func (r relay) exitName() string { return r.entryName() + "_exit" }

func (r relay) hasExit() bool { return r.hostName == "" }

// hosts returns the addresses at which the relay tries the process, in order.
func (r relay) hosts() []string {
	if r.hasExit() {
		return []string{container.Loopback, "::1"}
	}
	return []string{r.hostName}
}

// dialCommand returns the command of the container that connects to the process.
func (r relay) dialCommand(listen string) []string {
	args := []string{listen, "", connectScript, strconv.Itoa(r.HostPort)}
	return container.Bash(relayScript, append(args, r.hosts()...)...)
}

func (r relay) entryCommand() []string {
	// A node's NAT would forget a half-closed connection after one minute, so it gets a keepalive every 20 seconds.
	listen := fmt.Sprintf("TCP4-LISTEN:%d,range=%s,reuseaddr,nodelay,keepalive,keepidle=20,keepintvl=20",
		r.entryPort, r.network.Subnet)
	if r.hasExit() {
		return container.Bash(relayScript, listen, socketPath)
	}
	return r.dialCommand(listen)
}

func (r relay) exitCommand() []string {
	return r.dialCommand("UNIX-LISTEN:" + socketPath + ",unlink-early,mode=666")
}

func (r relay) configDigest() string {
	return home.Digest(fmt.Sprint(r.network.ID, r.entryCommand(), r.exitCommand()) + r.caller.NetworkIdentity())
}

// endpoint returns the entry's address and port. The entry must exist.
func (r relay) endpoint() diversion.Endpoint {
	address := r.network.AddressOf(r.network.Members[r.entryName()])
	return diversion.Endpoint{Address: address.String(), Port: r.entryPort, Node: r.clusterName}
}

// problem says why the containers must be created again, or returns "".
func (r relay) problem(ctx context.Context, c *observe.Cluster) (string, error) {
	entry := r.network.Members[r.entryName()]
	containers := []*container.Container{entry}
	if r.hasExit() {
		found, err := r.engine.Labelled(ctx, diversion.TokenLabel, r.Token)
		if err != nil {
			return "", err
		}
		containers = append(containers, found[r.exitName()])
	}

	for _, found := range containers {
		switch {
		case found == nil:
			return "its container is gone", nil
		case !found.IsRunning():
			return "its container does not run", nil
		case found.Config.Labels[digestLabel] != r.configDigest():
			return "its container leads elsewhere", nil
		}
	}
	if c.BalancerRange().Contains(r.network.AddressOf(entry)) {
		return "its container has one of the load balancer's addresses", nil
	}
	return "", nil
}

// ensure creates the containers again if they have a problem, and returns the entry's endpoint.
func (r relay) ensure(ctx context.Context, c *observe.Cluster) (diversion.Endpoint, error) {
	problem, err := r.problem(ctx, c)
	if err != nil {
		return diversion.Endpoint{}, err
	}
	if problem == "" {
		return r.endpoint(), nil
	}

	if err := removeRelay(ctx, r.engine, r.Token); err != nil {
		return diversion.Endpoint{}, err
	}
	if err := r.start(ctx, c); err != nil {
		return diversion.Endpoint{}, err
	}

	// The network's description is from before the entry joined it.
	r.network, err = r.engine.Networks().Inspect(ctx, r.network.Name)
	if err != nil {
		return diversion.Endpoint{}, err
	}
	if r.network.Members[r.entryName()] == nil {
		return diversion.Endpoint{}, fmt.Errorf("the container %s has disappeared", r.entryName())
	}
	return r.endpoint(), nil
}

// start creates the containers, and waits until they listen.
func (r relay) start(ctx context.Context, c *observe.Cluster) error {
	entry := r.newContainer(r.entryName(), r.network.Name, r.entryCommand())
	if r.hasExit() {
		exit := r.newContainer(r.exitName(), r.caller.LoopbackNetwork(), r.caller.UntilStop(r.exitCommand()))
		exit.RunsOnce = r.caller.HasOwnNetwork()
		exit.Volume = socketFolder
		exit.SharesSocket = true
		if err := r.engine.StartService(ctx, exit); err != nil {
			return err
		}
		entry.VolumesFrom = exit.Name
		entry.SharesSocket = true
	}

	err := ipam.AsGuest(ctx, c, func(ctx context.Context, address netip.Addr) error {
		entry.Address = address
		return r.engine.StartService(ctx, entry)
	})
	if err != nil {
		return err
	}
	return r.awaitServing(ctx)
}

func (r relay) newContainer(name, network string, command []string) container.Service {
	return container.Service{
		Name:    name,
		Image:   r.network.Members[r.clusterName].Image,
		Network: network,
		Labels: map[string]string{
			diversion.TokenLabel: r.Token,
			diversion.OwnerLabel: r.Owner,
			digestLabel:          r.configDigest(),
			hostPortLabel:        strconv.Itoa(r.HostPort),
			machines.GuestLabel:  r.clusterName,
		},
		Capabilities: []string{"NET_BIND_SERVICE", "SETUID", "SETGID"},
		Command:      command,
	}
}

func (r relay) awaitServing(ctx context.Context) error {
	socket := ""
	if r.hasExit() {
		socket = socketPath
	}
	serves := func(ctx context.Context) (bool, error) {
		return r.ask(ctx, r.entryName(), "serves", fmt.Sprint(r.entryPort), socket), nil
	}
	if err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, startTimeout, true, serves); err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	output := r.engine.LastOutput(ctx, r.entryName())
	if r.hasExit() {
		output += r.engine.LastOutput(ctx, r.exitName())
	}
	return fmt.Errorf("the host service's container does not listen: %s", output)
}

// reachesProcess reports whether the relay can connect to the host's port.
func (r relay) reachesProcess(ctx context.Context) bool {
	dialler := r.entryName()
	if r.hasExit() {
		dialler = r.exitName()
	}
	return r.ask(ctx, dialler, append([]string{"reaches", strconv.Itoa(r.HostPort)}, r.hosts()...)...)
}

// ask runs ask_relay.sh in one of the containers. A failure counts as no.
func (r relay) ask(ctx context.Context, name string, question ...string) bool {
	answer, err := r.engine.Exec(ctx, name, container.Bash(askScript, question...)...)
	return err == nil && answer == "yes"
}

// removeRelay removes the containers that have the token, and their network if nothing else uses that.
func removeRelay(ctx context.Context, engine container.Client, token string) error {
	found, err := engine.Labelled(ctx, diversion.TokenLabel, token)
	if err != nil {
		return err
	}
	removal := container.Removal{Containers: slices.Collect(maps.Keys(found))}
	if err := engine.Remove(ctx, removal, func(string) {}); err != nil {
		return err
	}
	return engine.Networks().RemoveUnused(ctx, found)
}
