package ingress

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/forward"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/retired"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Kind tells the retired package how to remove a deleted controller from its cluster.
var Kind = retired.Kind{
	Key:  home.RetiredIngress,
	Noun: "ingress controller",
	Remove: func(ctx context.Context, c *observe.Cluster, token string) error {
		return uninstallByToken(ctx, c.API, token)
	},
}

// Apply creates, updates or repairs a controller, and waits until it answers. It writes the ports that it chooses
// into c. It releases the lock of the nodes before the wait, so the caller may no longer hold that lock afterwards.
// It passes the result of Warnings to warn.
func Apply(ctx context.Context, h *operation.Handle, c *Controller, warn func([]string)) error {
	httpForward, httpsForward := c.httpForward(), c.httpsForward()
	if err := forward.Prepare(ctx, h, &httpForward, &httpsForward); err != nil {
		return err
	}
	c.HTTPPort = httpForward.HostPort
	c.HTTPSPort = httpsForward.HostPort

	if h.Cluster.API == nil {
		h.Cluster.Log.Warning("The cluster is stopped, so the ingress controller is made by the first " +
			"`pulumi up` that finds it running")
		return c.writeCAFile(h.Cluster.Site.Home.Dir)
	}
	if err := Kind.Reinstate(ctx, h, c.Token); err != nil {
		return err
	}
	if err := c.install(ctx, h.Cluster); err != nil {
		return err
	}

	// Traefik's pod starts in the meantime.
	for _, f := range []forward.Forward{httpForward, httpsForward} {
		if _, err := forward.Open(ctx, h.Cluster, f); err != nil {
			return err
		}
	}

	// An Image needs the lock of the nodes, and should not have to wait for the pod.
	h.UnlockNodes()
	err := h.Poll(ctx, h.AfterProbe(func(ctx context.Context) string { return c.readinessProblem(ctx, h.Cluster) }))
	if err != nil {
		return err
	}
	warn(Warnings(ctx, h.Cluster, *c))

	// The file comes last, because the stack's state does not name it after a failure or a kill.
	return c.writeCAFile(h.Cluster.Site.Home.Dir)
}

// install gives the cluster the controller's objects and its DNS rule, in place of any obsolete controller.
func (c Controller) install(ctx context.Context, cluster *observe.Cluster) error {
	in, obsolete, err := plan(ctx, cluster, c)
	if err != nil {
		return err
	}

	client := newObjectClient(cluster.API)
	for _, domain := range obsolete {
		if err := uninstall(ctx, client, domain, false); err != nil {
			return err
		}
	}
	if err := in.apply(ctx, client); err != nil {
		return err
	}
	return c.addToDNS(ctx, cluster)
}

// Drift says why the controller needs an update, or returns "". It returns "" while the API server does not answer,
// because nothing can be checked then.
func Drift(ctx context.Context, cluster *observe.Cluster, c Controller) (string, error) {
	if cluster.API == nil {
		return "", nil
	}
	in, _, err := plan(ctx, cluster, c)
	if err != nil {
		return "", err
	}

	if drift, err := in.drift(ctx, newObjectClient(cluster.API)); drift != "" || err != nil {
		return drift, err
	}
	if drift, err := c.dnsDrift(ctx, cluster); drift != "" || err != nil {
		return drift, err
	}
	for _, f := range []forward.Forward{c.httpForward(), c.httpsForward()} {
		if drift, err := forward.Drift(ctx, cluster, f); drift != "" || err != nil {
			return drift, err
		}
	}
	if !c.HasCAFile(cluster.Site.Home.Dir) {
		return "its caFile is gone or changed", nil
	}
	return c.probeProblem(ctx), nil
}

// Delete removes a controller from the cluster with that ID. That cluster may be stopped, gone or replaced. In the last
// two cases only the controller's containers are left to remove.
func Delete(ctx context.Context, h *operation.Handle, clusterID string, c Controller) error {
	if engine := h.Cluster.Machines.Engine(); engine != nil {
		// A failure with one container does not keep the other from being removed.
		httpErr := c.httpForward().RemoveRelay(ctx, *engine)
		httpsErr := c.httpsForward().RemoveRelay(ctx, *engine)
		if httpErr != nil {
			return httpErr
		}
		if httpsErr != nil {
			return httpsErr
		}
	}
	if h.Cluster.ID != clusterID {
		return nil
	}
	return Kind.Delete(ctx, h, c.Token)
}
