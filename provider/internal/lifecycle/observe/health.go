package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kubeconfig"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// ErrNoCredentials continues a sentence about the cluster.
var ErrNoCredentials = errors.New("its certificates are missing")

// Access is how a client reaches a cluster.
type Access struct {
	kubeconfig.Access
	machines.Address
}

// readAccess returns nil when the cluster has no certificates.
func readAccess(ctx context.Context, c *Cluster) (*Access, error) {
	credentials, err := kubeconfig.ReadAccess(c.Profile)
	if credentials == nil {
		return nil, err
	}
	address, err := c.Machines.Address(ctx)
	if err != nil {
		return nil, err
	}
	host, port := address.Of(c.Nodes[0].Port)
	if name := c.KubernetesConfig.APIServerName; name != constants.APIServerName && oci.IsExternalDaemonHost(c.Driver) {
		host = name
	}
	credentials.Host = "https://" + net.JoinHostPort(host, port)
	return &Access{*credentials, address}, nil
}

// Connect returns a client of the API server, and sends nothing yet.
func (c *Cluster) Connect(ctx context.Context) (*kube.Client, error) {
	access, err := readAccess(ctx, c)
	if access == nil {
		return nil, errors.Join(ErrNoCredentials, err)
	}
	return c.Site.World.Connect(access.Access)
}

// Examine returns the cluster with its access, its machines' states and its status, if it is present.
func (c Cluster) Examine(ctx context.Context) (_ *Cluster, err error) {
	if c.Presence != Present {
		return &c, nil
	}
	if c.HasKubernetes() {
		c.Version = c.KubernetesConfig.KubernetesVersion
		if c.Access, err = readAccess(ctx, &c); err != nil {
			return nil, err
		}
	}
	wake(ctx, &c)
	silence := ErrNoCredentials
	if c.Access != nil && slices.Contains([]job.State{job.Running, job.Unknown}, c.Machines.State(c.Name)) {
		silence = probe(ctx, &c)
	}
	err = c.Machines.Survey(ctx, func() bool {
		return !slices.ContainsFunc(c.Nodes, func(n config.Node) bool { return c.NodeTrouble(n) != "" })
	})
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return nil, err
	}

	switch first, trouble := c.Machines.State(c.Name), c.MachineTrouble(c.NodesOf("")...); {
	case first == job.Missing:
		c.Presence = Remains
	case len(c.NodesIn(job.Running, job.Frozen)) == 0:
		if c.Status, c.Reason = Stopped, "it is stopped"; first == job.Removed {
			c.Reason = trouble
		}
	case first == job.Frozen || silence != nil && c.PodsPaused(ctx):
		c.Status, c.Reason = Paused, "it is paused"
	case trouble != "":
		c.Reason = trouble
	case !c.HasKubernetes():
	case silence != nil:
		c.Reason = "its API server does not answer"
		c.Log.Notef("%s: %v", c.Reason, silence)
	default:
		// Asking DNS takes a command on each node, so it is only for a cluster that was left in doubt.
		if c.Reason = c.Unusable(c.NodesOf("")); c.Reason == "" && c.Record.Unusable {
			c.Reason = c.DNSTrouble(ctx, c.NodesOf(""))
		}
	}
	if c.Reason == "" {
		c.Status = Running
	}
	return &c, nil
}

// Probe returns the cluster with a new answer of its API server, or else as it was.
func (c Cluster) Probe(ctx context.Context) (*Cluster, error) { return &c, probe(ctx, &c) }

func probe(ctx context.Context, c *Cluster) (err error) {
	api := c.API
	if api == nil {
		if api, err = c.Site.World.Connect(c.Access.Access); err != nil {
			return err
		}
	}
	nodes, starts := c.Machines, c.Starts
	health, err := api.Probe(ctx, func(node string) time.Time {
		if starts.PodsRestarted.After(nodes.Booted(node)) {
			return starts.PodsRestarted
		}
		return cmp.Or(nodes.Booted(node), starts.Booted)
	})
	if err != nil {
		return err
	}
	// Clusters of one home share a CA, and a stopped machine's address can go to another.
	knowsOurs := slices.ContainsFunc(c.Nodes, func(n config.Node) bool { return health.Nodes[c.KubeName(n)] != nil })
	if len(health.Nodes) > 0 && !knowsOurs && c.Machines.Traits().SharedAddresses {
		return fmt.Errorf("another cluster answers at %s", c.Access.Host)
	}
	c.API, c.Health, c.Version = api, health, health.Version
	return nil
}

// PodsPaused looks for the file that `minikube pause` leaves.
func (c *Cluster) PodsPaused(ctx context.Context) bool {
	if c.Machines.State(c.Name) != job.Running || !c.HasKubernetes() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, container.QueryTimeout)
	defer cancel()
	_, err := c.Machines.Shell(ctx, c.Name, `test -e "$1" || test -e "$2/$1"`, linked.PausedFile, linked.NodeUserHome)
	return err == nil
}

// Unusable says what keeps the nodes from the first promise, as far as the API can tell, or "".
func (c *Cluster) Unusable(nodes []config.Node) string {
	return c.Health.Unusable(kubeNames(c, nodes), c.Addons[linked.Provisioner])
}

func kubeNames(c *Cluster, nodes []config.Node) (names []string) {
	for _, n := range nodes {
		names = append(names, c.KubeName(n))
	}
	return names
}

// DNSTrouble says on which of the nodes DNS does not answer, or "".
func (c *Cluster) DNSTrouble(ctx context.Context, nodes []config.Node) string {
	if err := c.API.Resolve(ctx, c.Machines.Shell, "kubernetes.default.svc."+c.KubernetesConfig.DNSDomain, c.MachineNames(nodes)); err != nil {
		return "DNS does not answer " + err.Error()
	}
	return ""
}

// NeedsNoStart reports whether all that a start would set going on the nodes runs.
func (c *Cluster) NeedsNoStart(nodes []config.Node) bool {
	return c.MachineTrouble(nodes...) == "" && c.Health.NeedsNoStart(kubeNames(c, nodes))
}

// HasFaultInObjects reports whether the cluster's trouble is one that neither a start nor an addon would mend.
// The program may hold the mend, so its other resources must get their turn.
func (c *Cluster) HasFaultInObjects() bool {
	return c.Status == Degraded && c.API != nil && c.Reason != kube.NoProvisioner && c.NeedsNoStart(c.NodesOf(""))
}

// RecoveryTime is what a cluster gets to come round by itself.
const RecoveryTime = 30 * time.Second

// AwaitRecovery is for a cluster of which what held it is gone. Look again afterwards.
func AwaitRecovery(ctx context.Context, c Cluster) {
	if c.Access == nil || c.Machines.State(c.Name) != job.Unknown && c.MachineTrouble(c.NodesOf("")...) != "" {
		return
	}
	_ = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, RecoveryTime, true, func(ctx context.Context) (bool, error) {
		return probe(ctx, &c) == nil && slices.Contains([]string{"", kube.DNSOff}, c.Unusable(c.NodesOf(""))), nil
	})
}
