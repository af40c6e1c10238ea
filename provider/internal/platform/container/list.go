package container

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os/exec"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/drivers/kic/oci"
)

// Engines read filters differently: Podman, for one, joins the filters of a volume listing with "or". Callers remove
// what these functions list, so each function filters the engine's answer itself.

// Named returns the containers whose whole name matches a regular expression, by name.
func (c Client) Named(ctx context.Context, pattern string) (map[string]*Container, error) {
	found, err := c.findContainers(ctx, "name=^/?"+pattern+"$")
	wanted := matchWhole(pattern)
	maps.DeleteFunc(found, func(name string, _ *Container) bool { return !wanted.MatchString(name) })
	return found, err
}

// Labelled returns the containers whose label has the given value, by name.
func (c Client) Labelled(ctx context.Context, label, value string) (map[string]*Container, error) {
	found, err := c.findContainers(ctx, "label="+label+"="+value)
	maps.DeleteFunc(found, func(_ string, one *Container) bool { return one.Config.Labels[label] != value })
	return found, err
}

// findContainers returns the containers that the engine lists for a filter of `docker ps`, by name.
func (c Client) findContainers(ctx context.Context, filter string) (map[string]*Container, error) {
	var listed []*Container
	err := retryListing(func() (err error) {
		listed, err = c.listAndInspect(ctx, filter)
		return err
	})

	byName := map[string]*Container{}
	for _, found := range listed {
		byName[strings.TrimPrefix(found.Name, "/")] = found
	}
	return byName, err
}

func (c Client) listAndInspect(ctx context.Context, filter string) ([]*Container, error) {
	ids, err := c.queryWords(ctx, "ps", "--all", "--quiet", "--no-trunc", "--filter", filter)
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		return nil, nil
	}

	output, err := c.query(ctx, append([]string{"container", "inspect"}, ids...)...)
	if err != nil {
		return nil, err
	}
	var listed []*Container
	err = json.Unmarshal([]byte(output), &listed)
	return listed, err
}

// retryListing calls listAndInspect up to three times while the engine's program exits with an error. Something that
// was listed can vanish before it is inspected, which fails the inspection.
func retryListing(listAndInspect func() error) error {
	var lastErr error
	_ = wait.ExponentialBackoff(wait.Backoff{Steps: 3}, func() (bool, error) {
		lastErr = listAndInspect()
		var exit *exec.ExitError
		return !errors.As(lastErr, &exit), nil
	})
	return lastErr
}

// creator limits a listing of volumes or networks by who made them.
type creator int

const (
	byAnyone creator = iota
	byMinikube
)

// minikubeLabel matches minikube's label in a list of labels, as Docker prints that and as Podman does.
var minikubeLabel = regexp.MustCompile(`(^|[,\[ ])` + regexp.QuoteMeta(oci.CreatedByLabelKey) + `[=:]true($|[,\] ])`)

// listNames returns the names that wholly match a regular expression. kind is "volume" or "network".
func (c Client) listNames(ctx context.Context, kind, pattern string, made creator) ([]string, error) {
	output, err := c.query(ctx, kind, "ls", "--format", "{{.Name}} {{.Labels}}")
	if err != nil {
		return nil, err
	}

	wanted := matchWhole(pattern)
	var names []string
	for line := range strings.Lines(output) {
		name, labels, _ := strings.Cut(strings.TrimSpace(line), " ")
		if made == byMinikube && !minikubeLabel.MatchString(labels) {
			continue
		}
		if wanted.MatchString(name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// matchWhole compiles a regular expression so that it must match a whole string.
func matchWhole(pattern string) *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")$") }
