package cluster

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// The auto-pause addon sees only the connections to its own port, and the outputs name the API server's.
// So it is told of Pulumi's use for as long as the plugin runs, which is until Pulumi's last step.

// wakeScript prints something if the cluster was paused.
const wakeScript = `[[ ! -e /$2 ]] || echo paused; curl --silent --fail --noproxy '*' --max-time 30 --output /dev/null "http://127.0.0.1:$1"`

// keptAwake holds the names of the clusters that have a goroutine for that.
var keptAwake sync.Map

// keepAwake starts the reminders. They fail harmlessly while the node or the addon is down.
func (c *Cluster) keepAwake() {
	if _, kept := keptAwake.LoadOrStore(c.Name, true); kept {
		return
	}
	look, period := c.lookAside(), min(max(c.Config.AutoPauseInterval/3, time.Second), 20*time.Second)
	go wait.Forever(func() {
		if seen := look(context.Background()); seen != nil {
			seen.remind(context.Background())
		}
	}, period)
}

func (c *Cluster) remind(ctx context.Context) (woke bool) {
	if state := c.machines.State(c.Name); state != job.Running && state != job.Unknown {
		return false
	}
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
