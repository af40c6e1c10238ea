package provider

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Diff compares the inputs, and also looks at the cluster, so that a plain `pulumi up` heals it.
func (r *Cluster) Diff(ctx context.Context, req infer.DiffRequest[ClusterArgs, ClusterState]) (p.DiffResponse, error) {
	changes := changeSet{}
	var goesFirst bool
	if err := r.findChanges(ctx, req, changes, &goesFirst); err != nil {
		return p.DiffResponse{}, err
	}
	r.config.run.note(callOf(ctx).urn, func(seen *observation) { seen.held, seen.replaced = &req.State, seen.declared && changes.replaces() })
	r.config.run.noteHome(req.State, nil)
	resp := changes.response()
	resp.DeleteBeforeReplace = goesFirst
	return resp, nil
}

func (r *Cluster) findChanges(ctx context.Context, req infer.DiffRequest[ClusterArgs, ClusterState], changes changeSet, goesFirst *bool) error {
	manager, err := r.config.manager(req.State.MinikubeHome)
	if err != nil {
		return err
	}
	call, log := callOf(ctx), p.GetLogger(ctx)
	old, next, upgradedOutside := declared(manager.Library, call, req.State)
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
		return explainForeign(ctx, err)
	}
	c.NoteHolder(string(call.urn))
	if c.Presence == cluster.Remains && c.HasFirstNode() {
		return fmt.Errorf("the nodes of the cluster %q exist, but its profile in %s is missing or damaged. "+
			"Restore the profile, or give the cluster up with `pulumi destroy --target-dependents --target '%s'`", c.Name, manager.Home.Dir, call.urn)
	}
	where, configured, err := r.elsewhere(ctx, req.State, c)
	if err != nil {
		return err
	}
	if !c.Whole() {
		if where != "" {
			log.Warning(where + ". A new one is made here")
		} else {
			log.Info("The cluster is gone or was never finished, so it is made anew")
		}
		replaceOnAnyChange()
		changes.drift("clusterId", true)
		return nil
	}
	if r.config.MinikubeHome != "" && configured.Home.Dir != manager.Home.Dir {
		changes.drift("minikubeHome", true)
	}

	plan, err := planOf(ctx, manager, c, req.State, old, next)
	if err != nil {
		return err
	}
	for name, change := range plan.Changes {
		changes.input(call, name, change == options.Replace)
	}
	if upgradedOutside {
		log.Warningf("The cluster was upgraded outside Pulumi and stays at %s; declare that kubernetesVersion, or go back with `pulumi up --replace`", c.Version)
		if !call.oldInputs.Get(options.KubernetesVersion).Equals(call.inputs.Get(options.KubernetesVersion)) {
			changes.input(call, options.KubernetesVersion, false)
		}
	}
	if plan.Files != nil {
		log.Info(oplog.Redactor(call.secrets())("New or changed files: " + strings.Join(plan.Files, ", ")))
	}
	for _, note := range plan.Notes {
		log.Warning(note)
	}
	if c.FaultInObjects() && next.Values.Running() && next.Values.WaitsUntilUsable() && !changes.replaces() {
		log.Warning("The cluster is not usable: " + c.Trouble + ". A start would not change that, so mend those objects, here or with kubectl")
	}
	current, err := stateOf(manager, c, req.State)
	switch {
	case changes.replaces():
		warning := lossWarning(c, "The change of "+strings.Join(changes.replacing(), ", "))
		if *goesFirst = c.GoesFirst(next.Values, r.config.run.of(call.urn).renames); *goesFirst {
			warning += fmt.Sprintf(". The %s driver can't set a cluster aside, so Pulumi deletes the old one first", c.Driver)
		}
		log.Warning(warning)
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

// declared returns the old inputs and the new. A refresh that found an upgrade has changed the old
// ones; going back from it must not count as a wish for a downgrade, which would erase the data.
func declared(library *options.Library, c *call, state ClusterState) (old options.Values, next *options.Parsed, upgradedOutside bool) {
	old, next = library.Parse(plainMap(c.oldInputs)).Values, library.Parse(plainMap(c.inputs))
	version := next.Values[options.KubernetesVersion]
	precedes := func(release string) bool {
		_, err := library.Upgrade(release, version)
		return errors.Is(err, options.ErrDowngrade)
	}
	if state.UpgradedFrom != nil && !precedes(*state.UpgradedFrom) && precedes(state.ServerVersion) {
		old[options.KubernetesVersion], upgradedOutside = version, true
	}
	return old, next, upgradedOutside
}

// planOf returns what the change needs, and fails on one that must not or can't be made.
func planOf(ctx context.Context, manager *cluster.Manager, c *cluster.Cluster, state ClusterState, old options.Values, next *options.Parsed) (*cluster.Plan, error) {
	ignored, kept := callOf(ctx).ignored, *next
	kept.Values = c.KeepIgnored(next.Values, ignored)
	if state.keepsFiles(callOf(ctx)) {
		kept.Values = c.KeepFiles(kept.Values)
	}
	plan, err := manager.Plan(c, c.KeepIgnored(old, ignored), &kept)
	if err != nil {
		return nil, err
	}
	return plan, c.CheckPlan(ctx, plan, &kept)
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
