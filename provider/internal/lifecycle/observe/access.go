package observe

import (
	"context"
	"errors"
	"net"

	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kubeconfig"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// ErrNoCredentials says that a cluster lacks its certificates. Its text continues a sentence about that cluster.
var ErrNoCredentials = errors.New("its certificates are missing")

// Access is how a client reaches a cluster.
type Access struct {
	kubeconfig.Access
	machines.Address
}

// readAccess returns the cluster's credentials and address, or nil when the cluster has no certificates.
func readAccess(ctx context.Context, c *Cluster) (*Access, error) {
	credentials, err := kubeconfig.ReadAccess(c.Profile)
	if credentials == nil {
		return nil, err
	}
	address, err := c.Machines.Address(ctx)
	if err != nil {
		return nil, err
	}

	host, port := address.Of(c.Nodes[0].Port)
	hasOwnServerName := c.KubernetesConfig.APIServerName != constants.APIServerName
	if hasOwnServerName && oci.IsExternalDaemonHost(c.Driver) {
		host = c.KubernetesConfig.APIServerName
	}
	credentials.Host = "https://" + net.JoinHostPort(host, port)
	return &Access{Access: *credentials, Address: address}, nil
}

// Connect returns a client of the API server. It sends no request.
func (c *Cluster) Connect(ctx context.Context) (*kube.Client, error) {
	access, err := readAccess(ctx, c)
	if access == nil {
		return nil, errors.Join(ErrNoCredentials, err)
	}
	return c.Site.World.Connect(access.Access)
}
