package kubectl

import (
	"errors"
	"net"
	"slices"

	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kubeconfig"
)

// serverURL returns the address that minikube itself would write into the user's kubeconfig.
func serverURL(c *observe.Cluster) string {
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

// mergeContext adds the cluster's context to the user's kubeconfig, or renews it. It records the files and the address
// first, so that Remove finds the context also after an interruption.
func mergeContext(h *operation.Handle, keepContext options.Value) error {
	files := h.Cluster.Site.Kubeconfig
	lastServer := h.Cluster.Record.Server
	server := serverURL(h.Cluster)
	err := h.Store.Update(func(record *home.Record) {
		record.Kubeconfigs = set.Union(record.Kubeconfigs, files)
		record.Server = server
	})
	if err != nil {
		return err
	}

	c := h.Cluster
	entries := kubeconfig.EntriesFor(c.Profile, c.Access.Access, server)
	renewNamespace := !c.Record.Tracked || c.Record.IsPending(options.Namespace)
	err = files.Merge(c.Name, lastServer, entries, keepContext, renewNamespace)
	if files.Has(c.Name, server) {
		return warnIfReadOnly(c, err, "the context was neither renewed nor selected")
	}
	return warnIfReadOnly(c, err,
		"no context was added; use the kubeconfig output, or set the provider's kubeconfigPath")
}

// Remove takes the cluster's context out of every file that may have it.
func Remove(c *observe.Cluster) error {
	files := slices.Concat(c.Site.Kubeconfig, c.Record.Kubeconfigs)
	err := files.Remove(c.Name, c.Record.Server)
	return warnIfReadOnly(c, err, "the context stays there")
}

// warnIfReadOnly turns the error about a read-only kubeconfig into a warning, and returns any other error.
func warnIfReadOnly(c *observe.Cluster, err error, consequence string) error {
	if !errors.Is(err, kubeconfig.ErrReadOnly) {
		return err
	}
	c.Log.Warning(err.Error() + ", so " + consequence)
	return nil
}
