package cluster

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// The auto-pause addon sees only the connections to its own port, and the outputs name the API server's.
// So it is told of Pulumi's use for as long as the plugin runs, which is until Pulumi's last step.

// wakeScript prints something if the cluster was paused.
const wakeScript = `[[ ! -e /$2 ]] || echo paused; curl --silent --fail --noproxy '*' --max-time 20 --output /dev/null "http://127.0.0.1:$1"`

// keptAwake holds the names of the clusters that have a goroutine for that.
var keptAwake sync.Map

// keepAwake starts the reminders. They fail harmlessly while the node or the addon is down.
func (c *Cluster) keepAwake() {
	if _, kept := keptAwake.LoadOrStore(c.Name, true); kept {
		return
	}
	look, interval := c.lookAside(), c.Config.AutoPauseInterval
	pause := wait.DelayFunc(func() time.Duration { return min(max(interval/3, time.Second), 10*time.Second) })
	go pause.Until(context.Background(), true, true, func(ctx context.Context) (bool, error) { //nolint:errcheck // it never ends
		if seen := look(ctx); seen != nil {
			interval = seen.Config.AutoPauseInterval
			seen.remind(ctx)
		}
		return false, nil
	})
}

func (c *Cluster) remind(ctx context.Context) (woke bool) {
	if state := c.machines.State(c.Name); state != job.Running && state != job.Unknown {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, container.QueryTimeout)
	defer cancel()
	printed, err := c.machines.Shell(ctx, c.Name, wakeScript, linked.AutoPausePort, linked.PausedFile)
	return err == nil && printed != ""
}

// wake is for a cluster that is about to be asked how it is.
func (c *Cluster) wake(ctx context.Context) {
	if !c.Config.Addons[options.AutoPauseAddon] {
		return
	}
	woke := c.remind(ctx)
	if c.keepAwake(); woke {
		c.awaitRecovery(ctx)
	}
}
