package minikube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/driver"
	"k8s.io/minikube/pkg/network"
)

var errNoCredentials = errors.New("its certificates are missing")

// serverNameSuffix ends the name that ties a kubeconfig to one creation. A home's clusters share
// their authority, and a new one often gets its predecessor's address: without the name, deleting
// the old cluster's workloads would delete the new one's.
const serverNameSuffix = ".minikube.invalid"

func isServerName(name string) bool { return strings.HasSuffix(name, serverNameSuffix) }

// Access is how a client reaches a cluster.
type Access struct {
	Host string
	// Movable is set when a restart can change Host. On a stopped cluster it is then only a guess.
	Movable                          bool
	CA, ClientCertificate, ClientKey []byte

	// serverName is in this cluster's certificate alone, if we made the cluster.
	serverName string
	// forwarded is set when the API is reached through a port of the container engine's host.
	forwarded bool
}

func (e *Engine) credentialPaths(name string) (ca, certificate, key string) {
	return filepath.Join(e.Home, "ca.crt"), e.profilePath(name, "client.crt"), e.profilePath(name, "client.key")
}

// access returns nil when the cluster has no certificates.
func (e *Engine) access(ctx context.Context, c *Cluster) (a *Access, err error) {
	a = &Access{}
	ca, certificate, key := e.credentialPaths(c.Name)
	for path, content := range map[string]*[]byte{ca: &a.CA, certificate: &a.ClientCertificate, key: &a.ClientKey} {
		if *content, err = os.ReadFile(path); err != nil && !os.IsNotExist(err) {
			return nil, err
		} else if len(*content) == 0 {
			return nil, nil
		}
	}
	if c.inContainers() {
		if a.forwarded, err = needsPortForward(ctx, c.Driver); err != nil {
			return nil, err
		}
	}
	if i := slices.IndexFunc(c.profile.KubernetesConfig.APIServerNames, isServerName); i >= 0 {
		a.serverName = c.profile.KubernetesConfig.APIServerNames[i]
	}
	// Only a container on a network of its own keeps its address.
	a.Movable = a.forwarded || !c.inContainers() && driver.IsVM(c.Driver) && !driver.IsSSH(c.Driver) || c.profile.Network == "bridge"
	host, port := c.endpoint(a, c.profile.Nodes[0].Port)
	if name := c.profile.KubernetesConfig.APIServerName; name != constants.APIServerName && oci.IsExternalDaemonHost(c.Driver) {
		host = name
	}
	a.Host = "https://" + net.JoinHostPort(host, port)
	return a, nil
}

// endpoint returns where this machine reaches a port of the control plane.
func (c *Cluster) endpoint(a *Access, nodePort int) (host, port string) {
	port = strconv.Itoa(nodePort)
	switch {
	case a.forwarded:
		if published := c.containers[c.Name].NetworkSettings.Ports[port+"/tcp"]; len(published) > 0 {
			// The user's own `ports` may publish it too, and Docker lists the two in any order.
			port = slices.MinFunc(published, func(a, b portBinding) int { return strings.Compare(a.HostPort, b.HostPort) }).HostPort
		}
		return oci.DaemonHost(c.Driver), port
	case driver.IsQEMU(c.Driver) && network.IsBuiltinQEMU(c.profile.Network):
		return "localhost", strconv.Itoa(c.profile.APIServerPort)
	}
	return cmp.Or(c.profile.KubernetesConfig.APIServerHAVIP, c.profile.Nodes[0].IP), port
}

// engineInfo guards the library's unsynchronised cache of what the container engine said.
var engineInfo sync.Mutex

// askEngineInfo runs a library call that may question the container engine. Such a call can't be
// cancelled, and panics when the engine fails.
func askEngineInfo[T any](ctx context.Context, call func() T) (T, error) {
	var answer, none T
	done := make(chan error, 1)
	go func() {
		engineInfo.Lock()
		defer engineInfo.Unlock()
		defer func() {
			if failure := recover(); failure != nil {
				done <- fmt.Errorf("asking the container engine about itself: %v", failure)
			}
		}()
		answer = call()
		done <- nil
	}()
	ctx, cancel := context.WithTimeoutCause(ctx, queryTimeout, errors.New("the container engine gave no answer"))
	defer cancel()
	select {
	case err := <-done:
		return answer, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

func needsPortForward(ctx context.Context, name string) (bool, error) {
	return askEngineInfo(ctx, func() bool { return driver.NeedsPortForward(name) })
}

func (a *Access) newClient() (kubernetes.Interface, error) {
	return kubernetes.NewForConfig(&rest.Config{
		Host:            a.Host,
		TLSClientConfig: rest.TLSClientConfig{CAData: a.CA, CertData: a.ClientCertificate, KeyData: a.ClientKey},
		ContentConfig:   rest.ContentConfig{ContentType: runtime.ContentTypeProtobuf},
		// The cluster is local; a proxy meant for the internet could not reach it.
		Proxy:          func(*http.Request) (*url.URL, error) { return nil, nil },
		QPS:            -1,
		WarningHandler: rest.NoWarnings{},
	})
}

// Kubeconfig returns a self-contained kubeconfig, the same bytes for the same access.
func (a *Access) Kubeconfig(name string) (string, error) {
	data, err := singleKubeconfig(name,
		&api.Cluster{Server: a.Host, TLSServerName: a.serverName, CertificateAuthorityData: a.CA},
		&api.AuthInfo{ClientCertificateData: a.ClientCertificate, ClientKeyData: a.ClientKey})
	return string(data), err
}

// writePrivateKubeconfig writes the file through which a worker finds the cluster, so that minikube
// never edits the user's. It holds paths, since minikube drops embedded certificates when a port moves.
func (e *Engine) writePrivateKubeconfig(c *Cluster) error {
	ca, certificate, key := e.credentialPaths(c.Name)
	data, err := singleKubeconfig(c.Name,
		&api.Cluster{Server: c.Access.Host, CertificateAuthority: ca}, &api.AuthInfo{ClientCertificate: certificate, ClientKey: key})
	if err != nil {
		return err
	}
	return writeFile(e.profilePath(c.Name, privateKubeconfigFile), data, 0o600)
}

func singleKubeconfig(name string, cluster *api.Cluster, user *api.AuthInfo) ([]byte, error) {
	return clientcmd.Write(api.Config{
		Clusters:       map[string]*api.Cluster{name: cluster},
		AuthInfos:      map[string]*api.AuthInfo{name: user},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}

// RefusingKubeconfig returns a kubeconfig on which every client fails with the reason. An empty one
// would send the client to the user's current cluster.
func RefusingKubeconfig(reason string) string {
	return "apiVersion: v1\nkind: Config\ncurrent-context: " + strconv.Quote(reason) + "\n"
}
