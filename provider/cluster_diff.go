package provider

import (
	"context"
	"fmt"
	"reflect"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Diff compares the inputs, and also looks at the cluster, so that a plain `pulumi up` heals it.
func (r *Cluster) Diff(ctx context.Context, req infer.DiffRequest[ClusterArgs, ClusterState]) (p.DiffResponse, error) {
	changes := changeSet{}
	if err := r.findChanges(ctx, req, changes); err != nil {
		return p.DiffResponse{}, err
	}
	r.noteVerdict(ctx, req.ID, req.State, changes)
	return changes.response(), nil
}

func (r *Cluster) findChanges(ctx context.Context, req infer.DiffRequest[ClusterArgs, ClusterState], changes changeSet) error {
	manager, err := r.config.manager(req.State.MinikubeHome)
	if err != nil {
		return err
	}
	call, log := callOf(ctx), p.GetLogger(ctx)
	old, next := manager.Library.Parse(plainMap(call.oldInputs)).Values, manager.Library.Parse(plainMap(call.inputs))
	replaceOnAnyChange := func() {
		for _, o := range options.All {
			if next.Unknown[o.Name] || !old[o.Name].Equal(next.Values[o.Name]) {
				changes.input(call, o.Name, true)
			}
		}
	}
	if req.State.hasNoCluster() {
		replaceOnAnyChange()
		return nil
	}

	c, err := manager.Observe(ctx, req.State.ref(req.ID))
	if err != nil {
		return explainForeign(err)
	}
	if c.Presence == cluster.Remains && c.HasFirstNode() {
		return fmt.Errorf("the nodes of the cluster %q exist, but its profile in %s is missing or damaged. "+
			"Restore the profile, or give the cluster up with `pulumi destroy`", c.Name, manager.Home.Dir)
	}
	if c.Presence != cluster.Present {
		log.Info("The cluster is gone or was never finished, so it is made anew")
		replaceOnAnyChange()
		changes.drift("clusterId", true)
		return nil
	}
	if configured, err := r.config.manager(""); err != nil {
		return err
	} else if r.config.MinikubeHome != "" && configured.Home.Dir != manager.Home.Dir {
		changes.drift("minikubeHome", true)
	}

	plan, err := manager.Plan(c, old, next)
	if err != nil {
		return err
	}
	for name, change := range plan.Changes {
		changes.input(call, name, change == options.Replace)
	}
	for _, note := range plan.Notes {
		log.Warning(note)
	}
	current, err := stateOf(manager, c, req.State)
	switch {
	case changes.replaces():
	case plan.Drift != "":
		if _, declared := plan.Changes[options.Running]; !declared {
			log.Info("The cluster needs an update: " + plan.Drift)
			changes.drift("status", false)
		}
	case outdated(req.State, current, next.Values.WaitsUntilUsable()):
		changes.drift("status", false)
	}
	return err
}

// outdated reports whether the stored outputs need an update. Readiness that nobody waited for
// comes by itself moments after `up`, and is no reason for one.
func outdated(stored, current ClusterState, readinessCounts bool) bool {
	if !readinessCounts && stored.Status != cluster.Stopped && stored.Status != cluster.Paused && len(stored.NodeList) == len(current.NodeList) {
		current.Status = stored.Status
		for i := range current.NodeList {
			current.NodeList[i].Ready = stored.NodeList[i].Ready
		}
	}
	return !reflect.DeepEqual(stored, current)
}
