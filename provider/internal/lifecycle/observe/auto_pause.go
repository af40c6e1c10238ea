package observe

import (
	"context"
	_ "embed"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// The auto-pause addon sees only the connections to its own port, and the outputs name the API server's.
// So it is told of Pulumi's use for as long as the plugin runs, which is until Pulumi's last step.

//go:embed wake.sh
var wakeScript string

// keptAwake holds the names of the clusters that have a goroutine for that.
var keptAwake sync.Map

// KeepAwake starts the reminders. They fail harmlessly while the node or the addon is down.
func KeepAwake(c *Cluster) {
	if _, kept := keptAwake.LoadOrStore(c.Name, true); kept {
		return
	}
	interval := c.AutoPauseInterval
	pause := wait.DelayFunc(func() time.Duration { return min(max(interval/3, time.Second), 10*time.Second) })
	go pause.Until(context.Background(), true, true, func(ctx context.Context) (bool, error) { //nolint:errcheck // it never ends
		if seen := c.Site.TryLocate(ctx, c.Name, c.Log); seen != nil {
			interval = seen.AutoPauseInterval
			remind(ctx, seen)
		}
		return false, nil
	})
}

func remind(ctx context.Context, c *Cluster) (woke bool) {
	if state := c.Machines.State(c.Name); state != job.Running && state != job.Unknown {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, container.QueryTimeout)
	defer cancel()
	printed, err := c.Machines.Shell(ctx, c.Name, wakeScript, linked.AutoPausePort, linked.PausedFile)
	return err == nil && printed != ""
}

// wake is for a cluster that is about to be asked how it is.
func wake(ctx context.Context, c *Cluster) {
	if !c.Addons[options.AutoPauseAddon] {
		return
	}
	woke := remind(ctx, c)
	if KeepAwake(c); woke {
		AwaitRecovery(ctx, *c)
	}
}
