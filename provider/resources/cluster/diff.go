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
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Diff compares the inputs, and also observes the cluster, so that a plain `pulumi up` repairs it.
func (r *Cluster) Diff(ctx context.Context, req infer.DiffRequest[Args, State]) (p.DiffResponse, error) {
	resp, err := r.diff(ctx, req)
	if err != nil {
		return p.DiffResponse{}, err
	}

	// Pulumi shows the state neither to the Create of a replacement, nor to the resources on the cluster.
	ref := req.State.ref(req.State.ClusterName)
	r.notes.Update(protocol.CallOf(ctx).URN, func(n *note) {
		n.diffed = true
		n.replaced = n.declared && protocol.ChangeSet(resp.DetailedDiff).Replaces()
		if !req.State.hasNoCluster() {
			n.lineage.Predecessor = ref
			n.lineage.Home = req.State.MinikubeHome
		}
	})
	r.config.Run().NoteCluster(ref, req.State.MinikubeHome)
	return resp, nil
}

func (r *Cluster) diff(ctx context.Context, req infer.DiffRequest[Args, State]) (p.DiffResponse, error) {
	site, err := r.config.Site(req.State.MinikubeHome)
	if err != nil {
		return p.DiffResponse{}, err
	}
	call := protocol.CallOf(ctx)
	inputs, upgradedOutside := parseInputs(site.Library, call, req.State)
	if req.State.hasNoCluster() {
		return replaceOnAnyEdit(call, inputs).Response(), nil
	}

	c, err := site.Observe(ctx, req.State.ref(req.ID))
	if err != nil {
		return p.DiffResponse{}, explainForeign(ctx, err)
	}
	c.NoteHolder(string(call.URN))
	if err := requireProfile(call, site, c); err != nil {
		return p.DiffResponse{}, err
	}
	configured, err := r.config.Site("")
	if err != nil {
		return p.DiffResponse{}, err
	}
	if !c.HasData() {
		return diffMissing(ctx, req.State, inputs, c, configured), nil
	}

	plan, err := workflow.Preview(ctx, loops.Resolve(c, inputs), c)
	if err != nil {
		return p.DiffResponse{}, err
	}
	changes := protocol.ChangeSet{}
	if r.config.MinikubeHome != "" && configured.Home.Dir != site.Home.Dir {
		changes.AddDrift("minikubeHome", protocol.Replace)
	}
	for input, need := range plan.Edits() {
		changes.AddInput(call, input, protocol.ReplaceIf(need == reconcile.Replace))
	}
	if upgradedOutside {
		reportOutsideUpgrade(ctx, c, changes)
	}
	showPlanMessages(ctx, plan)

	if changes.Replaces() {
		return r.replacement(ctx, c, inputs.Next.Values, changes), nil
	}
	if err := diffCondition(ctx, req.State, inputs.Next.Values, c, plan, changes); err != nil {
		return p.DiffResponse{}, err
	}
	return changes.Response(), nil
}

// parseInputs returns the old and the new inputs. It also reports whether the cluster was upgraded outside Pulumi, and
// the program still declares a version from before that. The refresh that found the upgrade has put the higher version
// into the old inputs, so the program would seem to ask for a downgrade, which erases the data. In that case the old
// version is set to the declared one, so that the two show no edit.
func parseInputs(library *options.Library, call *protocol.Call, state State) (loops.Inputs, bool) {
	inputs := loops.Inputs{
		Old:     library.Parse(protocol.PlainMap(call.OldInputs)).Values,
		Next:    library.Parse(protocol.PlainMap(call.Inputs)),
		Ignored: call.Ignored,
	}
	if state.keepsImportedFiles(call) {
		inputs.Kept = []string{options.Files}
	}

	declared := inputs.Next.Values[options.KubernetesVersion]
	upgradedOutside := state.UpgradedFrom != nil &&
		!isDowngrade(library, *state.UpgradedFrom, declared) &&
		isDowngrade(library, state.ServerVersion, declared)
	if upgradedOutside {
		inputs.Old[options.KubernetesVersion] = declared
	}
	return inputs, upgradedOutside
}

// isDowngrade reports whether the declared version is lower than the release.
func isDowngrade(library *options.Library, release string, declared options.Value) bool {
	_, err := library.Upgrade(release, declared)
	return errors.Is(err, options.ErrDowngrade)
}

// replaceOnAnyEdit returns each changed or unknown input as a replacement. With no cluster, nothing can be updated.
func replaceOnAnyEdit(call *protocol.Call, inputs loops.Inputs) protocol.ChangeSet {
	changes := protocol.ChangeSet{}
	for _, option := range options.All {
		name := option.Name
		if inputs.Next.Unknown[name] || !inputs.Old[name].Equal(inputs.Next.Values[name]) {
			changes.AddInput(call, name, protocol.Replace)
		}
	}
	return changes
}

// requireProfile fails if the cluster's nodes exist without a profile. They may hold data, so the user must decide.
func requireProfile(call *protocol.Call, site *observe.Site, c *observe.Cluster) error {
	firstNode := c.Machines.State(c.Name)
	nodesExist := firstNode != job.Missing && firstNode != job.Unknown
	if c.Presence != observe.Remains || !nodesExist {
		return nil
	}
	return fmt.Errorf("the nodes of the cluster %q exist, but its profile in %s is missing or damaged. "+
		"Restore the profile, or give the cluster up with `pulumi destroy --target-dependents --target '%s'`",
		c.Name, site.Home.Dir, call.URN)
}

