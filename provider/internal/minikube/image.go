package minikube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/distribution/reference"
	"github.com/docker/go-units"
	"golang.org/x/sync/errgroup"
	"k8s.io/minikube/pkg/minikube/constants"
)

// imageRecord is one resource's use of an image on a cluster's nodes.
type imageRecord struct {
	Owner string `json:"owner"`
	// Token tells a resource from its replacement.
	Token string   `json:"token"`
	Tags  []string `json:"tags"`
}

// imageCommands are a runtime's ways to load an archive from standard input and to drop a tag.
type imageCommands struct{ load, untag string }

func (c *Cluster) imageCommands() imageCommands {
	switch c.profile.KubernetesConfig.ContainerRuntime {
	case constants.Containerd:
		return imageCommands{load: "ctr -n k8s.io images import -", untag: `ctr -n k8s.io images rm "$1"`}
	case constants.Docker:
		return imageCommands{load: "docker load", untag: `docker rmi --force --no-prune "$1"`}
	}
	return imageCommands{load: "podman load", untag: `podman untag "$1" "$1"`}
}

// nodeImages maps every tag on a node to its image's ID.
func (e *Engine) nodeImages(ctx context.Context, c *Cluster, machine string) (map[string]string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, fmt.Errorf("the node %s did not list its images", machine))
	defer cancel()
	output, err := e.shell(ctx, c, machine, crictl+" images -o json")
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

// NodesLacking returns the running nodes that lack the image with that ref.
func (e *Engine) NodesLacking(ctx context.Context, c *Cluster, ref string) ([]string, error) {
	var lacking []string
	for _, n := range c.runningNodes() {
		ids, err := e.nodeImages(ctx, c, c.machineName(n))
		if err != nil {
			return nil, err
		}
		if ids[ref] == "" {
			lacking = append(lacking, c.machineName(n))
		}
	}
	return lacking, nil
}

// LocateNodes is Observe without asking Kubernetes, where the driver allows that.
func (e *Engine) LocateNodes(ctx context.Context, ref Ref) (*Cluster, error) {
	c, err := e.locate(ctx, ref)
	if err == nil {
		err = e.findNodes(ctx, c)
	}
	return c, err
}

func (e *Engine) findNodes(ctx context.Context, c *Cluster) error {
	switch {
	case c.Presence != Present:
	case c.inContainers():
		c.machines = containerStates(c)
	default:
		return e.examine(ctx, c)
	}
	return nil
}

// LoadImage puts the image on every node that lacks it, and checks that it arrived.
func (e *Engine) LoadImage(ctx context.Context, ref Ref, image *Image, token string, request Request) (*Cluster, error) {
	return e.operate(ctx, "image", ref, request, func(op *operation) error {
		c := op.c
		if err := cmp.Or(e.findNodes(ctx, c), c.RequirePresent(e.Home)); err != nil {
			return err
		}
		if trouble := c.machineTrouble(c.profile.Nodes); trouble != "" {
			return fmt.Errorf("can't load the image, because %s. Set the cluster's running to true", trouble)
		}
		use := imageRecord{Owner: digest(op.Owner), Token: token, Tags: image.Tags}
		c.record.Images = append(slices.DeleteFunc(c.record.Images, func(other imageRecord) bool {
			return other.Token == token || other.Owner == use.Owner && slices.Equal(other.Tags, image.Tags)
		}), use)
		if err := op.saveRecord(); err != nil {
			return err
		}
		var lacking []string
		for _, n := range c.profile.Nodes {
			ids, err := e.nodeImages(ctx, c, c.machineName(n))
			if err != nil {
				return err
			}
			if !hasImage(ids, image.Tags, ids[image.Ref]) {
				lacking = append(lacking, c.machineName(n))
			}
		}
		if len(lacking) == 0 {
			return nil
		}
		id, err := op.sendImage(ctx, image, lacking)
		if err != nil {
			return fmt.Errorf("loading the image %s: %w", cmp.Or(image.source.Name, image.source.Archive), err)
		}
		return op.verifyImage(ctx, image, id, lacking)
	})
}

func hasImage(ids map[string]string, tags []string, id string) bool {
	return id != "" && !slices.ContainsFunc(tags, func(tag string) bool { return ids[tag] != id })
}

func (op *operation) verifyImage(ctx context.Context, image *Image, id string, machines []string) error {
	for _, machine := range machines {
		// The runtime's CRI side learns of an import a moment after it.
		_, err := backoff.Retry(ctx, func() (struct{}, error) {
			ids, err := op.nodeImages(ctx, op.c, machine)
			if err == nil && !hasImage(ids, image.Tags, id) {
				err = fmt.Errorf("the node %s accepted the image but does not list it as %s; it may be damaged, or built for another CPU", machine, id)
			}
			return struct{}{}, err
		}, backoff.WithBackOff(backoff.NewConstantBackOff(pollInterval)), backoff.WithMaxElapsedTime(10*time.Second))
		if err != nil {
			return err
		}
	}
	return nil
}

