package container

import (
	"context"
	"fmt"
	"regexp"

	"k8s.io/minikube/pkg/drivers/kic/oci"
)

// truncatingVersion matches what `docker --version` prints in the releases whose `docker run` drops the output that is
// still unread when the container ends, and reports success all the same (docker/cli#5957).
var truncatingVersion = regexp.MustCompile(`^Docker version (28\.0\.[0-2])\b`)

// checkWholeOutput fails if the engine's program may lose the end of a task's long output. A snapshot that lost its end
// would have a valid checksum, so the loss would show only when someone needs to restore it.
func (c Client) checkWholeOutput(ctx context.Context) error {
	if c.Program != oci.Docker {
		return nil
	}
	printed, err := c.query(ctx, "--version")
	if err != nil {
		return err
	}
	match := truncatingVersion.FindStringSubmatch(printed)
	if match == nil {
		return nil
	}
	return fmt.Errorf("the docker program of release %s can lose the end of the data that it copies from a container; "+
		"upgrade Docker to 28.0.3 or later", match[1])
}
