// Package kubectl keeps a cluster's context in the user's kubeconfig.
package kubectl

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kubeconfig"
)

// Cluster merges the context as soon as the API server answers, so that the user can look into a cluster that gets
// no further.
type Cluster struct{ Spec *spec.Cluster }

// Plan is part of reconcile.Reconciler.
func (r Cluster) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if c.Access == nil {
		return nil, nil
	}
	s := r.Spec
	files := c.Site.Kubeconfig
	apply := func(_ context.Context, e *reconcile.Env) error { return merge(e.Op, s.Values[options.KeepContext]) }

	first := reconcile.Change{Input: options.KeepContext, Phase: reconcile.Running, Apply: apply}
	if !c.Record.Unfinished && files.Lacks(c.Name, server(c)) {
		first.Drift = "its context is missing from the kubeconfig, or out of date"
	}
	if !s.Preview {
		first.Check = func(context.Context) error { return files.Check(c.Name, c.Record.Server, server(c)) }
	}
	plan := []reconcile.Change{first, {Phase: reconcile.Running, Apply: warnOfProxy}}

	// The auto-pause addon has a port of its own, so the address changes once that addon is enabled or disabled.
	wantsAutoPause := slices.Contains(s.Values[options.Addons], options.AutoPauseAddon)
	if c.Record.Server != server(c) || c.Addons[options.AutoPauseAddon] != wantsAutoPause {
		plan = append(plan, reconcile.Change{Phase: reconcile.APIReady, Apply: apply})
	}
	// A cluster that stays stopped skips the phase Running. If its port can move, it has no address to write.
	if !s.Running && len(c.Record.Pending) > 0 && !c.Access.Movable {
		plan = append(plan, reconcile.Change{Phase: reconcile.Commit, Apply: apply})
	}
	return plan, nil
}

// Revival renews the context of a revived cluster, whose API server may have another port now.
type Revival struct{}

// Plan is part of reconcile.Reconciler.
func (Revival) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if c.Access == nil {
		return nil, nil
	}
	apply := func(_ context.Context, e *reconcile.Env) error { return merge(e.Op, nil) }
	return []reconcile.Change{
		{Phase: reconcile.Running, Apply: apply},
		{Phase: reconcile.Running, Apply: warnOfProxy},
	}, nil
}

// server returns the address that minikube itself would write into the user's kubeconfig.
func server(c *observe.Cluster) string {
	nodePort := c.Nodes[0].Port
	if c.Addons[options.AutoPauseAddon] {
		nodePort = constants.AutoPauseProxyPort
	}
	host, port := c.Access.Of(nodePort)
	if name := c.KubernetesConfig.APIServerName; name != constants.APIServerName && name != "" {
		host = name
	}
	return "https://" + net.JoinHostPort(host, port)
}

func merge(h *operation.Handle, keepContext options.Value) error {
	files, merged, address := h.Cluster.Site.Kubeconfig, h.Cluster.Record.Server, server(h.Cluster)
	if err := h.Store.Update(func(r *home.Record) { r.Kubeconfigs, r.Server = set.Union(r.Kubeconfigs, files), address }); err != nil {
		return err
	}
	renewNamespace := !h.Cluster.Record.Tracked || h.Cluster.Record.IsPending(options.Namespace)
	err := files.Merge(h.Cluster.Name, merged, kubeconfig.EntriesFor(h.Cluster.Profile, h.Cluster.Access.Access, address), keepContext, renewNamespace)
	if files.Has(h.Cluster.Name, address) {
		return warnIfReadOnly(h.Cluster, err, "the context was neither renewed nor selected")
	}
	return warnIfReadOnly(h.Cluster, err, "no context was added; use the kubeconfig output, or set the provider's kubeconfigPath")
}

// Remove takes the context out of every file that may have it.
func Remove(c *observe.Cluster) error {
	return warnIfReadOnly(c, slices.Concat(c.Site.Kubeconfig, c.Record.Kubeconfigs).Remove(c.Name, c.Record.Server), "the context stays there")
}

func warnIfReadOnly(c *observe.Cluster, err error, consequence string) error {
	if !errors.Is(err, kubeconfig.ErrReadOnly) {
		return err
	}
	c.Log.Warning(err.Error() + ", so " + consequence)
	return nil
}

// warnOfProxy tells how to keep other clients, such as the Kubernetes provider, from sending their
// requests for the cluster to a proxy. No kubeconfig can say that.
func warnOfProxy(ctx context.Context, e *reconcile.Env) error {
	settings := httpproxy.FromEnvironment()
	var direct []string
	for _, address := range []string{e.Op.Cluster.Access.Host, server(e.Op.Cluster)} {
		parsed, err := url.Parse(address)
		if err != nil {
			return err
		}
		if through, _ := settings.ProxyFunc()(parsed); through == nil {
			continue
		}
		host := parsed.Hostname()
		// The whole network, for its load balancer and its registries.
		if network, _ := e.Op.Cluster.Machines.Network(ctx); network != nil && !e.Op.Cluster.Access.Forwarded && net.ParseIP(host) != nil {
			host = network.Subnet.String()
		}
		direct = set.Union(direct, []string{host})
	}
	if direct == nil {
		return nil
	}
	e.Op.Cluster.Log.Warning(fmt.Sprintf("HTTPS_PROXY would send kubectl and the Kubernetes provider to the proxy for this cluster. Run them with NO_PROXY=%s",
		strings.TrimPrefix(strings.Trim(settings.NoProxy, ", ")+","+strings.Join(direct, ","), ",")))
	return nil
}
