package kubeconfig

import (
	"bytes"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// Entries are a cluster's three entries in a kubeconfig.
type Entries struct {
	Cluster *api.Cluster
	User    *api.AuthInfo
	Context *api.Context
}

// EntriesFor returns the entries that minikube itself would write for a cluster that answers at server.
func EntriesFor(p *home.Profile, a Access, server string) Entries {
	extension := &runtime.Unknown{
		Raw:         fmt.Appendf(nil, `{"provider":%q}`, linked.KubeconfigMark),
		ContentType: runtime.ContentTypeJSON,
	}
	extensions := map[string]runtime.Object{linked.KubeconfigExtension: extension}
	entries := Entries{
		Cluster: &api.Cluster{Server: server, Extensions: extensions},
		User:    &api.AuthInfo{},
		Context: &api.Context{Cluster: p.Name, AuthInfo: p.Name, Namespace: p.KubernetesConfig.Namespace},
	}

	if p.EmbedCerts {
		entries.Cluster.CertificateAuthorityData = a.CA
		entries.User.ClientCertificateData = a.ClientCertificate
		entries.User.ClientKeyData = a.ClientKey
		return entries
	}
	ca, certificate, key := p.Credentials()
	entries.Cluster.CertificateAuthority = ca
	entries.User.ClientCertificate = certificate
	entries.User.ClientKey = key
	return entries
}

// isMinikubeEntry reports whether the file's cluster of that name is minikube's. minikube adds an extension to its
// entries. Some tools drop that, so an entry also counts if it points to one of the cluster's own servers.
func isMinikubeEntry(file *api.Config, name string, servers ...string) bool {
	cluster := file.Clusters[name]
	if cluster == nil {
		return false
	}

	extension, ok := cluster.Extensions[linked.KubeconfigExtension].(*runtime.Unknown)
	hasExtension := ok && bytes.Contains(extension.Raw, []byte(linked.KubeconfigMark))
	hasOurServer := cluster.Server != "" && slices.Contains(servers, cluster.Server)
	return hasExtension || hasOurServer
}

// hasEntry reports whether the file has a cluster, a context or a user of that name.
func hasEntry(file *api.Config, name string) bool {
	return file.Clusters[name] != nil || file.Contexts[name] != nil || file.AuthInfos[name] != nil
}
