// Package fromsnapshot creates a cluster from a snapshot.
//
// A restore is a first start whose node gets the saved data in place of the preload. kubeadm then
// sets a control plane up on it, with new keys, and the saved objects are fitted to the new node.
// All that comes before the cluster counts as built, so one that is interrupted begins again.
package fromsnapshot

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/vmpath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// Restore is the boot.Seed of such a start, and the reconciler that waits for the saved workloads.
type Restore struct {
	*origin
	// staged is set while the data in the node's volume is whole.
	staged bool
	// beside holds what runs along with minikube.
	beside sync.WaitGroup
	// node is the cluster as it was seen during the hold. The rest is set from then on.
	node      *observe.Cluster
	api       *kube.Client
	rebinding *kube.Rebinding
	// webhooks are the workloads that serve admission webhooks. It is set once those are narrowed.
	webhooks kube.Workloads
	// unadjust takes what served only the first start out of the profile.
	unadjust func(*config.KubernetesConfig)
	// running is false when the program wants the new cluster stopped.
	running bool
	// listed are the program's addons.
	listed []string
}

// ID tells its origin from any other.
func (r *Restore) ID() string { return r.id }

// Wait is part of boot.Seed.
func (r *Restore) Wait() { r.beside.Wait() }

//go:embed forget_server.sh
var forgetServerScript string

// Follow is part of boot.Seed.
func (r *Restore) Follow(ctx context.Context, e job.Event, look boot.Look, abort context.CancelCauseFunc) error {
	if e.Type != job.EventVolume && e.Type != job.EventHold {
		return nil
	}
	c := look(ctx)
	if c == nil || r.rebinding != nil {
		return errors.New("lost the node that was to have the snapshot's data")
	}
	r.beside.Wait()
	if e.Type == job.EventVolume {
		// This try overlaps the boot. It fails where minikube has settled on another name for the base image.
		c.Log.Status("Unpacking the snapshot")
		r.beside.Go(func() {
			err := r.stage(ctx, c)
			// On a full disk the node's runtime would fail first, and not say why.
			if r.staged = err == nil; err != nil && strings.Contains(err.Error(), "No space left on device") {
				abort(fmt.Errorf("unpacking the snapshot: %w", err))
			}
		})
		return nil
	}
	err := step.If(!r.staged, func(ctx context.Context) error { return r.stage(ctx, c) })(ctx)
	if err == nil {
		c.Log.Status("Giving the node the snapshot's data")
		err = c.Machines.Volumes().Contents().UseStaged(ctx)
	}
	if err != nil {
		return fmt.Errorf("unpacking the snapshot: %w", err)
	}
	r.node, r.rebinding = c, &kube.Rebinding{From: r.Name, To: c.Name, Address: c.Nodes[0].IP}
	r.beside.Go(func() {
		if _, err := c.Machines.Shell(ctx, c.Name, forgetServerScript, vmpath.GuestKubernetesCertsDir); err != nil {
			c.Log.Notef("the saved API server's lease is left to run out: %v", err)
		}
	})
	// The sooner the saved pods go, the less the new node does for them.
	r.beside.Go(func() {
		_ = wait.PollUntilContextCancel(ctx, operation.PollInterval/2, false, func(ctx context.Context) (bool, error) { return r.rebind(ctx) == nil, nil })
	})
	return nil
}

func (r *Restore) rebind(ctx context.Context) (err error) {
	c := r.node
	if r.api == nil {
		if r.api, err = c.Connect(ctx); err != nil {
			return err
		}
	}
	// This comes first, since kubeadm and minikube are about to write objects that a webhook may have to admit.
	if r.webhooks == nil {
		webhooks, err := r.api.NarrowAdmission(ctx)
		if err != nil {
			return err
		}
		r.webhooks = webhooks
	}
	if r.rebinding.CACertificate == "" {
		if r.rebinding.HostAddress, err = c.Machines.Shell(ctx, c.Name, `awk -v name="$1" '$2 == name { print $1; exit }' /etc/hosts`, constants.HostAlias); err != nil {
			return err
		}
		path, _, _ := c.Credentials()
		authority, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		r.rebinding.CACertificate = string(authority)
	}
	return r.rebinding.Run(ctx, r.api)
}

// Finish completes what ran beside minikube.
func (r *Restore) Finish(ctx context.Context, h *operation.Handle) error {
	if r.rebinding == nil {
		return errors.New("minikube made the cluster without the snapshot's data")
	}
	r.rebinding.GiveUp = func(pod string, refusal error) {
		h.Cluster.Log.Warning(fmt.Sprintf("The pod %s can't be made again: %v", pod, refusal))
		delete(r.workloads(), pod)
	}
	err := h.Poll(ctx, func(ctx context.Context) string {
		if err := r.rebind(ctx); err != nil {
			return oplog.WithCause("the saved objects are not all fitted to the new node", err)
		}
		return ""
	})
	if err != nil {
		return err
	}
	if quiet := r.node.DisableCoreDNSLog; quiet != r.QuietDNS {
		if err := r.api.LogQueries(ctx, !quiet); err != nil {
			return err
		}
	}
	return step.Run(ctx, step.On(h, r.reinstateAdmission), step.On(h, r.disown), h.Store.Edit(r.configure), h.Store.Note(r.record))
}

// reinstateAdmission puts the webhooks and policies back in force, once the webhooks answer.
func (r *Restore) reinstateAdmission(ctx context.Context, h *operation.Handle) error {
	if len(r.webhooks) > 0 {
		h.Amend(func(c *observe.Cluster) { c.API = r.api })
		if err := boot.AwaitWorkloads(ctx, h, kube.Comeback{Pods: r.webhooks, Missing: true}); err != nil {
			return err
		}
	}
	return r.api.WidenAdmission(ctx)
}

// disown waits for admission webhooks, which answer once their pods run. What they refuse is no reason to give the cluster up.
func (r *Restore) disown(ctx context.Context, h *operation.Handle) error {
	var last error
	err := h.Poll(ctx, func(ctx context.Context) string {
		if last = r.api.ReleaseOwnership(ctx); last != nil && !kube.IsRefusal(last) {
			return oplog.WithCause("the saved objects are not all free of their stack", last)
		}
		return ""
	})
	if err != nil && !errors.Is(err, operation.ErrTimedOut) {
		return err
	}
	if failure := cmp.Or(err, last); failure != nil {
		h.Cluster.Log.Warning("Some objects still belong to the stack that saved them, so a change to them may conflict: " + failure.Error())
	}
	return nil
}

// workloads returns those that were ready when the cluster was saved. Without the manifest's count, their pods tell.
func (r *Restore) workloads() kube.Workloads {
	if r.Workloads == nil {
		return r.rebinding.Ready
	}
	return r.Workloads
}

// Plan is part of reconcile.Reconciler.
func (r *Restore) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if r.rebinding == nil || !r.running {
		return nil, nil
	}
	return []reconcile.Change{{Input: options.FromSnapshot, Phase: reconcile.Usable, Apply: func(ctx context.Context, e *reconcile.Env) error {
		ready := r.workloads()
		if c.Record.Balancer == nil && r.Balancer.IsValid() {
			maps.DeleteFunc(ready, func(name string, _ int) bool { return strings.HasPrefix(name, linked.BalancerNamespace+"/") })
		}
		return boot.AwaitWorkloads(ctx, e.Op, kube.Comeback{Pods: ready, Missing: true})
	}}}, nil
}
