package cluster

import (
	"context"
	"errors"
	"net"
	"slices"

	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kubeconfig"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

var errNoCredentials = errors.New("its certificates are missing")

// Access is how a client reaches a cluster.
type Access struct {
	kubeconfig.Access
	machines.Address
}

// readAccess returns nil when the cluster has no certificates.
func (c *Cluster) readAccess(ctx context.Context) (*Access, error) {
	credentials, err := kubeconfig.ReadAccess(c.Profile)
	if credentials == nil {
		return nil, err
	}
	address, err := c.machines.Address(ctx)
	if err != nil {
		return nil, err
	}
	host, port := address.Of(c.Config.Nodes[0].Port)
	if name := c.Config.KubernetesConfig.APIServerName; name != constants.APIServerName && oci.IsExternalDaemonHost(c.Driver) {
		host = name
	}
	credentials.Host = "https://" + net.JoinHostPort(host, port)
	return &Access{*credentials, address}, nil
}

// contextServer returns the address that minikube itself would write into the user's kubeconfig.
func (c *Cluster) contextServer() string {
	nodePort := c.Config.Nodes[0].Port
	if c.Config.Addons[options.AutoPauseAddon] {
		nodePort = constants.AutoPauseProxyPort
	}
	host, port := c.Access.Of(nodePort)
	if name := c.Config.KubernetesConfig.APIServerName; name != constants.APIServerName && name != "" {
		host = name
	}
	return "https://" + net.JoinHostPort(host, port)
}

// mergeContext puts the cluster's context into the user's kubeconfig.
func (c *Cluster) mergeContext(keepContext options.Value) error {
	files, merged := c.manager.kubeconfig, c.Record.Server
	c.Record.Kubeconfigs, c.Record.Server = union(c.Record.Kubeconfigs, files), c.contextServer()
	if err := c.saveRecord(); err != nil {
		return err
	}
	renewNamespace := !c.Record.Tracked || slices.Contains(c.Record.Pending, options.Namespace)
	err := files.Merge(c.Name, merged, kubeconfig.EntriesFor(c.Profile, c.Access.Access, c.Record.Server), keepContext, renewNamespace)
	if files.Has(c.Name, c.Record.Server) {
		return c.warnIfReadOnly(err, "the context was neither renewed nor selected")
	}
	return c.warnIfReadOnly(err, "no context was added; use the kubeconfig output, or set the provider's kubeconfigPath")
}

func (c *Cluster) removeContext() error {
	return c.warnIfReadOnly(slices.Concat(c.manager.kubeconfig, c.Record.Kubeconfigs).Remove(c.Name, c.Record.Server), "the context stays there")
}

func (c *Cluster) warnIfReadOnly(err error, consequence string) error {
	if !errors.Is(err, kubeconfig.ErrReadOnly) {
		return err
	}
	c.log.Warning(err.Error() + ", so " + consequence)
	return nil
}

// withEngineHost adds a remote engine's host to the API server's names or addresses. minikube does
// so only for the docker runtime.
func withEngineHost(driverName, option string, value options.Value) options.Value {
	host := oci.DaemonHost(driverName)
	listing := options.ApiserverNames
	if net.ParseIP(host) != nil {
		listing = options.ApiserverIps
	}
	if option != listing || !oci.IsExternalDaemonHost(driverName) {
		return value
	}
	return union(value, []string{host})
}
