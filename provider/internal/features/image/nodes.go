package image

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

//go:embed import.sh
var importScript string

// Nodes lists, loads and removes images in the container runtimes of a cluster's nodes.
type Nodes struct {
	machines machines.Machines
	runtime  string
	log      *oplog.Log
}

// NodesOf returns the Nodes of a cluster.
func NodesOf(c *observe.Cluster) Nodes {
	return Nodes{machines: c.Machines, runtime: c.Runtime(), log: c.Log}
}

// runtimeCommands are the shell commands that differ between container runtimes.
type runtimeCommands struct {
	// load reads an archive from standard input.
	load string
	// untag drops the tag $1.
	untag string
	// remove is followed by the name of an image to remove.
	remove string
}

func (n Nodes) commands() runtimeCommands {
	switch n.runtime {
	case constants.Containerd:
		return runtimeCommands{
			load:   importScript,
			untag:  `ctr -n k8s.io images rm "$1"`,
			remove: machines.Crictl + " rmi",
		}
	case constants.Docker:
		return runtimeCommands{
			load:  "docker load",
			untag: `docker rmi --force --no-prune "$1"`,
			// crictl won't do: cri-dockerd finds an image only by its ID, and for a name it just reports success.
			remove: "docker rmi",
		}
	default: // CRI-O
		return runtimeCommands{
			load:   "podman load",
			untag:  `podman untag "$1" "$1"`,
			remove: machines.Crictl + " rmi",
		}
	}
}

// Nameable returns those of the names that the runtime can give to a loaded image. Docker and CRI-O know a digest only
// for an image that they have pulled themselves.
func (n Nodes) Nameable(names []string) []string {
	if n.runtime == constants.Containerd {
		return names
	}
	return withoutDigests(names)
}

// Lacking returns those of the machines on which a tag is missing, or on which the tags name different images.
func (n Nodes) Lacking(ctx context.Context, names []string, tags ...string) ([]string, error) {
	var lacking []string
	for _, machine := range names {
		ids, err := n.listImages(ctx, machine)
		if err != nil {
			return nil, err
		}
		if !ids.allName(tags, ids[tags[0]]) {
			lacking = append(lacking, machine)
		}
	}
	return lacking, nil
}

// idsByTag maps each name on a node, with a tag or a digest and spelt in full, to the ID of its image.
type idsByTag map[string]string

// allName reports whether all the tags name the image with that ID.
func (ids idsByTag) allName(tags []string, id string) bool {
	namesAnother := func(tag string) bool { return ids[tag] != id }
	return id != "" && !slices.ContainsFunc(tags, namesAnother)
}

func (n Nodes) listImages(ctx context.Context, machine string) (idsByTag, error) {
	timedOut := fmt.Errorf("the node %s did not list its images", machine)
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, timedOut)
	defer cancel()
	output, err := n.machines.Shell(ctx, machine, machines.Crictl+" images -o json")
	if err != nil {
		return nil, err
	}

	var listing struct {
		Images []struct {
			ID          string
			RepoTags    []string
			RepoDigests []string
		}
	}
	if err := json.Unmarshal([]byte(output), &listing); err != nil {
		return nil, fmt.Errorf("reading the images of the node %s: %w", machine, err)
	}

	ids := idsByTag{}
	for _, image := range listing.Images {
		id := "sha256:" + strings.TrimPrefix(image.ID, "sha256:")
		for _, tag := range slices.Concat(image.RepoTags, image.RepoDigests) {
			// The docker runtime lists short names, such as app:dev.
			if named, err := reference.ParseNormalizedNamed(tag); err == nil {
				ids[named.String()] = id
			}
		}
	}
	return ids, nil
}

// awaitImages lists a node's images until check accepts them, and otherwise returns the last error. A single check
// would not do, because the runtime's CRI side learns of a change a moment after it.
func (n Nodes) awaitImages(ctx context.Context, machine string, check func(idsByTag) error) error {
	listAndCheck := func() error {
		ids, err := n.listImages(ctx, machine)
		if err != nil {
			return err
		}
		return check(ids)
	}

	var lastErr error
	accepted := func(context.Context) (bool, error) {
		lastErr = listAndCheck()
		return lastErr == nil, nil
	}
	_ = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, 10*time.Second, true, accepted)
	return lastErr
}
