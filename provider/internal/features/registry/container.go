package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// startTimeout is how long a registry may take to answer after its container has started.
const startTimeout = 30 * time.Second

// replaceContainer starts a container with the wanted settings in place of old, which may be nil, and returns the
// host's port. If the new container fails, it starts one with the old settings again.
func (r *Resource) replaceContainer(ctx context.Context, old *Registry, wanted Settings) (int, error) {
	r.Volume = cmp.Or(r.Volume, r.newVolumeName())
	addresses := r.addressesByNetwork(old)

	port, err := r.choosePort(ctx, old, wanted)
	if err != nil {
		return 0, err
	}
	wanted.Port = port
	if err := r.Engine.Images().PullIfMissing(ctx, FullName(wanted.Image)); err != nil {
		return 0, fmt.Errorf("image: %w", err)
	}

	if old == nil {
		return port, r.startContainer(ctx, wanted, addresses)
	}
	if err := r.Engine.RemoveKeepingVolumes(ctx, old.Container.ID); err != nil {
		return 0, err
	}
	if err := r.startContainer(ctx, wanted, addresses); err != nil {
		previous := *r
		previous.ID = old.ID
		rollbackErr := previous.startContainer(context.WithoutCancel(ctx), old.Settings, addresses)
		return 0, errors.Join(err, rollbackErr)
	}
	return port, nil
}

// addressesByNetwork returns the networks that a new container must join, each with its address there. These are the
// networks where a cluster of this home expects the registry, and the networks of the old container, if any.
func (r Resource) addressesByNetwork(old *Registry) map[string]netip.Addr {
	addresses := map[string]netip.Addr{}
	for _, profile := range r.Home.Profiles() {
		config, _ := profile.NodeConfig() // If it can't be read, that cluster's next update connects the registry.
		i := slices.Index(config.RegistryNames(), r.Name)
		if i < 0 {
			continue
		}
		if expected := config.Registries[i]; expected.Network != "" {
			addresses[expected.Network] = expected.Address
		}
	}

	if old == nil {
		return addresses
	}
	for network, endpoint := range old.Container.NetworkSettings.Networks {
		fixed, _ := netip.ParseAddr(endpoint.IPAMConfig.IPv4Address) // With none, the engine chooses an address.
		addresses[network] = cmp.Or(addresses[network], fixed)
	}
	return addresses
}

// choosePort returns the wanted port, or for 0 the old container's or a free one. It fails if the port is in use by
// anything but the old container.
func (r Resource) choosePort(ctx context.Context, old *Registry, wanted Settings) (int, error) {
	hostPorts, err := r.Engine.HostPorts(ctx)
	if err != nil {
		return 0, err
	}
	if err := hostPorts.CheckListenAddress(wanted.ListenAddress); err != nil {
		return 0, err
	}

	port := wanted.Port
	if port == 0 && old != nil {
		port = old.Port
	}
	if port == 0 {
		return hostPorts.Choose(r.Owner)
	}

	heldByOld := old != nil && old.Container.IsRunning() && old.Port == port
	if heldByOld {
		return port, nil
	}
	if err := r.Engine.CheckPortIsReleased(ctx, port); err != nil {
		return 0, portInUseError(err)
	}
	return port, nil
}

func portInUseError(cause error) error { return fmt.Errorf("port: %w; free it, or set another", cause) }

// startContainer creates a container, connects it, and waits until it answers. It leaves no container if it fails.
func (r Resource) startContainer(ctx context.Context, s Settings, addresses map[string]netip.Addr) error {
	service := container.Service{
		Name:          r.Name,
		Image:         FullName(s.Image),
		Labels:        map[string]string{machines.RegistryLabel: r.ID, listenAddressLabel: s.ListenAddress},
		Network:       r.Engine.Networks().Default(),
		Port:          home.RegistryPort,
		HostPort:      s.Port,
		ListenAddress: s.ListenAddress,
		Volume:        r.Volume + ":" + dataFolder,
		Environment:   s.environment(),
	}
	if err := r.Engine.StartService(ctx, service); err != nil {
		return errors.Join(err, r.removeFailedContainer(ctx))
	}

	for network, address := range addresses {
		// The network may be gone, or the address taken. That cluster's next update then connects the registry.
		_ = r.Engine.Networks().Connect(ctx, network, r.Name, address)
	}

	if err := r.awaitAnswer(ctx, s); err != nil {
		return errors.Join(err, r.removeFailedContainer(ctx))
	}
	return nil
}

// removeFailedContainer removes the resource's container, if one can be found, even after a cancellation.
func (r Resource) removeFailedContainer(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	found, _ := r.OwnContainer(ctx)
	if found == nil {
		return nil
	}
	return r.Engine.RemoveKeepingVolumes(ctx, found.Container.ID)
}

// resume unpauses or starts a container that does not run.
func (r Resource) resume(ctx context.Context, found *Registry) error {
	state := found.Container.State
	if state.Paused {
		return r.Engine.Unpause(ctx, r.Name)
	}
	if state.Running {
		return nil
	}
	if err := r.Engine.CheckPortIsReleased(ctx, found.Port); err != nil {
		return portInUseError(err)
	}
	return r.Engine.Start(ctx, r.Name)
}

// awaitAnswer waits until the registry answers on the host, with any status. It gives up early if the container stops.
func (r Resource) awaitAnswer(ctx context.Context, s Settings) error {
	host, err := container.ConnectHost(r.Engine.Program, s.ListenAddress)
	if err != nil {
		return err
	}
	if err := r.openTunnel(ctx, s.Port); err != nil {
		return err
	}

	// Unlike the default transport, this one uses no proxy.
	client := &http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	url := "http://" + container.JoinHostPort(host, s.Port) + "/v2/"
	answers := func(ctx context.Context) (bool, error) {
		if response, err := client.Get(url); err == nil {
			return true, response.Body.Close()
		}
		if found, _ := r.OwnContainer(ctx); found != nil && !found.Container.IsRunning() {
			return false, errors.New("it has stopped")
		}
		return false, nil
	}

	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, startTimeout, true, answers)
	if err == nil || ctx.Err() != nil {
		return err
	}
	output := r.Engine.LastOutput(ctx, r.Name)
	return fmt.Errorf("the registry does not answer on port %d: %w. It said: %s", s.Port, err, output)
}

// openTunnel borrows the nodes' image, since a registry's has no socat.
func (r Resource) openTunnel(ctx context.Context, port int) error {
	needed, err := r.Engine.LacksTunnel(ctx, r.Name)
	if err != nil || !needed {
		return err
	}

	// An image that minikube has loaded from its cache has no digest, so the engine would pull it again.
	image := r.TunnelImage
	tag, _, _ := strings.Cut(image, "@")
	id, err := r.Engine.Images().ID(ctx, tag)
	if err != nil {
		return err
	}
	if id != "" {
		return r.Engine.OpenTunnel(ctx, r.Name, id, port)
	}

	if err := r.Engine.OpenTunnel(ctx, r.Name, image, port); err != nil {
		return fmt.Errorf("%w. That needs the nodes' image; to use a mirror's copy, set MINIKUBE_BASE_IMAGE", err)
	}
	return nil
}
