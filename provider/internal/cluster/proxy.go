package cluster

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	"golang.org/x/net/http/httpproxy"
	"k8s.io/minikube/pkg/minikube/proxy"
)

// proxyPasswords returns those in this process's environment, which minikube logs and stores.
func proxyPasswords() (passwords []string) {
	for _, name := range proxy.EnvVars {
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
	server, err := url.Parse(c.Access.Host)
	if err != nil {
		return err
	}
	if through, _ := settings.ProxyFunc()(server); through == nil {
		return nil
	}
	direct := server.Hostname()
	if network, _ := c.machines.Network(ctx); network != nil && !c.Access.Forwarded {
		direct = network.Subnet.String()
	}
	c.log.Warning(fmt.Sprintf("HTTPS_PROXY would send kubectl and the Kubernetes provider to the proxy for this cluster. Run them with NO_PROXY=%s",
		strings.TrimPrefix(strings.Trim(settings.NoProxy, ", ")+","+direct, ",")))
	return nil
}
