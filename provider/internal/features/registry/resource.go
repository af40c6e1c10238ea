package registry

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// Resource is a registry as a stack holds it.
type Resource struct {
	Engine container.Client
	Name   string
	// ID is new with each creation. Owner is the same for a resource and its replacement.
	ID, Owner string
	Volume    string
	// Home keeps, for the Holder, which registry the resource has.
	Home   home.Home
	Holder string
}

// Hold notes that the stack has this registry.
func (r Resource) Hold() error {
	return r.Home.HoldRegistry(r.Holder, home.HeldRegistry{Name: r.Name, ID: r.ID, Volume: r.Volume})
}

// ErrForeign says that the name belongs to a container that is not the resource's.
var ErrForeign = errors.New("is not this resource's")

// Own returns the resource's container, or nil when the name is free.
func (r Resource) Own(ctx context.Context) (*Registry, error) {
	found, err := Find(ctx, r.Engine, r.Name)
	if errors.Is(err, ErrNoRegistry) || found != nil && found.ID != r.ID {
		return nil, fmt.Errorf("the container %q %w. Remove or rename it, choose another name, or import it if it is a registry", r.Name, ErrForeign)
	}
	return found, err
}

func (r Resource) lock(ctx context.Context) (release func(), err error) {
	return home.Lock(ctx, "_registry_"+r.Name, func() {})
}

// Create gives the resource its ID and its volume, and returns its port. It takes over what a killed create
// has left, or a resource that it replaces under the same name, and so keeps their images.
func (r *Resource) Create(ctx context.Context, wanted Settings) (port int, err error) {
	release, err := r.lock(ctx)
	if err != nil {
		return 0, err
	}
	defer release()
	r.ID = strings.ToLower(rand.Text()[:12])
	held := r.Home.Registry(r.Holder, r.Owner)
	earlier, _ := Find(ctx, r.Engine, r.Name) // Own meets the same error
	if held.Name != r.Name || earlier != nil && earlier.ID != held.ID && (earlier.Volume == "" || earlier.Volume != held.Volume) {
		held, earlier = home.HeldRegistry{}, nil
	}
	if earlier == nil {
		if _, err := r.Own(ctx); err != nil {
			return 0, err
		}
	}
	if r.Volume = cmp.Or(held.Volume, r.newVolume()); held.Name == "" {
		if err := r.Home.HoldRegistry(r.Holder, home.HeldRegistry{Name: r.Name, ID: r.ID, Volume: r.Volume, Begun: r.Owner}); err != nil {
			return 0, err
		}
	}
	switch port, err = r.remake(ctx, earlier, wanted); {
	case err == nil:
		return port, errors.Join(r.Hold(), r.Home.ForgetRegistry(held.ID))
	case held.Name == "":
		return 0, errors.Join(err, r.removeVolume(context.WithoutCancel(ctx)), r.Home.ForgetRegistry(r.ID))
	}
	return 0, err
}

func (r Resource) newVolume() string { return fmt.Sprintf("%s_data_%.12s", r.Name, r.ID) }

// Update brings the registry from any state to the settings, on its volume.
func (r *Resource) Update(ctx context.Context, wanted Settings) error {
	release, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer release()
	found, err := r.Own(ctx)
	switch {
	case err != nil:
		return err
	case found == nil || !found.Same(wanted):
		_, err = r.remake(ctx, found, wanted)
		return err
	case found.Container.State.Paused:
		err = r.Engine.Unpause(ctx, r.Name)
	case !found.Container.State.Running:
		if err = checkPort(wanted.Port); err == nil {
			err = r.Engine.Start(ctx, r.Name)
		}
	}
	if err != nil {
		return err
	}
	return r.await(ctx, wanted.Port)
}

func checkPort(port int) error {
	if err := container.CheckLoopbackPort(port); err != nil {
		return fmt.Errorf("port: %w; free it, or set another", err)
	}
	return nil
}

