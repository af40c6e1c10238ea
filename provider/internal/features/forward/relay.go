package forward

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/minikube/cni"
	"k8s.io/minikube/pkg/util"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

const (
	// digestLabel holds a digest of all that a relay was made from. A relay with another digest is replaced.
	digestLabel = "minikube.pulumi.com/forward-recipe"
	// relayPort is the port inside the container, which the engine publishes on the host.
	relayPort = 8080
	// connectTimeout is how long a relay, or its Service, may take to accept a first connection.
	connectTimeout = 20 * time.Second
)

// Both scripts are part of that digest, so any edit, even of a comment, replaces the relays of every user.
var (
	//go:embed relay.sh
	relayScript string
	//go:embed reap.sh
	reapScript string
)

// Relay describes the container that carries a forward's connections. It runs the node's own image, which has socat.
type Relay struct {
	Forward
	route       route
	engine      container.Client
	clusterName string
	network     *container.Network
	serviceCIDR string
	// isNew is set when Open makes the container, and does not keep one that was there.
	isNew bool
}

// relayFor describes the relay that a forward needs. The cluster's API server must answer.
func relayFor(ctx context.Context, c *observe.Cluster, f Forward) (Relay, error) {
	network, err := c.Machines.Network(ctx)
	if err != nil {
		return Relay{}, err
	}
	if network == nil || network.Members[c.Name] == nil {
		return Relay{}, fmt.Errorf("the node %s is on no network that another container can join", c.Name)
	}

	found, err := f.findRoute(ctx, c.API, c.KubernetesConfig.DNSDomain)
	if err != nil {
		return Relay{}, err
	}
	return Relay{
		Forward:     f,
		route:       found,
		engine:      *c.Machines.Engine(),
		clusterName: c.Name,
		network:     network,
		serviceCIDR: c.KubernetesConfig.ServiceCIDR,
	}, nil
}

func (f Forward) relayName(clusterName string) string { return clusterName + "_forward_" + f.Token }

func (r Relay) name() string { return r.relayName(r.clusterName) }

func (r Relay) firstNode() *container.Container { return r.network.Members[r.clusterName] }

// command returns the container's command, which runs relay.sh.
func (r Relay) command() []string {
	dns, _ := util.DNSIP(r.serviceCIDR) // The range is valid, since the cluster runs with it.
	target := fmt.Sprintf("%s:%d", r.route.host, r.route.port)
	args := []string{dns.String(), strconv.Itoa(relayPort), target, reapScript}

	firstNode := r.network.AddressOf(r.firstNode()).String()
	args = append(args, r.serviceCIDR, firstNode)
	if r.route.leadsToPods() {
		// The bridge CNI takes pods' addresses from the whole default range, and not only from the node's share.
		args = append(args, cni.DefaultPodCIDR, firstNode)
	}
	for _, pods := range r.route.podRanges {
		args = append(args, pods.cidr, pods.nodeAddress)
	}
	return container.Bash(strings.TrimSpace(relayScript), args...)
}

func (r Relay) configDigest() string {
	return home.Digest(fmt.Sprint(r.network.ID, r.HostPort, r.command()) + r.ListenAddress)
}

// problem says why the container must be created again, or returns "". isReserved tells the load balancer's addresses.
func (r Relay) problem(isReserved func(netip.Addr) bool) string {
	found := r.network.Members[r.name()]
	switch {
	case found == nil:
		return "its container is gone"
	case !found.IsRunning():
		return "its container does not run"
	case found.Config.Labels[digestLabel] != r.configDigest():
		return "its container leads elsewhere"
	case isReserved(r.network.AddressOf(found)):
		return "its container has one of the load balancer's addresses"
	}
	return ""
}

// start creates the container at that address, and waits until it listens. It leaves no container if it fails.
func (r Relay) start(ctx context.Context, address netip.Addr) error {
	err := r.createContainer(ctx, address)
	if err == nil {
		err = r.awaitListening(ctx)
	}
	if err != nil {
		removeErr := r.RemoveRelay(context.WithoutCancel(ctx), r.engine)
		return errors.Join(err, removeErr)
	}
	return nil
}

