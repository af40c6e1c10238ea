package registry

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

func (r Resource) newVolumeName() string { return fmt.Sprintf("%s_data_%.12s", r.Name, r.ID) }

// hasVolume reports whether the engine has the resource's volume. It is false for a folder of the host, which an
// imported registry may use instead.
func (r Resource) hasVolume(ctx context.Context) (bool, error) {
	listed, err := r.Engine.Volumes().Matching(ctx, regexp.QuoteMeta(r.Volume))
	if slices.Contains(listed, r.Volume) {
		return true, nil
	}
	return false, err
}

// HandOver copies the stored images into a successor's volume. The copy runs in a container of the registry's own
// image, so nothing has to be pulled.
func (r Resource) HandOver(ctx context.Context, image, volume string) error {
	exists, err := r.hasVolume(ctx)
	if err != nil {
		return err
	}
	if !exists || volume == r.Volume {
		return nil
	}

	_, err = r.Engine.Run(ctx, container.Task{
		Image:   FullName(strings.TrimSpace(image)),
		Volumes: []string{r.Volume + ":/from:ro", volume + ":" + dataFolder},
		Command: []string{"cp", "-a", "/from/.", dataFolder},
	})
	if err != nil {
		return fmt.Errorf("copying the images to the new registry: %w", err)
	}
	return nil
}

// removeVolume removes the resource's volume, unless a container uses it. It never touches a folder of the host.
func (r Resource) removeVolume(ctx context.Context) error {
	exists, err := r.hasVolume(ctx)
	if err != nil {
		return err
	}
	if !exists {
		return nil
	}

	users, err := r.Engine.Volumes().Users(ctx, r.Volume)
	if err != nil {
		return err
	}
	if len(users) > 0 {
		return nil
	}
	return r.Engine.Remove(ctx, container.Removal{Volumes: []string{r.Volume}}, func(string) {})
}
