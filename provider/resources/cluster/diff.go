package cluster

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/loops"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/replace"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Diff compares the inputs, and also looks at the cluster, so that a plain `pulumi up` heals it.
func (r *Cluster) Diff(ctx context.Context, req infer.DiffRequest[ClusterArgs, ClusterState]) (p.DiffResponse, error) {
	changes := protocol.ChangeSet{}
	goesFirst, err := r.findChanges(ctx, req, changes)
	if err != nil {
		return p.DiffResponse{}, err
	}
	held := req.State.ref(req.State.ClusterName)
	r.Config.Run().Note(protocol.CallOf(ctx).URN, func(seen *instance.Observation) {
		if seen.Diffed, seen.Replaced = true, seen.Declared && changes.Replaces(); !req.State.hasNoCluster() {
			seen.Lineage.Predecessor, seen.Lineage.Home = held, req.State.MinikubeHome
		}
	})
	r.Config.Run().NoteHome(held, req.State.MinikubeHome, nil)
	resp := changes.Response()
	resp.DeleteBeforeReplace = goesFirst
	return resp, nil
}

// findChanges also reports whether Pulumi must delete the cluster before its successor can be built.
func (r *Cluster) findChanges(ctx context.Context, req infer.DiffRequest[ClusterArgs, ClusterState], changes protocol.ChangeSet) (goesFirst bool, err error) {
	site, err := r.Config.Site(req.State.MinikubeHome)
	if err != nil {
		return false, err
	}
	call, log := protocol.CallOf(ctx), protocol.Log(ctx)
	inputs, upgradedOutside := declared(site.Library, call, req.State)
	next := inputs.Next
	replaceOnAnyChange := func() {
		for _, o := range options.All {
			if next.Unknown[o.Name] || !inputs.Old[o.Name].Equal(next.Values[o.Name]) {
				changes.Input(call, o.Name, true)
			}
		}
	}
	if req.State.hasNoCluster() {
		replaceOnAnyChange()
		return false, nil
	}

	c, err := site.Observe(ctx, req.State.ref(req.ID))
	if err != nil {
		return false, explainForeign(ctx, err)
	}
	c.NoteHolder(string(call.URN))
	if first := c.Machines.State(c.Name); c.Presence == observe.Remains && first != job.Missing && first != job.Unknown {
		return false, fmt.Errorf("the nodes of the cluster %q exist, but its profile in %s is missing or damaged. "+
			"Restore the profile, or give the cluster up with `pulumi destroy --target-dependents --target '%s'`", c.Name, site.Home.Dir, call.URN)
	}
	where, configured, err := r.elsewhere(ctx, req.State, c)
	if err != nil {
		return false, err
	}
	if !c.HasData() {
		if where != "" {
			log.Warning(where + ". A new one is made here")
		} else {
			log.Info("The cluster is gone or was never finished, so it is made anew")
		}
		replaceOnAnyChange()
		changes.Drift("clusterId", true)
		return false, nil
	}
	if r.Config.MinikubeHome != "" && configured.Home.Dir != site.Home.Dir {
		changes.Drift("minikubeHome", true)
	}

	plan, err := workflow.Preview(ctx, loops.Resolve(c, inputs), c)
	if err != nil {
		return false, err
	}
	for name, need := range plan.Edits() {
		changes.Input(call, name, need == reconcile.Replace)
	}
	if upgradedOutside {
		log.Warningf("The cluster was upgraded outside Pulumi and stays at %s; declare that kubernetesVersion, or go back with `pulumi up --replace`", c.Version)
		if !call.OldInputs.Get(options.KubernetesVersion).Equals(call.Inputs.Get(options.KubernetesVersion)) {
			changes.Input(call, options.KubernetesVersion, false)
		}
	}
	for _, change := range plan {
		if change.Info != "" && plan.Needs() != reconcile.Replace {
			log.Info(change.Info)
		}
		// An edit's restart covers whatever healing would cost.
		if change.Warning != "" && (change.Edit || plan.Needs() < reconcile.Restart) {
			log.Warning(change.Warning)
		}
	}
	if c.HasFaultInObjects() && next.Values.Running() && next.Values.WaitsUntilUsable() && !changes.Replaces() {
		log.Warning("The cluster is not usable: " + c.Reason + ". A start would not change that, so mend those objects, here or with kubectl")
	}
	current, err := stateOf(c, req.State)
	switch {
	case changes.Replaces():
		warning := lossWarning(c, "The change of "+strings.Join(changes.Replacing(), ", "))
		if goesFirst = replace.GoesFirst(c, next.Values, r.Config.Run().Of(call.URN).Renames); goesFirst {
			warning += fmt.Sprintf(". The %s driver can't set a cluster aside, so Pulumi deletes the old one first", c.Driver)
		}
		log.Warning(warning)
	case plan.Drift() != "":
		if _, declared := plan.Edits()[options.Running]; !declared {
			log.Info("The cluster needs an update: " + plan.Drift())
			changes.Drift("status", false)
		}
	case outdated(req.State, current, next.Values.WaitsUntilUsable()):
		changes.Drift("status", false)
	}
	return goesFirst, err
}

// declared returns the old inputs and the new. A refresh that found an upgrade has changed the old
// ones; going back from it must not count as a wish for a downgrade, which would erase the data.
func declared(library *options.Library, c *protocol.Call, state ClusterState) (_ loops.Inputs, upgradedOutside bool) {
	old, next := library.Parse(protocol.PlainMap(c.OldInputs)).Values, library.Parse(protocol.PlainMap(c.Inputs))
	version := next.Values[options.KubernetesVersion]
	precedes := func(release string) bool {
		_, err := library.Upgrade(release, version)
		return errors.Is(err, options.ErrDowngrade)
	}
	if state.UpgradedFrom != nil && !precedes(*state.UpgradedFrom) && precedes(state.ServerVersion) {
		old[options.KubernetesVersion], upgradedOutside = version, true
	}
	inputs := loops.Inputs{Old: old, Next: next, Ignored: c.Ignored}
	if state.keepsFiles(c) {
		inputs.Kept = []string{options.Files}
	}
	return inputs, upgradedOutside
}

// outdated reports whether the stored outputs need an update. Readiness that nobody waited for
// comes by itself moments after `up`, and is no reason for one.
func outdated(stored, current ClusterState, readinessCounts bool) bool {
	if !readinessCounts && stored.Status != observe.Stopped && stored.Status != observe.Paused && len(stored.NodeList) == len(current.NodeList) {
		current.Status = stored.Status
		for i := range current.NodeList {
			current.NodeList[i].Ready = stored.NodeList[i].Ready
		}
	}
	return !reflect.DeepEqual(stored, current)
}
