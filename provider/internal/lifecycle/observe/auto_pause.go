package observe

import (
	"context"
	_ "embed"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// The auto-pause addon pauses a cluster that seems idle. It sees only the connections to its own port, while our
// outputs name the API server's port. So the plugin pings the addon for as long as it runs, which is until Pulumi's
// last step.

//go:embed wake.sh
var wakeScript string

// keptAwake holds the names of the clusters for which KeepAwake has started a goroutine.
var keptAwake sync.Map

// KeepAwake starts a goroutine, once for each cluster, that pings the auto-pause addon until the plugin exits. The
// pings fail harmlessly while the node or the addon is down.
func KeepAwake(c *Cluster) {
	if _, started := keptAwake.LoadOrStore(c.Name, true); started {
		return
	}

	pausesAfter := c.AutoPauseInterval
	delay := wait.DelayFunc(func() time.Duration { return min(max(pausesAfter/3, time.Second), 10*time.Second) })
	ping := func(ctx context.Context) (bool, error) {
		if latest := c.Site.TryLocate(ctx, c.Name, c.Log); latest != nil {
			pausesAfter = latest.AutoPauseInterval
			pingAutoPause(ctx, latest)
		}
		return false, nil
	}
	go delay.Until(context.Background(), true, true, ping) //nolint:errcheck // it never ends
}

// pingAutoPause tells the addon that the cluster is in use. It reports whether that has woken the cluster.
func pingAutoPause(ctx context.Context, c *Cluster) bool {
	if !c.firstNodeMayAnswer() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, container.QueryTimeout)
	defer cancel()
	printed, err := c.Machines.Shell(ctx, c.Name, wakeScript, linked.AutoPausePort, linked.PausedFile)
	return err == nil && printed != ""
}

// wakeIfAutoPaused wakes a cluster that the auto-pause addon has paused, waits until it has recovered, and keeps it
// awake. It does nothing to a cluster without that addon.
func wakeIfAutoPaused(ctx context.Context, c *Cluster) {
	if !c.Addons[options.AutoPauseAddon] {
		return
	}
	wasPaused := pingAutoPause(ctx, c)
	KeepAwake(c)
	if wasPaused {
		AwaitRecovery(ctx, *c)
	}
}
