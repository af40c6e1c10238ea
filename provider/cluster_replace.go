package provider

import (
	"context"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// A replacement must delete first, because a name can exist only once. We don't ask Pulumi for that
// order: it then closes a dependent Kubernetes provider and still deletes the workloads
// through it, which fails with "the client connection is closing". So Diff notes the cluster that it
// has condemned, Create removes that one first, and Pulumi's own Delete finds it gone.

// condemned is a cluster that this run's Diff has said it will replace.
type condemned struct {
	id    string
	state ClusterState
}

func (r *Cluster) noteVerdict(ctx context.Context, id string, state ClusterState, changes changeSet) {
	if urn := callOf(ctx).urn; changes.replaces() {
		r.condemned.Store(urn, condemned{id, state})
	} else {
		r.condemned.Delete(urn)
	}
}

// removeCondemned returns the clusterId of the cluster that it removed, or "".
func (r *Cluster) removeCondemned(ctx context.Context, manager *cluster.Manager, values options.Values) (string, error) {
	found, replacing := r.condemned.Load(callOf(ctx).urn)
	if !replacing {
		return "", nil
	}
	old := found.(condemned)
	if old.id != values[options.ClusterName].String() {
		// A new name that is taken must not cost the cluster that has the old one.
		if err := manager.CheckFree(ctx, request(ctx, values)); err != nil {
			return "", err
		}
	}
	p.GetLogger(ctx).InfoStatus("Removing the cluster that this one replaces")
	return old.state.ClusterID, r.remove(ctx, old.id, old.state)
}
