// Package logins gives a cluster's nodes the host's logins for the registries in the input registryLogins.
//
// The kubelet gets them from a credential provider: a script that it runs at each pull, and that prints a file. So a
// login is renewed by replacing that file. The kubelet's own config.json would not do, since the kubelet keeps it in
// memory for five minutes, and since the input files may provide it.
package logins

import (
	"context"
	"fmt"
	"time"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Cluster keeps the list of registries in the record, and gives their logins to each node that runs or starts.
type Cluster struct {
	spec *spec.Cluster
	host *hostLogins
}

// NewCluster returns the reconciler for one run. It reads the host's logins at most once.
func NewCluster(s *spec.Cluster) Cluster {
	return Cluster{spec: s, host: &hostLogins{registries: s.Values[options.RegistryLogins]}}
}

// PlanBuild is part of reconcile.Builder.
func (r Cluster) PlanBuild(ctx context.Context, c *observe.Cluster) []reconcile.Change {
	if r.spec.IsUnknown(options.RegistryLogins) || !r.isInUse(c) {
		return nil
	}
	return []reconcile.Change{{
		Input:              options.RegistryLogins,
		Refusal:            r.refusal(ctx, c),
		RefusesReplacement: true,
		Phase:              reconcile.Host,
		Apply:              r.record,
		BeforeKubelet:      installOnStartingNode(r.host),
	}}
}

// Plan is part of reconcile.Reconciler.
func (r Cluster) Plan(ctx context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	plan := r.PlanBuild(ctx, c)
	if plan == nil {
		return nil, nil
	}

	install := reconcile.Change{Input: options.RegistryLogins, Phase: reconcile.Running, Apply: r.installOnRunningNodes}
	isEdited := !r.spec.Old[options.RegistryLogins].Equal(r.host.registries)
	if !isEdited && !c.Record.Unfinished {
		install.Drift = r.drift(ctx, c)
	}
	return append(plan, install), nil
}

// isInUse reports whether the nodes are to have logins, or may still have some. The old inputs count too, in case the
// record was lost.
func (r Cluster) isInUse(c *observe.Cluster) bool {
	return len(r.host.registries) > 0 || c.Record.NodesHaveLogins || r.spec.Old[options.RegistryLogins] != nil
}

// refusal says why the nodes can't get the logins, or returns nil.
func (r Cluster) refusal(ctx context.Context, c *observe.Cluster) error {
	if len(r.host.registries) == 0 {
		return nil
	}
	if err := checkCluster(r.spec, c); err != nil {
		return fmt.Errorf("%s: %w", options.RegistryLogins, err)
	}

	// A login that has ended must not keep the user from stopping the cluster.
	isEdited := !r.spec.Old[options.RegistryLogins].Equal(r.host.registries)
	if !r.spec.Running && !isEdited {
		return nil
	}
	_, err := r.host.bundle(ctx)
	return err
}

// drift says how the cluster differs from the host's logins, or returns "".
func (r Cluster) drift(ctx context.Context, c *observe.Cluster) string {
	if !r.host.registries.Equal(c.Record.RegistryLogins) {
		return "it has the logins of other registries"
	}
	if c.Status != observe.Running {
		return ""
	}
	wanted, err := r.host.bundle(ctx)
	if err != nil {
		return "" // The refusal reports it.
	}

	for _, machine := range c.RunningMachines() {
		found, err := digestsOn(ctx, c.Machines, machine)
		if err != nil || found != wanted.digests() {
			return fmt.Sprintf("the node %s lacks this machine's current registry logins", machine)
		}
	}
	return ""
}

func (r Cluster) record(_ context.Context, e *reconcile.Env) error {
	return e.Op.Store.Update(func(record *home.Record) {
		record.RegistryLogins = r.host.registries
		record.NodesHaveLogins = true
	})
}

// installOnRunningNodes brings the running nodes up to date. The others get the logins when they start.
func (r Cluster) installOnRunningNodes(ctx context.Context, e *reconcile.Env) error {
	wanted, err := r.host.bundle(ctx)
	if err != nil && !r.spec.Running {
		return nil // The cluster runs only for the sake of another change, and its next start reports the error.
	}
	if err != nil {
		return err
	}

	running := e.Op.Cluster.RunningMachines()
	for _, machine := range running {
		began := time.Now().Truncate(time.Second)
		restarted, err := wanted.install(ctx, e.Op.Cluster.Machines, machine)
		if err != nil {
			return err
		}
		if restarted {
			if err := awaitKubelet(ctx, e.Op, machine, began); err != nil {
				return err
			}
		}
	}

	if len(r.host.registries) > 0 || len(running) < len(e.Op.Cluster.Nodes) {
		return nil
	}
	return e.Op.Store.Update(func(record *home.Record) { record.NodesHaveLogins = false })
}

// awaitKubelet waits until a restarted kubelet has reported. Until then, the API shows the old one's Ready condition.
func awaitKubelet(ctx context.Context, h *operation.Handle, machine string, restarted time.Time) error {
	if h.Cluster.Health.Nodes[machine] == nil {
		return nil // The node has not joined Kubernetes.
	}
	return boot.AwaitKubelets(ctx, h, []string{machine}, restarted)
}

// Import adds registryLogins.
func Import(_ context.Context, c *observe.Cluster, values options.Values) {
	values[options.RegistryLogins] = c.Record.RegistryLogins
}
