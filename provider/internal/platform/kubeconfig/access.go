package kubeconfig

import (
	"os"
	"strconv"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Access holds the address and the credentials with which a client reaches a cluster.
type Access struct {
	Host string
	// ServerName is the TLS name to verify. If the provider made the cluster, no other cluster's certificate has it.
	ServerName                       string
	CA, ClientCertificate, ClientKey []byte
}

// ReadAccess reads a profile's credentials, and leaves Host empty. It returns nil if a file is missing or empty.
func ReadAccess(p *home.Profile) (*Access, error) {
	access := &Access{ServerName: p.ServerName()}
	ca, certificate, key := p.Credentials()
	fields := map[string]*[]byte{ca: &access.CA, certificate: &access.ClientCertificate, key: &access.ClientKey}

	for path, field := range fields {
		content, err := os.ReadFile(path)
		if err != nil && !os.IsNotExist(err) {
			return nil, err
		}
		if len(content) == 0 {
			return nil, nil
		}
		*field = content
	}
	return access, nil
}

// Kubeconfig returns a kubeconfig with the credentials embedded. The same Access always gives the same text.
func (a Access) Kubeconfig(name string) (string, error) {
	cluster := &api.Cluster{Server: a.Host, TLSServerName: a.ServerName, CertificateAuthorityData: a.CA}
	user := &api.AuthInfo{ClientCertificateData: a.ClientCertificate, ClientKeyData: a.ClientKey}
	data, err := withOneContext(name, cluster, user)
	return string(data), err
}

// WritePrivate writes the kubeconfig that workers use, so that minikube never edits the user's. The file names the
// credentials by path, because minikube drops embedded certificates when the API server's port changes.
func WritePrivate(p *home.Profile, server string) error {
	ca, certificate, key := p.Credentials()
	data, err := WithPaths(p.Name, server, ca, certificate, key)
	if err != nil {
		return err
	}
	return home.WriteFile(p.Path(home.PrivateKubeconfigFile), data, 0o600)
}

// WithPaths returns a kubeconfig that names the files of its credentials.
func WithPaths(name, server, ca, certificate, key string) ([]byte, error) {
	cluster := &api.Cluster{Server: server, CertificateAuthority: ca}
	user := &api.AuthInfo{ClientCertificate: certificate, ClientKey: key}
	return withOneContext(name, cluster, user)
}

// withOneContext returns a kubeconfig whose cluster, user and current context all have the given name.
func withOneContext(name string, cluster *api.Cluster, user *api.AuthInfo) ([]byte, error) {
	return clientcmd.Write(api.Config{
		Clusters:       map[string]*api.Cluster{name: cluster},
		AuthInfos:      map[string]*api.AuthInfo{name: user},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}

// Refusing returns a kubeconfig that makes every client fail with the reason in its error. An empty kubeconfig would
// not do, since it sends the client to the user's current cluster.
func Refusing(reason string) string {
	return "apiVersion: v1\nkind: Config\ncurrent-context: " + strconv.Quote(reason) + "\n"
}

// lockedUserPrefix starts the user's name in a locked kubeconfig.
const lockedUserPrefix = "[STOPPED:"

// Locked replaces the user of a kubeconfig with one that makes every client fail at once, with the reason in its error.
// The cluster's entry stays, because the Kubernetes provider replaces its resources when that entry changes.
func Locked(kubeconfig, reason string) (string, error) {
	file, err := clientcmd.Load([]byte(kubeconfig))
	if err != nil {
		return "", err
	}

	// Clients refuse a credential plugin that has no command, and their error quotes the user's name.
	user := lockedUserPrefix + " " + reason + "]"
	noCommand := &api.ExecConfig{
		APIVersion:      "client.authentication.k8s.io/v1",
		InteractiveMode: api.NeverExecInteractiveMode,
	}
	file.AuthInfos = map[string]*api.AuthInfo{user: {Exec: noCommand}}
	for _, context := range file.Contexts {
		context.AuthInfo = user
	}

	data, err := clientcmd.Write(*file)
	return string(data), err
}

// IsLocked reports whether a kubeconfig came from Locked.
func IsLocked(kubeconfig string) bool { return strings.Contains(kubeconfig, lockedUserPrefix) }
