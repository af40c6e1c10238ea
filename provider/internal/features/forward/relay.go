package forward

import (
	"cmp"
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

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

const (
	// recipeLabel holds a digest of all that a relay was made from.
	recipeLabel = "minikube.pulumi.com/forward-recipe"
	relayPort   = 8080
)

// relayScript sends Services' addresses to a node, whose kube-proxy picks a pod that is ready.
// The short ARP timers make a connection fail at once when the node is down.
// socat's -t lets a client that has finished sending wait 15 minutes for an answer. The node's NAT would forget such a
// connection after one minute, so it gets a keepalive every 20 seconds.
// It is part of a relay's recipe, so any edit makes every relay anew.
//
//go:embed relay.sh
var relayScript string

// reapScript runs beside socat, and is part of the recipe too.
//
//go:embed reap.sh
var reapScript string

// Relay is the container that carries a forward's connections. It runs the node's own image, which has socat.
type Relay struct {
	Forward
	Route   Route
	Engine  container.Client
	Cluster string
	Network *container.Network
	// Services is the cluster's range of Service addresses.
	Services string
}

func (r Relay) name() string { return r.Cluster + "_forward_" + r.Token }

func (r Relay) node() *container.Container { return r.Network.Members[r.Cluster] }

func (r Relay) command() []string {
	dns, _ := util.DNSIP(r.Services) // the cluster runs with that range
	first := r.Network.AddressOf(r.node()).String()
	routes := []string{r.Services, first}
	// The bridge CNI hands out all of the default range, whatever the node's share.
	if r.Route.pods != nil {
		routes = slices.Concat(routes, []string{cni.DefaultPodCIDR, first}, r.Route.pods)
	}
	target := fmt.Sprintf("%s:%d", r.Route.Host, r.Route.Port)
	args := append([]string{dns.String(), strconv.Itoa(relayPort), target, reapScript}, routes...)
	return container.Bash(strings.TrimSpace(relayScript), args...)
}

func (r Relay) recipe() string { return home.Digest(fmt.Sprint(r.Network.ID, r.HostPort, r.command())) }

// Trouble says why the relay must be made again, or "". It must keep out of the reserved addresses.
func (r Relay) Trouble(reserved func(netip.Addr) bool) string {
	switch found := r.Network.Members[r.name()]; {
	case found == nil:
		return "its container is gone"
	case !found.Runs():
		return "its container does not run"
	case found.Config.Labels[recipeLabel] != r.recipe():
		return "its container leads elsewhere"
	case reserved(r.Network.AddressOf(found)):
		return "its container has one of the load balancer's addresses"
	}
	return ""
}

// Start makes the container at that address, and leaves none if it fails.
func (r Relay) Start(ctx context.Context, address netip.Addr) error {
	labels := r.labels()
	labels[recipeLabel], labels[machines.GuestLabel] = r.recipe(), r.Cluster
	service := container.Service{
		Name: r.name(), Image: r.node().Image, Labels: labels, Network: r.Network.Name, Address: address, DualStack: r.DualStack && container.HasIPv6Loopback(),
		Port: relayPort, HostPort: r.HostPort, Capabilities: []string{"NET_ADMIN", "SETUID", "SETGID"}, Command: r.command(),
	}
	err := r.Engine.StartService(ctx, service)
	// Not every engine publishes there, and clients go on to IPv4 by themselves.
	if err != nil && service.DualStack && r.Remove(ctx, r.Engine) == nil {
		service.DualStack = false
		err = r.Engine.StartService(ctx, service)
	}
	if err == nil && !r.connects(ctx, container.Loopback, relayPort) {
		err = cmp.Or(context.Cause(ctx), fmt.Errorf("the forward's container does not listen: %s", r.Engine.LastOutput(ctx, r.name())))
	}
	if err != nil {
		return errors.Join(err, r.Remove(context.WithoutCancel(ctx), r.Engine))
	}
	return nil
}

// Reaches reports whether the Service takes a connection, now or within some seconds.
func (r Relay) Reaches(ctx context.Context) bool { return r.connects(ctx, r.Route.Host, r.Route.Port) }

func (r Relay) connects(ctx context.Context, host string, port int) bool {
	const patience = 20 * time.Second
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		_, err := r.Engine.Exec(ctx, r.name(), "timeout", "2", "/bin/bash", "-c", `exec 3<>"/dev/tcp/$1/$2"`, "bash", host, strconv.Itoa(port))
		return err == nil, nil
	}) == nil
}

// Remove removes the resource's container, and not its replacement's.
func (f Forward) Remove(ctx context.Context, engine container.Client) error {
	found, err := engine.Labelled(ctx, tokenLabel, f.Token)
	if err != nil {
		return err
	}
	if err := discard(ctx, engine, found); err != nil {
		return err
	}
	return engine.Networks().RemoveUnused(ctx, found)
}

// present returns the containers that the resource has on a cluster: its own, its predecessor's, or a killed create's.
func (f Forward) present(ctx context.Context, engine container.Client, cluster string) (map[string]*container.Container, error) {
	found, err := engine.Labelled(ctx, ownerLabel, f.Owner)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(found, func(_ string, one *container.Container) bool {
		return one.Config.Labels[machines.GuestLabel] != cluster
	})
	// An alias gives the resource another owner.
	own, err := engine.Labelled(ctx, tokenLabel, f.Token)
	all := map[string]*container.Container{}
	maps.Copy(all, found)
	maps.Copy(all, own)
	return all, err
}

// discard removes containers of forwards.
func discard(ctx context.Context, engine container.Client, relays map[string]*container.Container) error {
	return engine.Remove(ctx, container.Removal{Containers: slices.Collect(maps.Keys(relays))}, func(string) {})
}

// hostPortOf returns the host's port that one of the containers holds, or 0.
func hostPortOf(relays map[string]*container.Container) int {
	for _, relay := range relays {
		if port, err := strconv.Atoi(relay.HostPort(strconv.Itoa(relayPort))); err == nil {
			return port
		}
	}
	return 0
}
