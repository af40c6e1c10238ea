package kubeconfig

import (
	"os"
	"strconv"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Access is how a client reaches a cluster.
type Access struct {
	Host string
	// ServerName is in this cluster's certificate alone, if we made the cluster.
	ServerName                       string
	CA, ClientCertificate, ClientKey []byte
}

// ReadAccess returns a profile's credentials, with no Host yet. It is nil when they are missing.
func ReadAccess(p *home.Profile) (a *Access, err error) {
	a = &Access{ServerName: p.ServerName()}
	ca, certificate, key := p.Credentials()
	for path, content := range map[string]*[]byte{ca: &a.CA, certificate: &a.ClientCertificate, key: &a.ClientKey} {
		if *content, err = os.ReadFile(path); err != nil && !os.IsNotExist(err) {
			return nil, err
		} else if len(*content) == 0 {
			return nil, nil
		}
	}
	return a, nil
}

// Kubeconfig returns a self-contained kubeconfig, the same bytes for the same access.
func (a Access) Kubeconfig(name string) (string, error) {
	data, err := single(name,
		&api.Cluster{Server: a.Host, TLSServerName: a.ServerName, CertificateAuthorityData: a.CA},
		&api.AuthInfo{ClientCertificateData: a.ClientCertificate, ClientKeyData: a.ClientKey})
	return string(data), err
}

// WritePrivate writes the file through which a worker finds the cluster, so that minikube never
// edits the user's. It holds paths, since minikube drops embedded certificates when a port moves.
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
	return single(name, &api.Cluster{Server: server, CertificateAuthority: ca}, &api.AuthInfo{ClientCertificate: certificate, ClientKey: key})
}

func single(name string, cluster *api.Cluster, user *api.AuthInfo) ([]byte, error) {
	return clientcmd.Write(api.Config{
		Clusters:       map[string]*api.Cluster{name: cluster},
		AuthInfos:      map[string]*api.AuthInfo{name: user},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}

// Refusing returns a kubeconfig on which every client fails with the reason. An empty one
// would send the client to the user's current cluster.
func Refusing(reason string) string {
	return "apiVersion: v1\nkind: Config\ncurrent-context: " + strconv.Quote(reason) + "\n"
}

// lockedMark starts the name of the user in a locked kubeconfig.
const lockedMark = "STOPPED"

// Locked returns the kubeconfig with a user on which every client fails at once, with the reason. The cluster's
// entry stays, since the Kubernetes provider replaces its workloads when that changes.
func Locked(kubeconfig, reason string) (string, error) {
	file, err := clientcmd.Load([]byte(kubeconfig))
	if err != nil {
		return "", err
	}
	user := "[" + lockedMark + ": " + reason + "]"
	// Clients name the user when they refuse one that has no command.
	file.AuthInfos = map[string]*api.AuthInfo{user: {Exec: &api.ExecConfig{APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: api.NeverExecInteractiveMode}}}
	for _, context := range file.Contexts {
		context.AuthInfo = user
	}
	data, err := clientcmd.Write(*file)
	return string(data), err
}

// IsLocked reports whether a kubeconfig came from Locked.
func IsLocked(kubeconfig string) bool { return strings.Contains(kubeconfig, "["+lockedMark+":") }