// exitKilled is how `docker exec` reports a SIGKILL.
const exitKilled = 137

// sendImage reads the image once and streams it to all the machines.
func (op *operation) sendImage(ctx context.Context, image *Image, machines []string) (id string, err error) {
	c := op.c
	progress := &progressWriter{report: func(sent int64) {
		op.Report.Status(fmt.Sprintf("Loading %s: %s", image.Tags[len(image.Tags)-1], units.HumanSize(float64(sent))))
	}}
	if !c.inContainers() {
		return op.uploadImage(ctx, image, machines, progress)
	}
	group, ctx := errgroup.WithContext(ctx)
	writers := []io.Writer{progress}
	var pipes []*io.PipeWriter
	for _, machine := range machines {
		reader, writer := io.Pipe()
		writers, pipes = append(writers, writer), append(pipes, writer)
		group.Go(func() error {
			err := c.engine.stream(ctx, reader, io.Discard, "exec", "--interactive", machine, "/bin/bash", "-c", c.imageCommands().load)
			if err == nil {
				// A runtime may stop reading before the archive's padding.
				_, err = io.Copy(io.Discard, reader)
			}
			if exit := new(exec.ExitError); errors.As(err, &exit) && exit.ExitCode() == exitKilled {
				err = fmt.Errorf("the container of the node %s has stopped, or ran out of memory: %w", machine, err)
			}
			reader.CloseWithError(err)
			return err
		})
	}
	id, err = image.export(ctx, io.MultiWriter(writers...))
	for _, pipe := range pipes {
		pipe.CloseWithError(err)
	}
	return id, cmp.Or(err, group.Wait())
}

// uploadImage goes through a file, because minikube's SSH runner has no standard input.
func (op *operation) uploadImage(ctx context.Context, image *Image, machines []string, progress io.Writer) (string, error) {
	file, err := os.CreateTemp(op.profilePath(op.c.Name), "pulumi-image-*.tar")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	id, err := image.export(ctx, io.MultiWriter(file, progress))
	if err = errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	for _, machine := range machines {
		command := []string{"/bin/bash", "-c", op.c.imageCommands().load + ` <"$1"`, "bash"}
		if err := op.run(ctx, job{Kind: jobShell, Args: op.c.record.StartArgs, Machine: machine, Command: command, Upload: file.Name()}, nil); err != nil {
			return "", err
		}
	}
	return id, nil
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

// UnloadImage ends one resource's use of an image, and takes the tags that no other resource uses
// off the running nodes. A cluster that is gone has nothing to remove.
func (e *Engine) UnloadImage(ctx context.Context, ref Ref, token string, request Request) error {
	_, err := e.operate(ctx, "image-delete", ref, request, func(op *operation) error {
		c := op.c
		i := slices.IndexFunc(c.record.Images, func(use imageRecord) bool { return use.Token == token })
		if err := e.findNodes(ctx, c); err != nil || i < 0 || c.Presence != Present {
			return err
		}
		use := c.record.Images[i]
		c.record.Images = slices.Delete(c.record.Images, i, i+1)
		unused := slices.DeleteFunc(slices.Clone(use.Tags), func(tag string) bool {
			return slices.ContainsFunc(c.record.Images, func(other imageRecord) bool { return slices.Contains(other.Tags, tag) })
		})
		for _, n := range c.runningNodes() {
			if err := op.untag(ctx, c.machineName(n), use.Tags[0], unused); err != nil {
				return err
			}
		}
		return op.saveRecord()
	})
	return err
}

// untag drops those of the tags that name ref's image, and the image with its last tag.
func (op *operation) untag(ctx context.Context, machine, ref string, tags []string) error {
	ids, err := op.nodeImages(ctx, op.c, machine)
	id := ids[ref]
	if err != nil || id == "" {
		return err
	}
	tags = slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return ids[tag] != id })
	for tag, other := range ids {
		if other != id || slices.Contains(tags, tag) {
			continue
		}
		// The image has another name, so only ours go; ref goes last, so that a rerun finds it.
		for _, ours := range slices.Backward(tags) {
			if _, err := op.shell(ctx, op.c, machine, op.c.imageCommands().untag, ours); err != nil {
				return err
			}
		}
		return nil
	}
	if _, err := op.shell(ctx, op.c, machine, crictl+` rmi "$1"`, id); err != nil {
		// Some runtimes refuse while a container, even a dead one, uses the image.
		op.warning(fmt.Sprintf("The image %s stays on the node %s: %v", ref, machine, err))
	}
	return nil
}
