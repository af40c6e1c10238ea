// Package fromsnapshot creates a cluster from a snapshot.
//
// A restore is a first start whose node gets the saved data in place of the preload. kubeadm then sets up a control
// plane on that data, with new keys, and the saved objects are changed to fit the new node. The cluster counts as built
// only after all that, so a restore that is interrupted begins again.
package fromsnapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"strings"
	"sync"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// Restore is the boot.Seed of such a start, and the reconciler that waits for the saved workloads.
type Restore struct {
	*origin
	// running is false when the program wants the new cluster stopped.
	running bool

	// Adjust sets the next two fields.

	// listedAddons are the addons that the program lists.
	listedAddons []string
	// undoAdjustments takes out of the profile what served only the first start.
	undoAdjustments func(*config.KubernetesConfig)

	// background has the work that runs while minikube starts the node.
	background sync.WaitGroup
	// staged is set once all the saved data is in the node's volume.
	staged bool

	// The other fields are set once the node uses the saved data.

	// cluster is the observation from when minikube held the node.
	cluster   *observe.Cluster
	api       *kube.Client
	rebinding *kube.Rebinding
	// webhooks are the workloads that serve admission webhooks. It is nil until those webhooks are narrowed.
	webhooks kube.Workloads
}

// Open opens what the input fromSnapshot names, and returns nil if that input is not set. It also returns the inputs
// that count for the new cluster, which include the saved settings.
func Open(ctx context.Context, site *observe.Site, given *options.Parsed) (*Restore, *options.Parsed, error) {
	if given.Values[options.FromSnapshot] == nil {
		return nil, given, nil
	}
	ref, err := refOf(given.Values)
	if err != nil {
		return nil, nil, fmt.Errorf("fromSnapshot: %w", err)
	}
	from, err := openOrigin(ctx, site, ref)
	if snapshot.IsPassphraseError(err) {
		return nil, nil, fmt.Errorf("fromSnapshotPassphrase: %s %w; give the one that it was saved with", ref.Path, err)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("fromSnapshot: %s %w. "+
			"Give a whole snapshot, or remove fromSnapshot to create an empty cluster", ref.Path, err)
	}

	inputs := rules.Restoring(site.Library, from.Settings, from.Driver, given)
	if err := checkRestorable(from.Manifest, ref.Path, inputs); err != nil {
		from.Close()
		return nil, nil, err
	}
	return &Restore{origin: from, running: inputs.Values.Running()}, inputs, nil
}

// checkRestorable returns every reason why the saved cluster can't be restored on this machine with these inputs.
func checkRestorable(saved snapshot.Manifest, path string, inputs *options.Parsed) error {
	var failures []error
	if saved.Architecture != runtime.GOARCH {
		failures = append(failures, fmt.Errorf("fromSnapshot: %s was saved on %q, and this machine is %s; "+
			"use a snapshot from this architecture", path, saved.Architecture, runtime.GOARCH))
	}
	if options.CheckName(saved.Name) != nil {
		failures = append(failures, errors.New("fromSnapshot: the saved cluster has a name that is not valid"))
	}
	for _, conflict := range inputs.Failures {
		failures = append(failures, fmt.Errorf("%s: %s", conflict.Property, conflict.Reason))
	}
	return errors.Join(failures...)
}

// ID returns a text that tells this restore's snapshot, or its cluster that is set aside, from any other.
func (r *Restore) ID() string { return r.id }

// Plan is part of reconcile.Reconciler.
func (r *Restore) Plan(context.Context, *observe.Cluster) ([]reconcile.Change, error) {
	if r.rebinding == nil || !r.running {
		return nil, nil
	}
	return []reconcile.Change{{Input: options.FromSnapshot, Phase: reconcile.Usable, Apply: r.awaitWorkloads}}, nil
}

// awaitWorkloads waits for the saved workloads. That leaves out MetalLB's, if the new cluster has no load balancer.
func (r *Restore) awaitWorkloads(ctx context.Context, e *reconcile.Env) error {
	expected := r.savedWorkloads()
	balancerRemoved := r.Balancer.IsValid() && e.Op.Cluster.Record.Balancer == nil
	if balancerRemoved {
		maps.DeleteFunc(expected, func(name string, _ int) bool {
			return strings.HasPrefix(name, linked.BalancerNamespace+"/")
		})
	}
	return boot.AwaitWorkloads(ctx, e.Op, kube.Comeback{Pods: expected, Missing: true})
}

// savedWorkloads returns the workloads that were ready when the cluster was saved. If the manifest has no count of
// them, the saved pods tell.
func (r *Restore) savedWorkloads() kube.Workloads {
	if r.Workloads == nil {
		return r.rebinding.Ready
	}
	return r.Workloads
}