func (r Relay) createContainer(ctx context.Context, address netip.Addr) error {
	labels := r.labels()
	labels[digestLabel] = r.configDigest()
	labels[machines.GuestLabel] = r.clusterName
	service := container.Service{
		Name:          r.name(),
		Image:         r.firstNode().Image,
		Labels:        labels,
		Network:       r.network.Name,
		Address:       address,
		DualStack:     r.DualStack && container.HasIPv6Loopback(),
		Port:          relayPort,
		HostPort:      r.HostPort,
		ListenAddress: r.ListenAddress,
		Capabilities:  []string{"NET_ADMIN", "SETUID", "SETGID"},
		Command:       r.command(),
	}
	err := r.engine.StartService(ctx, service)
	if err == nil || !service.DualStack {
		return err
	}

	// Not every engine can publish a port on IPv6. IPv4 alone will do, since clients fall back to it by themselves.
	if removeErr := r.RemoveRelay(ctx, r.engine); removeErr != nil {
		return err
	}
	service.DualStack = false
	return r.engine.StartService(ctx, service)
}

func (r Relay) awaitListening(ctx context.Context) error {
	if r.canConnect(ctx, container.Loopback, relayPort) {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("the forward's container does not listen: %s", r.engine.LastOutput(ctx, r.name()))
}

// awaitHostPort waits until the forward accepts a connection from this machine.
func (r Relay) awaitHostPort(ctx context.Context) error {
	host, err := container.ConnectHost(r.engine.Program, r.ListenAddress)
	if err != nil {
		return err
	}
	return container.AwaitPort(ctx, host, r.HostPort)
}

// reachesService reports whether the Service accepts a connection within connectTimeout.
func (r Relay) reachesService(ctx context.Context) bool {
	return r.canConnect(ctx, r.route.host, r.route.port)
}

// canConnect dials from inside the container until a connection succeeds or connectTimeout has passed.
func (r Relay) canConnect(ctx context.Context, host string, port int) bool {
	dial := container.Bash(`exec 3<>"/dev/tcp/$1/$2"`, host, strconv.Itoa(port))
	command := append([]string{"timeout", "2"}, dial...)
	connected := func(ctx context.Context) (bool, error) {
		_, err := r.engine.Exec(ctx, r.name(), command...)
		return err == nil, nil
	}
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, connectTimeout, true, connected) == nil
}

// HasRelay reports whether the cluster's network has the container for this forward's token.
func (f Forward) HasRelay(ctx context.Context, c *observe.Cluster) (bool, error) {
	network, err := c.Machines.Network(ctx)
	if network == nil {
		return false, err
	}
	return network.Members[f.relayName(c.Name)] != nil, err
}

// RemoveRelay removes the container that has the forward's token, and its network if nothing else uses that.
// It leaves the container of a replacement of the resource.
func (f Forward) RemoveRelay(ctx context.Context, engine container.Client) error {
	found, err := engine.Labelled(ctx, tokenLabel, f.Token)
	if err != nil {
		return err
	}
	if err := relays(found).remove(ctx, engine); err != nil {
		return err
	}
	return engine.Networks().RemoveUnused(ctx, found)
}

// relays are containers of forwards, by name.
type relays map[string]*container.Container

// existingRelays returns the resource's own container, and those on the cluster that its predecessor or a killed create
// has left.
func (f Forward) existingRelays(ctx context.Context, engine container.Client, clusterName string) (relays, error) {
	byOwner, err := engine.Labelled(ctx, ownerLabel, f.Owner)
	if err != nil {
		return nil, err
	}
	found := relays{}
	for name, relay := range byOwner {
		if relay.Config.Labels[machines.GuestLabel] == clusterName {
			found[name] = relay
		}
	}

	// A resource that was renamed with an alias has a new owner, so only the token finds its container.
	byToken, err := engine.Labelled(ctx, tokenLabel, f.Token)
	if err != nil {
		return nil, err
	}
	maps.Copy(found, byToken)
	return found, nil
}

func (rs relays) remove(ctx context.Context, engine container.Client) error {
	removal := container.Removal{Containers: slices.Collect(maps.Keys(rs))}
	return engine.Remove(ctx, removal, func(string) {})
}

// hostPort returns the host's port that one of the containers holds, or 0.
func (rs relays) hostPort() int {
	for _, relay := range rs {
		if port, err := strconv.Atoi(relay.HostPort(strconv.Itoa(relayPort))); err == nil {
			return port
		}
	}
	return 0
}
