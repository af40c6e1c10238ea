package observe

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// Unusable says why the cluster can't run workloads on the nodes: a node is not Ready, or the default service
// account, the storage provisioner or DNS's pod is missing. It goes by the API server's last answer, and returns ""
// when that shows no problem.
func (c *Cluster) Unusable(nodes []config.Node) string {
	return c.Health.Unusable(c.kubeNames(nodes), c.Addons[linked.Provisioner])
}

// DNSProblem sends a DNS query from each of the nodes, and says where it gets no answer. It returns "" when all do.
func (c *Cluster) DNSProblem(ctx context.Context, nodes []config.Node) string {
	name := "kubernetes.default.svc." + c.KubernetesConfig.DNSDomain
	if err := c.API.Resolve(ctx, c.Machines.Shell, name, c.MachineNames(nodes)); err != nil {
		return "DNS does not answer " + err.Error()
	}
	return ""
}

// NeedsNoStart reports whether the nodes' machines, their kubelets and the control plane all run. A start by minikube
// would then fix nothing.
func (c *Cluster) NeedsNoStart(nodes []config.Node) bool {
	return c.MachineProblem(nodes...) == "" && c.Health.NeedsNoStart(c.kubeNames(nodes))
}

// HasFaultInObjects reports whether the cluster is degraded by its Kubernetes objects, so that neither a start nor an
// addon would fix it. The program's other resources may hold the fix, so such a fault must not keep them from running.
func (c *Cluster) HasFaultInObjects() bool {
	if c.Status != Degraded || c.API == nil {
		return false
	}
	addonFixesIt := c.Reason == kube.NoProvisioner
	return !addonFixesIt && c.NeedsNoStart(c.OwnNodes())
}

// RecoveryTime is how long a cluster is given to recover by itself.
const RecoveryTime = 30 * time.Second

// AwaitRecovery waits, for RecoveryTime at most, until a cluster is usable again. Call it once the cause of an outage,
// such as a pause, has been removed. It works on a copy, so observe the cluster again afterwards.
func AwaitRecovery(ctx context.Context, c Cluster) {
	if c.Access == nil {
		return
	}
	statesAreKnown := c.Machines.State(c.Name) != job.Unknown
	if statesAreKnown && c.MachineProblem(c.OwnNodes()...) != "" {
		return
	}

	recovered := func(ctx context.Context) (bool, error) {
		if probe(ctx, &c) != nil {
			return false, nil
		}
		problem := c.Unusable(c.OwnNodes())
		return problem == "" || problem == kube.DNSOff, nil // no wait brings back a DNS that is scaled to 0
	}
	_ = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, RecoveryTime, true, recovered)
}