// remake puts a new container in the place of old, which may be nil. If that fails, one like old is put back.
func (r *Resource) remake(ctx context.Context, old *Registry, wanted Settings) (port int, err error) {
	r.Volume = cmp.Or(r.Volume, r.newVolume())
	reserved := r.reserved()
	if old != nil {
		wanted.Port = cmp.Or(wanted.Port, old.Port)
		for network, endpoint := range old.Container.NetworkSettings.Networks {
			asked, _ := netip.ParseAddr(endpoint.IPAMConfig.IPv4Address)
			reserved[network] = cmp.Or(reserved[network], asked)
		}
	}
	if wanted.Port == 0 {
		wanted.Port, err = container.FreeLoopbackPort(r.Owner)
	} else if old == nil || !old.Container.Runs() || old.Port != wanted.Port {
		err = checkPort(wanted.Port)
	}
	if err != nil {
		return 0, err
	}
	if err := r.Engine.Images().PullIfMissing(ctx, FullName(wanted.Image)); err != nil {
		return 0, fmt.Errorf("image: %w", err)
	}
	if old != nil {
		if err := r.Engine.RemoveKeepingVolumes(ctx, old.Container.ID); err != nil {
			return 0, err
		}
	}
	if err = r.serve(ctx, wanted, reserved); err != nil && old != nil {
		before := *r
		before.ID = old.ID
		err = errors.Join(err, before.serve(context.WithoutCancel(ctx), old.Settings, reserved))
	}
	return wanted.Port, err
}

// serve leaves no container if it fails.
func (r Resource) serve(ctx context.Context, s Settings, reserved map[string]netip.Addr) error {
	err := r.Engine.StartService(ctx, container.Service{
		Name: r.Name, Image: FullName(s.Image), Labels: map[string]string{machines.RegistryLabel: r.ID},
		Network: r.Engine.Networks().Default(), Port: home.RegistryPort, HostPort: s.Port, Volume: r.Volume + ":" + dataFolder, Environment: s.environment(),
	})
	if err == nil {
		for network, address := range reserved {
			// The network may be gone or the address taken. That cluster's next update sees to it.
			_ = r.Engine.Networks().Connect(ctx, network, r.Name, address)
		}
		err = r.await(ctx, s.Port)
	}
	if err == nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	if made, _ := r.Own(ctx); made != nil {
		err = errors.Join(err, r.Engine.RemoveKeepingVolumes(ctx, made.Container.ID))
	}
	return err
}

// await returns once the registry answers on the host, with whatever status.
func (r Resource) await(ctx context.Context, port int) error {
	const patience = 30 * time.Second
	direct := &http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		if answer, err := direct.Get(fmt.Sprintf("http://%s:%d/v2/", container.Loopback, port)); err == nil {
			return true, answer.Body.Close()
		}
		if found, _ := r.Own(ctx); found != nil && !found.Container.Runs() {
			return false, errors.New("it has stopped")
		}
		return false, nil
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("the registry does not answer on port %d: %w. It said: %s", port, err, r.Engine.LastOutput(ctx, r.Name))
	}
	return err
}

// Delete removes the container and the images. A container of another resource keeps the name, and any volume that it uses.
func (r Resource) Delete(ctx context.Context) error {
	release, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer release()
	found, err := r.Own(ctx)
	if err != nil && !errors.Is(err, ErrForeign) {
		return err
	}
	if found != nil {
		if err := r.Engine.RemoveKeepingVolumes(ctx, found.Container.ID); err != nil {
			return err
		}
		if err := r.Engine.Networks().RemoveUnused(ctx, map[string]*container.Container{r.Name: found.Container}); err != nil {
			return err
		}
	}
	if err := r.removeVolume(ctx); err != nil {
		return err
	}
	return r.Home.ForgetRegistry(r.ID)
}

// HandOver copies the images into a successor's volume, with the registry's own image.
func (r Resource) HandOver(ctx context.Context, image, volume string) error {
	listed, err := r.Engine.Volumes().Matching(ctx, regexp.QuoteMeta(r.Volume))
	if volume == r.Volume || !slices.Contains(listed, r.Volume) {
		return err
	}
	_, err = r.Engine.Run(ctx, container.Task{
		Image: FullName(strings.TrimSpace(image)), Volumes: []string{r.Volume + ":/from:ro", volume + ":" + dataFolder}, Command: []string{"cp", "-a", "/from/.", dataFolder},
	})
	if err != nil {
		return fmt.Errorf("copying the images to the new registry: %w", err)
	}
	return nil
}

// removeVolume leaves a folder of the host, which an imported registry may have.
func (r Resource) removeVolume(ctx context.Context) error {
	listed, err := r.Engine.Volumes().Matching(ctx, regexp.QuoteMeta(r.Volume))
	if !slices.Contains(listed, r.Volume) {
		return err
	}
	if users, err := r.Engine.Volumes().Users(ctx, r.Volume); err != nil || len(users) > 0 {
		return err
	}
	return r.Engine.Remove(ctx, container.Removal{Volumes: []string{r.Volume}}, func(string) {})
}
