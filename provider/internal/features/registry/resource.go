package registry

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// Resource is one Registry resource of a stack.
type Resource struct {
	Engine container.Client
	Name   string
	// ID is new with each creation.
	ID string
	// Owner is a digest of the resource's URN. A replacement of the resource has the same.
	Owner  string
	Volume string
	// Home has a note, under the key Holder, of which registry the resource has. A create gets no state from Pulumi,
	// so the note is how it recognizes the registry of a killed create, or of the resource that it replaces.
	Home   home.Home
	Holder string
	// ProviderID tells apart two stacks with the same project and stack names, which have the same Holder.
	ProviderID string
	// TunnelImage is the nodes' default image. It is used only if Pulumi runs in one of the engine's containers.
	TunnelImage string
}

// Noted returns the note of the registry that the resource has, or an empty one.
func (r Resource) Noted() home.HeldRegistry {
	return r.Home.Registry(r.Holder, r.ProviderID, r.Owner)
}

// Hold writes the note that the resource has this registry.
func (r Resource) Hold() error {
	note := home.HeldRegistry{Name: r.Name, ID: r.ID, Volume: r.Volume}
	return r.Home.HoldRegistry(r.Holder, r.ProviderID, note)
}

// errForeign says that the name belongs to a container that is not the resource's.
var errForeign = errors.New("is not this resource's")

// OwnContainer returns the resource's container, or nil if no container has its name. It fails if another container
// has it.
func (r Resource) OwnContainer(ctx context.Context) (*Registry, error) {
	found, err := Find(ctx, r.Engine, r.Name)
	isAnotherRegistry := found != nil && found.ID != r.ID
	if isAnotherRegistry || errors.Is(err, errNotARegistry) {
		return nil, fmt.Errorf("the container %q %w. "+
			"Remove or rename it, choose another name, or import it if it is a registry", r.Name, errForeign)
	}
	return found, err
}

// lock keeps other operations away from a registry of this name.
func (r Resource) lock(ctx context.Context) (release func(), err error) {
	return home.Lock(ctx, "_registry_"+r.Name, func() {})
}

// Create starts the registry, sets the resource's ID and Volume, and returns the host's port. It takes over the
// registry of a killed create, or of a resource that it replaces under the same name, and so keeps their images.
func (r *Resource) Create(ctx context.Context, wanted Settings) (int, error) {
	release, err := r.lock(ctx)
	if err != nil {
		return 0, err
	}
	defer release()

	r.ID = strings.ToLower(rand.Text()[:12])
	note, predecessor := r.findPredecessor(ctx)
	if predecessor == nil {
		// The ID is new, so OwnContainer fails if any container has the name.
		if _, err := r.OwnContainer(ctx); err != nil {
			return 0, err
		}
	}

	r.Volume = note.Volume
	if r.Volume == "" {
		r.Volume = r.newVolumeName()
	}
	if note.Name == "" {
		return r.createNew(ctx, wanted)
	}
	port, err := r.replaceContainer(ctx, predecessor, wanted)
	if err != nil {
		return 0, err
	}
	holdErr := r.Hold()
	forgetErr := r.Home.ForgetRegistry(note.ID)
	return port, errors.Join(holdErr, forgetErr)
}

// findPredecessor returns the note of the registry that a create takes over, and its container if it still has one.
// The note is empty if there is nothing to take over.
func (r Resource) findPredecessor(ctx context.Context) (home.HeldRegistry, *Registry) {
	note := r.Noted()
	found, _ := Find(ctx, r.Engine, r.Name) // Create meets the same error in OwnContainer, and reports it.
	if note.Name != r.Name {
		return home.HeldRegistry{}, nil
	}
	if found == nil {
		return note, nil
	}

	// A takeover that was killed leaves a container with a new ID on the noted volume.
	hasNotedVolume := found.Volume != "" && found.Volume == note.Volume
	if found.ID == note.ID || hasNotedVolume {
		return note, found
	}
	return home.HeldRegistry{}, nil
}

// createNew starts a registry that has no predecessor, and leaves nothing if that fails.
func (r *Resource) createNew(ctx context.Context, wanted Settings) (int, error) {
	// The note comes first, so that the next create finds what a kill leaves.
	begun := home.HeldRegistry{Name: r.Name, ID: r.ID, Volume: r.Volume, Begun: r.Owner}
	if err := r.Home.HoldRegistry(r.Holder, r.ProviderID, begun); err != nil {
		return 0, err
	}

	port, err := r.replaceContainer(ctx, nil, wanted)
	if err != nil {
		volumeErr := r.removeVolume(context.WithoutCancel(ctx))
		forgetErr := r.Home.ForgetRegistry(r.ID)
		return 0, errors.Join(err, volumeErr, forgetErr)
	}
	return port, r.Hold()
}

// Update changes or repairs the registry, and keeps its volume.
func (r *Resource) Update(ctx context.Context, wanted Settings) error {
	release, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer release()

	found, err := r.OwnContainer(ctx)
	if err != nil {
		return err
	}
	if found == nil || !found.Same(wanted) {
		_, err := r.replaceContainer(ctx, found, wanted)
		return err
	}

	if err := r.resume(ctx, found); err != nil {
		return err
	}
	return r.awaitAnswer(ctx, wanted)
}

// Delete removes the container and the images. It leaves another resource's container of the same name, and a volume
// that any container still uses.
func (r Resource) Delete(ctx context.Context) error {
	release, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer release()

	found, err := r.OwnContainer(ctx)
	if err != nil && !errors.Is(err, errForeign) {
		return err
	}
	if found != nil {
		if err := r.Engine.RemoveKeepingVolumes(ctx, found.Container.ID); err != nil {
			return err
		}
		removed := map[string]*container.Container{r.Name: found.Container}
		if err := r.Engine.Networks().RemoveUnused(ctx, removed); err != nil {
			return err
		}
	}

	if err := r.removeVolume(ctx); err != nil {
		return err
	}
	return r.Home.ForgetRegistry(r.ID)
}
