package minikube

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Update brings a cluster from any state to the request, in place. old is what was last declared.
func (e *Engine) Update(ctx context.Context, ref Ref, old options.Values, request Request) (*Cluster, error) {
	return e.operate(ctx, "update", ref, request, func(op *operation) error {
		if err := op.open(ctx); err != nil {
			return err
		}
		plan, err := e.Plan(op.c, old, &options.Parsed{Values: op.Values})
		if err != nil {
			return err
		}
		if plan.Needs(options.Replace) {
			return errors.New("the change now needs a new cluster, which the preview did not show; run `pulumi up` again")
		}
		op.c.record.StartArgs, op.c.record.Tracked = op.startArgs(), true
		if plan.Drift == "" && !plan.Needs(options.Live) && !plan.Needs(options.Restart) {
			return op.saveRecord()
		}
		if op.c.Access != nil {
			if _, err := e.kubeconfig.survey(ref.Name, op.c.record.Server, e.contextEntries(op.c).cluster.Server); err != nil {
				return err
			}
		}
		if err := op.stage(plan, old); err != nil {
			return err
		}
		return op.converge(ctx, plan, op.addonChange(old, false))
	})
}

// stage writes the plan's changes into the profile, and records them as pending.
func (op *operation) stage(plan *Plan, old options.Values) error {
	c := op.c
	// HA has no such settings that change in place, and its first API server would wait for a quorum.
	op.reapply = len(c.record.Pending) > 0 && !isHA(c.profile)
	c.record.Unfinished, c.record.Pending = true, nil
	for _, name := range slices.Sorted(maps.Keys(plan.Changes)) {
		o := options.Named(name)
		switch {
		case plan.Changes[name] == options.Operation:
			continue
		case name == "kubernetesVersion":
			c.record.PriorVersion = c.settledVersion()
			target, err := op.Library.Upgrade(c.record.PriorVersion, op.Values[name])
			if err != nil {
				return err
			}
			c.profile.KubernetesConfig.KubernetesVersion = target
		case o.Field == "":
			continue
		default:
			stored, _ := op.stored(c, o)
			if err := store(c.profile, o, op.withAutomatic(o, op.Library.Effective(op.Values, name), stored, old[name])); err != nil {
				return err
			}
		}
		c.record.Pending = append(c.record.Pending, name)
	}
	c.record.Addons = union(c.record.Addons, old["addons"])
	// The record goes first: a pending option that is not in the profile yet is only staged again.
	if err := op.saveRecord(); err != nil {
		return err
	}
	return op.saveProfile()
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// converge does whatever the staged cluster still needs.
func (op *operation) converge(ctx context.Context, plan *Plan, addons addonChange) error {
	restart := plan.Needs(options.Restart)
	recertify := slices.ContainsFunc(certificateOptions, func(name string) bool { return slices.Contains(op.c.record.Pending, name) })
	resized := len(op.c.members()) != op.Values.NodeCount() || op.c.record.Joining != ""
	if !op.Values.Running() && !restart && !recertify && !resized && addons.none() {
		return op.finish(ctx)
	}

	if err := op.dropLostNodes(ctx, op.c.profile.Nodes); err != nil {
		return err
	}
	if op.c.client != nil {
		// With some values of wait, minikube's start would wait for a node that only this brings back.
		if err := op.repairNodes(ctx, op.c.profile.Nodes); err != nil {
			return err
		}
	}
	if restart && op.c.Status != Stopped {
		if err := op.stop(ctx); err != nil {
			return err
		}
	}
	if recertify {
		if err := op.forgetServerCertificates(); err != nil {
			return err
		}
	}
	if recertify || op.c.needsStart(op.Values) {
		if err := op.start(ctx); err != nil {
			return err
		}
	}
	op.c.record.PriorVersion = ""
	if err := op.saveRecord(); err != nil {
		return err
	}
	if err := op.repairNodes(ctx, op.c.profile.Nodes); err != nil {
		return err
	}
	if err := op.resize(ctx, "", op.Values.NodeCount()); err != nil {
		return err
	}
	return op.settle(ctx, addons)
}

// forgetServerCertificates removes minikube's cached ones. It would find one for an earlier set of
// names, and not install it.
func (op *operation) forgetServerCertificates() error {
	files, err := os.ReadDir(op.profilePath(op.c.Name))
	for _, file := range files {
		if cached, _ := filepath.Match("apiserver.crt.*", file.Name()); cached {
			err = errors.Join(err, os.Remove(op.profilePath(op.c.Name, file.Name())))
		}
	}
	return err
}

// settle takes a started cluster to the end of a create or an update.
func (op *operation) settle(ctx context.Context, addons addonChange) error {
	if hasKubernetes(op.c.profile) {
		if err := op.awaitAPI(ctx); err != nil {
			return err
		}
		// The context comes first, so that a cluster that gets no further can be looked into.
		if err := op.mergeContext(); err != nil {
			return err
		}
		if err := op.applyAddons(ctx, addons); err != nil {
			return err
		}
		if WaitsUntilUsable(op.Values) {
			nodes := op.c.members()
			if op.started {
				nodes = op.c.profile.Nodes
			}
			if err := op.awaitUsable(ctx, op.c, nodes); err != nil {
				return err
			}
			op.dropStandIn(ctx)
			op.c.Status, op.c.Trouble = Running, ""
			op.note("the cluster is usable")
		}
		if slices.Contains(op.Values["wait"], "all") {
			if err := op.awaitAddonWorkloads(ctx); err != nil {
				return err
			}
		}
	}
	return op.finish(ctx)
}

// finish leaves the cluster running or stopped, as declared, and the record clean.
func (op *operation) finish(ctx context.Context) error {
	if !op.Values.Running() && op.c.Status != Stopped {
		if err := op.stop(ctx); err != nil {
			return err
		}
	}
	// A stopped cluster may have no address to write.
	if access := op.c.Access; access != nil && len(op.c.record.Pending) > 0 && op.c.Status == Stopped && !access.Movable {
		if err := op.mergeContext(); err != nil {
			return err
		}
	}
	op.c.record.Unfinished, op.c.record.Pending = false, nil
	return op.saveProfile()
}

func (op *operation) mergeContext() error {
	record := op.c.record
	entries := op.contextEntries(op.c)
	merged := record.Server
	record.Kubeconfigs, record.Server = union(record.Kubeconfigs, op.kubeconfig), entries.cluster.Server
	if err := op.saveRecord(); err != nil {
		return err
	}
	renewNamespace := !record.Tracked || slices.Contains(record.Pending, "namespace")
	return op.kubeconfig.merge(op.c.Name, merged, entries, op.Values["keepContext"], renewNamespace)
}
