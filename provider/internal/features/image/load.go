package image

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/docker/go-units"
	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/identity"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// temporaryRepository holds the names that images have while containerd imports them.
const temporaryRepository = "loading." + refRegistry + "/image"

// loadWhole sends the image, with all its layers, to those of the machines that lack it.
func (n Nodes) loadWhole(ctx context.Context, image *Image, names []string) error {
	lacking, err := n.Lacking(ctx, names, image.Tags...)
	if err != nil {
		return err
	}
	if len(lacking) == 0 {
		return nil
	}
	return n.send(ctx, image, lacking, image.exportWhole)
}

// loadMissingLayers sends the image to those of the machines that lack it. With containerd, it omits the layers that
// they all have.
func (n Nodes) loadMissingLayers(ctx context.Context, image *Image, names []string) error {
	lacking, err := n.Lacking(ctx, names, image.Tags...)
	if err != nil {
		return err
	}
	if len(lacking) == 0 {
		return nil
	}

	present, release, err := n.lockFirstMissingLayer(ctx, image, lacking)
	if err != nil {
		return err
	}
	defer release()
	if present == 0 {
		return n.send(ctx, image, lacking, image.exportWhole)
	}
	return n.send(ctx, image, lacking, image.exportThin(present))
}

// lockFirstMissingLayer waits until no other load is sending the lowest layer that the machines lack, and locks that
// layer. It returns how many layers they have by then, and a function that releases the lock. Two images that share any
// missing layer share the lowest one, so this one lock keeps every layer from being sent twice.
func (n Nodes) lockFirstMissingLayer(ctx context.Context, image *Image, names []string) (int, func(), error) {
	var locked digest.Digest
	noRelease := func() {}
	release := noRelease
	onWait := func() { n.log.Progress("Waiting for a layer that another image brings") }

	// The load that we wait for brings layers, so ask the machines again after each wait.
	for {
		present, firstMissing, err := n.presentLayers(ctx, image, names)
		if err != nil {
			release()
			return 0, nil, err
		}
		if firstMissing == locked {
			return present, release, nil
		}

		release()
		if firstMissing == "" {
			return present, noRelease, nil
		}
		release, err = home.Lock(ctx, "_layer_"+home.Digest(names[0]+firstMissing.String()), onWait)
		if err != nil {
			return 0, nil, err
		}
		locked = firstMissing
	}
}

// presentLayers returns how many of the image's lowest layers all the machines have unpacked, and the chain ID of the
// next layer, or "" if none is missing. Only containerd can tell, so for other runtimes it returns 0 and "".
func (n Nodes) presentLayers(ctx context.Context, image *Image, names []string) (int, digest.Digest, error) {
	if n.runtime != constants.Containerd || len(image.diffIDs) == 0 {
		return 0, "", nil
	}

	// containerd names an unpacked layer by its chain ID, which covers the layer and all below it.
	chainIDs := identity.ChainIDs(slices.Clone(image.diffIDs))
	present := len(chainIDs)
	for _, machine := range names {
		listing, err := n.machines.Shell(ctx, machine, "ctr -n k8s.io snapshots ls")
		if err != nil {
			return 0, "", err
		}
		unpacked := firstColumn(listing)
		isMissing := func(layer digest.Digest) bool { return !slices.Contains(unpacked, layer.String()) }
		if first := slices.IndexFunc(chainIDs, isMissing); first >= 0 {
			present = min(present, first)
		}
	}

	if present == len(chainIDs) {
		return present, "", nil
	}
	return present, chainIDs[present], nil
}

// firstColumn returns the first word of each line. In a list of snapshots, a layer that is still being unpacked has
// its chain ID as the second word.
func firstColumn(table string) []string {
	var column []string
	for line := range strings.Lines(table) {
		word, _, _ := strings.Cut(line, " ")
		column = append(column, word)
	}
	return column
}

// send exports the image once, streams it to all the machines, and checks that each then lists it.
func (n Nodes) send(ctx context.Context, image *Image, names []string, export exportFunc) error {
	progress := &progressWriter{report: func(sent int64) {
		size := units.HumanSize(float64(sent))
		n.log.Progress(fmt.Sprintf("Loading %s: %s sent so far", image.displayName(), size))
	}}

	// containerd's script takes the image under a temporary name, and gives it its tags once it is unpacked.
	archivedTags := image.Tags
	var args []string
	if n.runtime == constants.Containerd {
		archivedTags = []string{temporaryRepository + ":" + rand.Text()}
		args = slices.Concat(archivedTags, image.Tags)
	}

	var id string
	write := func(to io.Writer) error {
		var err error
		id, err = export(ctx, io.MultiWriter(progress, to), archivedTags)
		return err
	}
	if err := n.machines.Feed(ctx, names, n.commands().load, write, args...); err != nil {
		return fmt.Errorf("loading the image %s: %w", image.sourceName(), err)
	}

	for _, machine := range names {
		if err := n.verifyLoaded(ctx, machine, image.Tags, id); err != nil {
			return err
		}
	}
	return nil
}

func (n Nodes) verifyLoaded(ctx context.Context, machine string, tags []string, id string) error {
	return n.awaitImages(ctx, machine, func(ids idsByTag) error {
		if ids.allName(tags, id) {
			return nil
		}
		return fmt.Errorf("the node %s accepted the image but does not list it as %s; it may be damaged", machine, id)
	})
}

// progressWriter reports the number of bytes written so far, twice a second at most.
type progressWriter struct {
	report     func(sent int64)
	sent       int64
	lastReport time.Time
}

func (p *progressWriter) Write(data []byte) (int, error) {
	p.sent += int64(len(data))
	if time.Since(p.lastReport) > 500*time.Millisecond {
		p.lastReport = time.Now()
		p.report(p.sent)
	}
	return len(data), nil
}
