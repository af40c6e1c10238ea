package image

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"
	"github.com/docker/go-units"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// Nodes are the image stores of a cluster's machines.
type Nodes struct {
	Machines machines.Machines
	Runtime  string
	Log      *oplog.Log
}

func (n Nodes) commands() imageCommands {
	switch n.Runtime {
	case constants.Containerd:
		return imageCommands{load: "ctr -n k8s.io images import -", untag: `ctr -n k8s.io images rm "$1"`, remove: machines.Crictl + " rmi"}
	case constants.Docker:
		// cri-dockerd looks an image up by its ID alone, and reports success for a name.
		return imageCommands{load: "docker load", untag: `docker rmi --force --no-prune "$1"`, remove: "docker rmi"}
	}
	return imageCommands{load: "podman load", untag: `podman untag "$1" "$1"`, remove: machines.Crictl + " rmi"}
}

// Lacking returns those of the machines on which the tags don't all name one image.
func (n Nodes) Lacking(ctx context.Context, names []string, tags ...string) (lacking []string, err error) {
	for _, machine := range names {
		ids, err := n.list(ctx, machine)
		if err != nil {
			return nil, err
		}
		if !hasImage(ids, tags, ids[tags[0]]) {
			lacking = append(lacking, machine)
		}
	}
	return lacking, nil
}

// Load reads the image once, sends it to those of the machines that lack it, and checks that it arrived.
func (n Nodes) Load(ctx context.Context, image *Image, names []string) error {
	lacking, err := n.Lacking(ctx, names, image.Tags...)
	if len(lacking) == 0 {
		return err
	}
	return n.send(ctx, image, lacking, image.export)
}

// LoadLayers is Load with only the layers that the machines lack, where their runtime allows.
func (n Nodes) LoadLayers(ctx context.Context, image *Image, names []string) error {
	lacking, err := n.Lacking(ctx, names, image.Tags...)
	if len(lacking) == 0 {
		return err
	}
	held, release, err := n.awaitTurn(ctx, image, lacking)
	if err != nil {
		return err
	}
	defer release()
	if held == 0 {
		return n.send(ctx, image, lacking, image.export)
	}
	return n.send(ctx, image, lacking, func(ctx context.Context, to io.Writer) (string, error) { return image.exportAbove(ctx, held, to) })
}

func (n Nodes) send(ctx context.Context, image *Image, lacking []string, export func(context.Context, io.Writer) (id string, err error)) error {
	progress := &progressWriter{report: func(sent int64) {
		n.Log.Progress(fmt.Sprintf("Loading %s: %s", image.Tags[len(image.Tags)-1], units.HumanSize(float64(sent))))
	}}
	var id string
	err := n.Machines.Feed(ctx, lacking, n.commands().load, func(to io.Writer) (err error) {
		id, err = export(ctx, io.MultiWriter(progress, to))
		return err
	})
	if err != nil {
		return fmt.Errorf("loading the image %s: %w", cmp.Or(image.source.Name, image.source.Archive), err)
	}
	for _, machine := range lacking {
		if err := n.verify(ctx, machine, image.Tags, id); err != nil {
			return err
		}
	}
	return nil
}

func (n Nodes) verify(ctx context.Context, machine string, tags []string, id string) error {
	return n.await(ctx, machine, func(ids map[string]string) error {
		if !hasImage(ids, tags, id) {
			return fmt.Errorf("the node %s accepted the image but does not list it as %s; it may be damaged, or built for another CPU", machine, id)
		}
		return nil
	})
}

// await repeats a check of the node's list, since the runtime's CRI side learns of a change a moment after it.
func (n Nodes) await(ctx context.Context, machine string, check func(ids map[string]string) error) (err error) {
	_ = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, 10*time.Second, true, func(context.Context) (bool, error) {
		var ids map[string]string
		if ids, err = n.list(ctx, machine); err == nil {
			err = check(ids)
		}
		return err == nil, nil
	})
	return err
}

// imageCommands are a runtime's ways to load an archive from standard input, to drop a tag, and to remove an image.
type imageCommands struct{ load, untag, remove string }

// list maps every tag on a node to its image's ID.
func (n Nodes) list(ctx context.Context, machine string) (map[string]string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, fmt.Errorf("the node %s did not list its images", machine))
	defer cancel()
	output, err := n.Machines.Shell(ctx, machine, machines.Crictl+" images -o json")
	if err != nil {
		return nil, err
	}
	var listing struct {
		Images []struct {
			ID       string
			RepoTags []string
		}
	}
	if err := json.Unmarshal([]byte(output), &listing); err != nil {
		return nil, fmt.Errorf("reading the images of the node %s: %w", machine, err)
	}
	ids := map[string]string{}
	for _, image := range listing.Images {
		for _, tag := range image.RepoTags {
			// The docker runtime lists short names.
			if named, err := reference.ParseNormalizedNamed(tag); err == nil {
				ids[named.String()] = "sha256:" + strings.TrimPrefix(image.ID, "sha256:")
			}
		}
	}
	return ids, nil
}

func hasImage(ids map[string]string, tags []string, id string) bool {
	return id != "" && !slices.ContainsFunc(tags, func(tag string) bool { return ids[tag] != id })
}

// progressWriter reports the bytes written so far, twice a second at most.
type progressWriter struct {
	report   func(sent int64)
	sent     int64
	reported time.Time
}

func (p *progressWriter) Write(data []byte) (int, error) {
	p.sent += int64(len(data))
	if time.Since(p.reported) > 500*time.Millisecond {
		p.reported = time.Now()
		p.report(p.sent)
	}
	return len(data), nil
}

//go:embed remove.sh
var removeScript string

// Untag drops those of the tags that name ref's image, and the image with its last tag.
func (n Nodes) Untag(ctx context.Context, machine, ref string, tags []string) error {
	ids, err := n.list(ctx, machine)
	id := ids[ref]
	if err != nil || id == "" {
		return err
	}
	tags = slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return ids[tag] != id })
	maps.DeleteFunc(ids, func(tag, other string) bool { return other != id || slices.Contains(tags, tag) })
	// ref goes last, so that a rerun finds it.
	if slices.Contains(tags, ref) {
		tags = append(set.Without(tags, ref), ref)
	}
	for _, tag := range tags {
		if tag == ref && len(ids) == 0 && n.remove(ctx, machine, ref, id) {
			break
		}
		if _, err := n.Machines.Shell(ctx, machine, n.commands().untag, tag); err != nil {
			return err
		}
	}
	return n.verifyGone(ctx, machine, tags)
}

// remove reports whether the image went. Docker and CRI-O refuse while a container runs it.
func (n Nodes) remove(ctx context.Context, machine, ref, id string) bool {
	_, err := n.Machines.Shell(ctx, machine, removeScript, ref, strings.TrimPrefix(id, "sha256:"), n.commands().remove)
	if err != nil && ctx.Err() == nil {
		n.Log.Warning(fmt.Sprintf("The image %s only loses its name on the node %s, which keeps it: %v", ref, machine, err))
	}
	return err == nil
}

func (n Nodes) verifyGone(ctx context.Context, machine string, tags []string) error {
	return n.await(ctx, machine, func(ids map[string]string) error {
		if i := slices.IndexFunc(tags, func(tag string) bool { return ids[tag] != "" }); i >= 0 {
			return fmt.Errorf("the node %s still lists the image %s after its removal", machine, tags[i])
		}
		return nil
	})
}
