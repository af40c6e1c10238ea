package kubectl

import (
	"context"
	"net"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
)

// warnOfProxy tells the user how to keep other clients, such as the Kubernetes provider, from sending their requests
// for the cluster to a proxy. A kubeconfig has no setting for that.
func warnOfProxy(ctx context.Context, e *reconcile.Env) error {
	c := e.Op.Cluster
	settings := httpproxy.FromEnvironment()

	var exceptions []string
	for _, address := range []string{c.Access.Host, serverURL(c)} {
		parsed, err := url.Parse(address)
		if err != nil {
			return err
		}
		if proxy, _ := settings.ProxyFunc()(parsed); proxy != nil {
			exceptions = set.Union(exceptions, []string{noProxyEntry(ctx, c, parsed.Hostname())})
		}
	}
	if len(exceptions) == 0 {
		return nil
	}

	if present := strings.Trim(settings.NoProxy, ", "); present != "" {
		exceptions = append([]string{present}, exceptions...)
	}
	c.Log.Warning("HTTPS_PROXY would send kubectl and the Kubernetes provider to the proxy for this cluster. " +
		"Run them with NO_PROXY=" + strings.Join(exceptions, ","))
	return nil
}

// noProxyEntry returns the entry of NO_PROXY that covers the API server's host. For a node's own address that is the
// whole network, so that the entry covers the load balancer and the registries too.
func noProxyEntry(ctx context.Context, c *observe.Cluster, host string) string {
	network, _ := c.Machines.Network(ctx)
	isNodeAddress := !c.Access.Forwarded && net.ParseIP(host) != nil
	if network != nil && isNodeAddress {
		return network.Subnet.String()
	}
	return host
}
