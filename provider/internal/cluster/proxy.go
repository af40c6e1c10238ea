package cluster

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"golang.org/x/net/http/httpproxy"
	"k8s.io/minikube/pkg/minikube/proxy"
)

// proxyPasswords returns those in this process's environment, which minikube logs and stores.
func proxyPasswords() (passwords []string) {
	for _, name := range append([]string{"ALL_PROXY", "all_proxy"}, proxy.EnvVars...) {
		address := os.Getenv(name)
		if at := strings.LastIndex(address, "@"); at >= 0 {
			_, login, _ := strings.Cut(address[:at], "://")
			if _, password, found := strings.Cut(cmp.Or(login, address[:at]), ":"); found && password != "" {
				passwords = append(passwords, ":"+password+"@")
			}
		}
	}
	return passwords
}

// warnOfProxy tells how to keep other clients, such as the Kubernetes provider, from sending their
// requests for the cluster to a proxy. No kubeconfig can say that.
func (c *Cluster) warnOfProxy(ctx context.Context) error {
	settings := httpproxy.FromEnvironment()
	var direct []string
	for _, address := range []string{c.Access.Host, c.contextServer()} {
		server, err := url.Parse(address)
		if err != nil {
			return err
		}
		if through, _ := settings.ProxyFunc()(server); through == nil {
			continue
		}
		host := server.Hostname()
		// The whole network, for its load balancer and its registries.
		if network, _ := c.machines.Network(ctx); network != nil && !c.Access.Forwarded && net.ParseIP(host) != nil {
			host = network.Subnet.String()
		}
		direct = union(direct, []string{host})
	}
	if direct == nil {
		return nil
	}
	c.log.Warning(fmt.Sprintf("HTTPS_PROXY would send kubectl and the Kubernetes provider to the proxy for this cluster. Run them with NO_PROXY=%s",
		strings.TrimPrefix(strings.Trim(settings.NoProxy, ", ")+","+strings.Join(direct, ","), ",")))
	return nil
}
