package provider

import (
	"context"
	"reflect"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// changeSet builds a diff. Every replacement deletes first, because a name can exist only once.
type changeSet map[string]p.PropertyDiff

// input records a changed input, as added, removed or updated.
func (d changeSet) input(c *call, name string, replace bool) {
	kinds := [2]p.DiffKind{p.Update, p.UpdateReplace}
	if was, is := !c.oldInputs.Get(name).IsNull(), !c.inputs.Get(name).IsNull(); is && !was {
		kinds = [2]p.DiffKind{p.Add, p.AddReplace}
	} else if was && !is {
		kinds = [2]p.DiffKind{p.Delete, p.DeleteReplace}
	}
	kind := kinds[0]
	if replace {
		kind = kinds[1]
	}
	d[name] = p.PropertyDiff{Kind: kind, InputDiff: true}
}

// drift records that the world, and not an input, has changed.
func (d changeSet) drift(output string, replace bool) {
	d[output] = p.PropertyDiff{Kind: p.Update, InputDiff: true}
	if replace {
		d[output] = p.PropertyDiff{Kind: p.UpdateReplace, InputDiff: true}
	}
}

func (d changeSet) response() p.DiffResponse {
	return p.DiffResponse{HasChanges: len(d) > 0, DetailedDiff: d, DeleteBeforeReplace: true}
}

// Diff compares the inputs, and also looks at the cluster, so that a plain `pulumi up` heals it.
func (r *Cluster) Diff(ctx context.Context, req infer.DiffRequest[ClusterArgs, ClusterState]) (p.DiffResponse, error) {
	engine, err := r.config.engine(req.State.MinikubeHome)
	if err != nil {
		return p.DiffResponse{}, err
	}
	call, changes, log := callOf(ctx), changeSet{}, p.GetLogger(ctx)
	old, next := engine.Library.Parse(plainMap(call.oldInputs)).Values, engine.Library.Parse(plainMap(call.inputs))
	replaceOnAnyChange := func() {
		for _, o := range options.All {
			if next.Unknown[o.Name] || !old[o.Name].Equal(next.Values[o.Name]) {
				changes.input(call, o.Name, true)
			}
		}
	}
	if req.State.hasNoCluster() {
		replaceOnAnyChange()
		return changes.response(), nil
	}

	c, err := engine.Observe(ctx, req.State.ref(req.ID))
	if err != nil {
		return p.DiffResponse{}, explainForeign(err)
	}
	if c.Presence != minikube.Present {
		log.Info(map[bool]string{true: "The cluster's creation did not finish", false: "The cluster is gone"}[c.Presence == minikube.HalfBuilt] + ", so it is made anew")
		replaceOnAnyChange()
		changes.drift("clusterId", true)
		return changes.response(), nil
	}
	if configured, err := r.config.engine(""); err != nil {
		return p.DiffResponse{}, err
	} else if r.config.MinikubeHome != "" && configured.Home != engine.Home {
		changes.drift("minikubeHome", true)
	}

	plan, err := engine.Plan(c, old, next)
	if err != nil {
		return p.DiffResponse{}, err
	}
	for name, change := range plan.Changes {
		changes.input(call, name, change == options.Replace)
	}
	for _, note := range plan.Notes {
		log.Warning(note)
	}
	current, err := stateOf(engine, c, req.State)
	switch {
	case plan.Needs(options.Replace):
	case plan.Drift != "":
		if _, declared := plan.Changes["running"]; !declared {
			log.Info("The cluster needs an update: " + plan.Drift)
			changes.drift("status", false)
		}
	case !reflect.DeepEqual(current, req.State):
		changes.drift("status", false)
	}
	return changes.response(), err
}
