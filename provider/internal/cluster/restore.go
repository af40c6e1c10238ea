package cluster

import (
	"cmp"
	"context"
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

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog"
)

// A restore is a first start whose node gets the saved data in place of the preload. kubeadm then
// sets a control plane up on it, with new keys, and the saved objects are fitted to the new node.
// All that comes before the cluster counts as built, so one that is interrupted begins again.

// restore is that part of a build.
type restore struct {
	*origin
	// staged is set while the data in the node's volume is whole.
	staged bool
	// beside holds what runs along with minikube.
	beside sync.WaitGroup
	// node is the cluster as it was seen during the hold. The rest is set from then on.
	node      *Cluster
	api       *kube.Client
	rebinding *kube.Rebinding
	// unadjust takes what served only the first start out of the profile.
	unadjust func(*config.KubernetesConfig)
}

// follow takes each event of that start. look sees the cluster as minikube has made it so far.
func (r *restore) follow(ctx context.Context, e job.Event, look func(context.Context) *Cluster, abort context.CancelCauseFunc) error {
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
		c.log.Status("Unpacking the snapshot")
		r.beside.Go(func() {
			err := r.stage(ctx, c)
			// On a full disk the node's runtime would fail first, and not say why.
			if r.staged = err == nil; err != nil && strings.Contains(err.Error(), "No space left on device") {
				abort(fmt.Errorf("unpacking the snapshot: %w", err))
			}
		})
		return nil
	}
	err := when(!r.staged, func(ctx context.Context) error { return r.stage(ctx, c) })(ctx)
	if err == nil {
		c.log.Status("Giving the node the snapshot's data")
		err = c.machines.Volumes().Adopt(ctx)
	}
	if err != nil {
		return fmt.Errorf("unpacking the snapshot: %w", err)
	}
	r.node, r.rebinding = c, &kube.Rebinding{From: r.Name, To: c.Name, Address: c.Config.Nodes[0].IP}
	r.beside.Go(func() { c.forgetSavedServer(ctx) })
	// The sooner the saved pods go, the less the new node does for them.
	r.beside.Go(func() {
		_ = wait.PollUntilContextCancel(ctx, pollInterval/2, false, func(ctx context.Context) (bool, error) { return r.rebind(ctx) == nil, nil })
	})
	return nil
}

// forgetServerScript takes the API servers' leases, "/registry/masterleases/", out of etcd. The saved one
// would keep its address behind the API's Service for half a minute.
const forgetServerScript = `cd "$1/etcd" 2>/dev/null && curl --silent --fail --noproxy '*' --max-time 5 \
  --cacert ca.crt --cert healthcheck-client.crt --key healthcheck-client.key https://127.0.0.1:2379/v3/kv/deleterange \
  --data "{\"key\": \"$(printf /registry/masterleases/ | base64)\", \"range_end\": \"$(printf /registry/masterleases0 | base64)\"}"`

// forgetSavedServer is tried until etcd answers, which is before the new API server does.
func (c *Cluster) forgetSavedServer(ctx context.Context) {
	const whileEtcdStarts = `for _ in {1..600}; do (: </dev/tcp/127.0.0.1/2379) 2>/dev/null && break; sleep 0.2; done; `
	if _, err := c.machines.Shell(ctx, c.Name, whileEtcdStarts+forgetServerScript, vmpath.GuestKubernetesCertsDir); err != nil {
		c.log.Notef("the saved API server's lease is left to run out: %v", err)
	}
}

func (r *restore) rebind(ctx context.Context) (err error) {
	c := r.node
	if r.api == nil {
		if r.api, err = c.target().Connect(ctx); err != nil {
			return err
		}
	}
	if r.rebinding.Authority == "" {
		if _, err := r.api.Version(ctx); err != nil {
			return err
		}
		const hostScript = `awk -v name="$1" '$2 == name { print $1; exit }' /etc/hosts`
		if r.rebinding.HostAddress, err = c.machines.Shell(ctx, c.Name, hostScript, constants.HostAlias); err != nil {
			return err
		}
		path, _, _ := c.Credentials()
		authority, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		r.rebinding.Authority = string(authority)
	}
	return r.rebinding.Run(ctx, r.api)
}

// finish completes what ran beside minikube.
func (r *restore) finish(ctx context.Context, w waiter) error {
	if r.rebinding == nil {
		return errors.New("minikube made the cluster without the snapshot's data")
	}
	r.rebinding.GiveUp = func(pod string, refusal error) {
		w.c.log.Warning(fmt.Sprintf("The pod %s can't be made again: %v", pod, refusal))
		delete(r.workloads(), pod)
	}
	err := w.poll(ctx, func(ctx context.Context) string {
		if err := r.rebind(ctx); err != nil {
			return oplog.WithCause("the saved objects are not all fitted to the new node", err)
		}
		return ""
	})
	if err != nil {
		return err
	}
	if quiet := r.node.Config.DisableCoreDNSLog; quiet != r.QuietDNS {
		if err := r.api.LogQueries(ctx, !quiet); err != nil {
			return err
		}
	}
	return r.disown(ctx, w)
}

// disown waits for admission webhooks, which answer once their pods run. What they refuse is no reason to give the cluster up.
func (r *restore) disown(ctx context.Context, w waiter) error {
	var last error
	err := w.poll(ctx, func(ctx context.Context) string {
		if last = r.api.Disown(ctx); last != nil && !kube.IsRefusal(last) {
			return oplog.WithCause("the saved objects are not all free of their stack", last)
		}
		return ""
	})
	if err != nil && !errors.Is(err, errWaitedOut) {
		return err
	}
	if failure := cmp.Or(err, last); failure != nil {
		w.c.log.Warning("Some objects still belong to the stack that saved them, so a change to them may conflict: " + failure.Error())
	}
	return nil
}

// workloads returns those that were ready when the cluster was saved. Without the manifest's count, their pods tell.
func (r *restore) workloads() kube.Workloads {
	if r.Workloads == nil {
		return r.rebinding.Ready
	}
	return r.Workloads
}

func (s *starter) awaitRestored(ctx context.Context) error {
	if s.restore == nil || !s.values.WaitsUntilUsable() || !s.values.Running() {
		return nil
	}
	ready := s.restore.workloads()
	if s.c.Record.Balancer == nil && s.restore.Balancer.IsValid() {
		maps.DeleteFunc(ready, func(name string, _ int) bool { return strings.HasPrefix(name, linked.BalancerNamespace+"/") })
	}
	return s.awaitWorkloads(ready)(ctx)
}
