package ingress

import (
	"cmp"
	"context"
	"errors"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/forward"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/retired"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

var errCorefile = errors.New(`pods can't be given the domain, since the Corefile in kube-system/coredns has no block ".:53 {"; add one`)

// Kind clears a cluster of deleted controllers.
var Kind = retired.Kind{
	Key:  home.RetiredIngress,
	Noun: "ingress controller",
	Remove: func(ctx context.Context, c *observe.Cluster, token string) error {
		return withdraw(ctx, c.API, token)
	},
}

// Apply brings a controller from any state to its inputs, and gives it the ports that it lacks. It may end without the lock of the nodes.
func Apply(ctx context.Context, h *operation.Handle, c *Controller) error {
	plain, secure := c.forwards()
	if err := forward.Prepare(ctx, h, &plain, &secure); err != nil {
		return err
	}
	if c.HTTPPort, c.HTTPSPort = plain.HostPort, secure.HostPort; h.Cluster.API == nil {
		h.Cluster.Log.Warning("The cluster is stopped, so the ingress controller is made by the first `pulumi up` that finds it running")
		return nil
	}
	if err := Kind.Reinstate(ctx, h, c.Token); err != nil {
		return err
	}
	in, obsolete, err := plan(ctx, h.Cluster, *c)
	for i := 0; err == nil && i < len(obsolete); i++ {
		err = uninstall(ctx, h.Cluster.API, obsolete[i], false)
	}
	open := func(f forward.Forward) step.Step {
		return func(ctx context.Context) error {
			_, err := forward.Open(ctx, h.Cluster, f)
			return err
		}
	}
	// The pods start while the forwards do.
	return step.Run(ctx, step.Result(err), step.On(h.Cluster.API, in.apply), step.On(h.Cluster, c.publish), open(plain), open(secure), func(ctx context.Context) error {
		h.UnlockNodes() // Images need not wait for its pods
		return h.Poll(ctx, h.Probed(func(ctx context.Context) string { return c.trouble(ctx, h.Cluster) }))
	})
}

// publish makes the domain known to pods.
func (c Controller) publish(ctx context.Context, cluster *observe.Cluster) error {
	fits := true
	changed, err := cluster.API.EditCorefile(ctx, func(corefile string) string {
		corefile, fits = withRewrite(corefile, c, cluster.KubernetesConfig.DNSDomain)
		return corefile
	})
	if !fits {
		return errCorefile
	}
	return step.Run(ctx, step.Result(err), step.If(changed, cluster.API.RestartDNS))
}

// trouble says what keeps a request from passing through it, or "".
func (c Controller) trouble(ctx context.Context, cluster *observe.Cluster) string {
	if trouble := cmp.Or(cluster.API.SystemDeploymentTrouble(ctx, cluster.Health, c.Name()), cluster.Health.Unusable(nil, false)); trouble != "" {
		return trouble
	}
	if err := cluster.API.Resolve(ctx, cluster.Machines.Shell, c.Domain, []string{cluster.Name}); err != nil {
		return "DNS does not know " + c.Domain + " " + err.Error()
	}
	return c.silence(ctx)
}

// Drift says what a controller lacks, or "". Nothing can be told while the cluster is down.
func Drift(ctx context.Context, cluster *observe.Cluster, c Controller) (string, error) {
	if cluster.API == nil {
		return "", nil
	}
	in, _, err := plan(ctx, cluster, c)
	if err != nil {
		return "", err
	}
	if drift, err := in.drift(ctx, cluster.API); drift != "" || err != nil {
		return drift, err
	}
	corefile, err := cluster.API.Corefile(ctx)
	if wanted, _ := withRewrite(corefile, c, cluster.KubernetesConfig.DNSDomain); err != nil || wanted != corefile {
		return "pods don't know its domain", err
	}
	plain, secure := c.forwards()
	for _, f := range []forward.Forward{plain, secure} {
		if drift, err := forward.Drift(ctx, cluster, f); drift != "" || err != nil {
			return drift, err
		}
	}
	return c.silence(ctx), nil
}

// Delete removes a controller of the cluster with that ID, whatever has become of that.
func Delete(ctx context.Context, h *operation.Handle, clusterID string, c Controller) error {
	plain, secure := c.forwards()
	if engine := h.Cluster.Machines.Engine(); engine != nil {
		if err := cmp.Or(plain.Remove(ctx, *engine), secure.Remove(ctx, *engine)); err != nil {
			return err
		}
	}
	if h.Cluster.ID != clusterID {
		return nil
	}
	return Kind.Delete(ctx, h, c.Token)
}