// diffMissing returns the diff of a cluster that has no data on this machine, which is always a replacement.
func diffMissing(
	ctx context.Context, state State, inputs loops.Inputs, c *observe.Cluster, configured *observe.Site,
) p.DiffResponse {
	if state.mayRunElsewhere(ctx, c, configured) {
		protocol.Log(ctx).Warning(state.describeLocation(c) + ". A new one is made here")
	} else {
		protocol.Log(ctx).Info("The cluster is gone or was never finished, so a new one is made")
	}

	changes := replaceOnAnyEdit(protocol.CallOf(ctx), inputs)
	changes.AddDrift("clusterId", protocol.Replace)
	return changes.Response()
}

// reportOutsideUpgrade warns that the cluster keeps its higher version. If a refresh has just put that version into the
// old inputs, it asks for an update, which stores the program's version again.
func reportOutsideUpgrade(ctx context.Context, c *observe.Cluster, changes protocol.ChangeSet) {
	protocol.Log(ctx).Warningf("The cluster was upgraded outside Pulumi and stays at %s; "+
		"declare that kubernetesVersion, or go back with `pulumi up --replace`", c.Version)

	call := protocol.CallOf(ctx)
	if call.Changed(options.KubernetesVersion) {
		changes.AddInput(call, options.KubernetesVersion, protocol.InPlace)
	}
}

// showPlanMessages shows what the reconcilers have to say about their changes.
func showPlanMessages(ctx context.Context, plan reconcile.Plan) {
	log := protocol.Log(ctx)
	for _, change := range plan {
		if change.Info != "" && plan.Needs() != reconcile.Replace {
			log.Info(change.Info)
		}

		// A repair costs the user nothing more if an edit restarts or replaces the cluster anyway.
		coveredByEdit := !change.Edit && plan.Needs() >= reconcile.Restart
		if change.Warning != "" && !coveredByEdit {
			log.Warning(change.Warning)
		}
	}
}

// replacement warns that the changes erase the cluster's data. It has Pulumi delete the old cluster first if that can't
// make way for the new one.
func (r *Cluster) replacement(
	ctx context.Context, c *observe.Cluster, values options.Values, changes protocol.ChangeSet,
) p.DiffResponse {
	resp := changes.Response()
	renames := r.notes.Of(protocol.CallOf(ctx).URN).renames
	resp.DeleteBeforeReplace = replace.GoesFirst(c, values, renames)

	warning := dataLossWarning(c, "The change of "+strings.Join(changes.Replacing(), ", "))
	if resp.DeleteBeforeReplace {
		warning += fmt.Sprintf(
			". The %s driver can't set a cluster aside, so Pulumi deletes the old one first", c.Driver)
	}
	protocol.Log(ctx).Warning(warning)
	return resp
}

// dataLossWarning says what causes a replacement, and what the user loses by it.
func dataLossWarning(c *observe.Cluster, cause string) string {
	return fmt.Sprintf("%s replaces the cluster %q. Its data will be erased: workloads, volumes and images",
		cause, c.Name)
}

// diffCondition asks for an update if the cluster needs a repair, or its stored outputs are out of date.
func diffCondition(
	ctx context.Context, stored State, values options.Values, c *observe.Cluster, plan reconcile.Plan,
	changes protocol.ChangeSet,
) error {
	log := protocol.Log(ctx)
	mustBeUsable := values.Running() && values.WaitsUntilUsable()
	if mustBeUsable && c.HasFaultInObjects() {
		log.Warning("The cluster is not usable: " + c.Reason +
			". A start would not change that, so fix those objects, in the program or with kubectl")
	}

	current, err := stateOf(c, stored)
	if err != nil {
		return err
	}

	if drift := plan.Drift(); drift != "" {
		// If the program has changed the input running, the cluster is expected to differ, and gets an update anyway.
		if _, runningEdited := plan.Edits()[options.Running]; !runningEdited {
			log.Info("The cluster needs an update: " + drift)
			changes.AddDrift("status", protocol.InPlace)
		}
		return nil
	}

	if outputsDiffer(stored, current, values.WaitsUntilUsable()) {
		changes.AddDrift("status", protocol.InPlace)
	}
	return nil
}

// outputsDiffer reports whether the stored outputs need an update. If `pulumi up` did not wait for the nodes, they
// become ready by themselves moments later, and that alone is no reason for an update.
func outputsDiffer(stored, current State, waitsUntilUsable bool) bool {
	wasStarted := stored.Status != observe.Stopped && stored.Status != observe.Paused
	sameNodeCount := len(stored.NodeList) == len(current.NodeList)
	if !waitsUntilUsable && wasStarted && sameNodeCount {
		current.Status = stored.Status
		for i := range current.NodeList {
			current.NodeList[i].Ready = stored.NodeList[i].Ready
		}
	}
	return !reflect.DeepEqual(stored, current)
}
