package image

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
)

// With the pull policy Always, the kubelet asks a registry whatever the node has, and no setting of the node changes
// that. So all that we can do is to say what to set.

// PullPolicyAdvice tells a user what a pod needs in order to run a loaded image.
const PullPolicyAdvice = "A pod runs a loaded image only with imagePullPolicy IfNotPresent or Never. " +
	"Some charts set Always, often in the value image.pullPolicy, and it is the default for a name that ends in :latest"

// maxNamedPods limits how many pods one warning lists.
const maxNamedPods = 5

// DescribeStuckPods returns a warning about the pods that fail to pull an image with one of these names only because of
// their pull policy. It returns "" if there are none, and if Kubernetes does not answer at once.
func DescribeStuckPods(ctx context.Context, c *observe.Cluster, tags []string) string {
	if !c.HasKubernetes() || !c.FirstNodeRuns() {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	api, err := c.Connect(ctx)
	if err != nil {
		return ""
	}
	pods, err := api.PodsFailingForcedPull(
		ctx,
		func(name string) bool { return slices.Contains(tags, runtimeName(name)) },
	)
	if err != nil || len(pods) == 0 {
		return ""
	}

	named := strings.Join(pods[:min(len(pods), maxNamedPods)], ", ")
	if len(pods) > maxNamedPods {
		named += fmt.Sprintf(" and %d more", len(pods)-maxNamedPods)
	}
	return fmt.Sprintf("These pods can't start, because imagePullPolicy Always makes them ask a registry for this "+
		"image: %s. Set imagePullPolicy to IfNotPresent; in a chart, the value is often image.pullPolicy", named)
}
