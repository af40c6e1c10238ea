package image

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
)

// FindElsewhere gets an image that the host lacks: from restored nodes, or else by a pull, if the source allows that.
// It returns nil if neither is possible.
func FindElsewhere(ctx context.Context, h *operation.Handle, source Source) (*Image, error) {
	if err := h.LearnStates(ctx); err != nil {
		return nil, err
	}
	image, err := FindOnNodes(ctx, h.Cluster, source)
	if err != nil {
		return nil, err
	}
	if image != nil {
		h.Cluster.Log.Info(fmt.Sprintf("The host has no %s, so the nodes' copy is used", source.Name))
		return image, nil
	}
	if !source.Pull {
		return nil, nil
	}

	// Other resources should not have to wait for the download.
	h.UnlockNodes()
	if err := pull(ctx, h, source.Name); err != nil {
		return nil, err
	}
	return Resolve(ctx, h.Cluster.Site, source)
}

// pull has the host's Docker pull an image, and shows each line that it prints as the resource's status.
func pull(ctx context.Context, h *operation.Handle, name string) error {
	log := h.Cluster.Log
	log.Status("Pulling " + name)

	download := func(ctx context.Context, progress io.Writer) error {
		return hostDocker(h.Cluster.Site).Pull(ctx, lookupName(name), progress)
	}
	show := func(progress io.Reader) error {
		lines := bufio.NewScanner(progress)
		for lines.Scan() {
			log.Progress(fmt.Sprintf("Pulling %s: %s", name, lines.Text()))
		}
		return lines.Err()
	}
	if err := pipe(ctx, download, show); err != nil {
		return fmt.Errorf("the host's Docker can't pull %s; check the name, and for a private image run "+
			"`docker login` on the host: %w", name, err)
	}
	return nil
}
