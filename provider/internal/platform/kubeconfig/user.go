// Package kubeconfig writes kubeconfigs: a context in the user's files, and the file that is our output.
package kubeconfig

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// Files is the list of files that the user's kubectl reads, earlier ones winning.
type Files []string

// FilesOf returns the files of a path list. An empty one means what it means to kubectl.
func FilesOf(list string) (Files, error) {
	var files Files
	for _, path := range filepath.SplitList(cmp.Or(list, os.Getenv(clientcmd.RecommendedConfigPathEnvVar))) {
		if path == "" {
			continue
		}
		path, err := home.AbsolutePath(path)
		if err != nil {
			return nil, err
		}
		files = append(files, path)
	}
	if len(files) == 0 {
		files = Files{clientcmd.RecommendedHomeFile}
	}
	return files, nil
}

// isMinikubeEntry also goes by the cluster's own addresses, since some tools drop minikube's mark.
func isMinikubeEntry(file *api.Config, name string, servers ...string) bool {
	cluster := file.Clusters[name]
	if cluster == nil {
		return false
	}
	mark, ok := cluster.Extensions[linked.KubeconfigExtension].(*runtime.Unknown)
	return ok && bytes.Contains(mark.Raw, []byte(linked.KubeconfigMark)) || cluster.Server != "" && slices.Contains(servers, cluster.Server)
}

// findings is what the user's files say about one name.
type findings struct {
	// holder is the file that has the cluster's entries, if any, and entries is its content.
	holder  string
	entries *api.Config
	// selecting is the file whose current context counts, if any has one.
	selecting string
}

// survey fails when a file is unusable, or has entries of that name that are not minikube's.
func (files Files) survey(name string, servers ...string) (findings, error) {
	s := findings{entries: api.NewConfig()}
	for _, path := range files {
		file, err := read(path)
		if err != nil {
			return s, err
		}
		cluster := file.Clusters[name]
		ours := isMinikubeEntry(file, name, servers...)
		if !ours && (cluster != nil || file.Contexts[name] != nil || file.AuthInfos[name] != nil) {
			return s, fmt.Errorf("%s already has an entry %q that is not minikube's; choose another clusterName, or remove the entry", path, name)
		}
		if ours && s.holder == "" {
			s.holder, s.entries = path, file
		}
		if s.selecting == "" && file.CurrentContext != "" {
			s.selecting = path
		}
	}
	return s, nil
}

// target returns the file to write a cluster's entries to: the one that has them, since that one
// would win, or else the first that takes them, one that exists before one that does not.
func (files Files) target(s findings) (string, error) {
	existing := slices.DeleteFunc(slices.Clone(files), func(path string) bool {
		_, err := os.Stat(path) // a link without its target counts as missing, as it does for kubectl
		return err != nil
	})
	candidates := slices.Concat(existing, files)
	if s.holder != "" {
		files, candidates = Files{s.holder}, Files{s.holder}
	}
	if i := slices.IndexFunc(candidates, writable); i >= 0 {
		return candidates[i], nil
	}
	return "", fmt.Errorf("the kubeconfig %s %w", strings.Join(files, ", "), ErrReadOnly)
}

// Entries are a cluster's three entries in a kubeconfig.
type Entries struct {
	Cluster *api.Cluster
	User    *api.AuthInfo
	Context *api.Context
}

// EntriesFor returns what minikube itself would write for a cluster that answers at server.
func EntriesFor(p *home.Profile, a Access, server string) Entries {
	mark := &runtime.Unknown{Raw: fmt.Appendf(nil, `{"provider":%q}`, linked.KubeconfigMark), ContentType: runtime.ContentTypeJSON}
	entries := Entries{
		Cluster: &api.Cluster{Server: server, Extensions: map[string]runtime.Object{linked.KubeconfigExtension: mark}},
		User:    &api.AuthInfo{},
		Context: &api.Context{Cluster: p.Name, AuthInfo: p.Name, Namespace: p.KubernetesConfig.Namespace},
	}
	if p.EmbedCerts {
		entries.Cluster.CertificateAuthorityData = a.CA
		entries.User.ClientCertificateData, entries.User.ClientKeyData = a.ClientCertificate, a.ClientKey
	} else {
		entries.Cluster.CertificateAuthority, entries.User.ClientCertificate, entries.User.ClientKey = p.Credentials()
	}
	return entries
}

// Check fails when a file is unusable, or has entries of that name that are not minikube's.
func (files Files) Check(name string, servers ...string) error {
	_, err := files.survey(name, servers...)
	return err
}

// Has reports whether `kubectl --context name` would reach the server.
func (files Files) Has(name, server string) bool {
	s, err := files.survey(name, server)
	return err == nil && s.entries.Contexts[name] != nil && s.entries.AuthInfos[name] != nil &&
		s.entries.Clusters[name].Server == server
}

// Lacks reports whether Merge would mend what Has finds wanting.
func (files Files) Lacks(name, server string) bool {
	if files.Has(name, server) {
		return false
	}
	s, err := files.survey(name, server)
	if err == nil {
		_, err = files.target(s)
	}
	return !errors.Is(err, ErrReadOnly)
}

// HasCertificate reports whether the user of that name has a certificate file that exists.
func (files Files) HasCertificate(name string) bool {
	s, err := files.survey(name)
	return err == nil && s.entries.AuthInfos[name] != nil && home.Exists(s.entries.AuthInfos[name].ClientCertificate)
}

// Merge adds or renews a cluster's entries. A namespace that the user chose since stays, unless
// renewNamespace is set.
func (files Files) Merge(name, lastServer string, entries Entries, keepContext options.Value, renewNamespace bool) error {
	s, err := files.survey(name, lastServer, entries.Cluster.Server)
	if err != nil {
		return err
	}
	target, err := files.target(s)
	if err != nil {
		return err
	}
	takeOver := keepContext.String() == "false"
	err = editFile(target, func(file *api.Config) {
		file.Clusters[name], file.AuthInfos[name] = entries.Cluster, entries.User
		if file.Contexts[name] == nil || renewNamespace {
			file.Contexts[name] = entries.Context
		}
		if s.selecting == "" && file.CurrentContext == "" && !keepContext.Bool() {
			file.CurrentContext = name
		}
	})
	if err != nil || !takeOver {
		return err
	}
	return editFile(cmp.Or(s.selecting, target), func(file *api.Config) { file.CurrentContext = name })
}

// Remove takes a cluster's entries, and its selection, out of every file. It fails with ErrReadOnly
// only after it has done all the rest.
func (files Files) Remove(name string, servers ...string) error {
	var readOnly error
	editAll := func(edit func(*api.Config)) error {
		for _, path := range files {
			if !home.Exists(path) {
				continue
			}
			if err := editFile(path, edit); errors.Is(err, ErrReadOnly) {
				readOnly = err
			} else if err != nil {
				return err
			}
		}
		return nil
	}
	foreign := false
	err := editAll(func(file *api.Config) {
		if isMinikubeEntry(file, name, servers...) {
			delete(file.Clusters, name)
			delete(file.AuthInfos, name)
			delete(file.Contexts, name)
		}
		foreign = foreign || file.Contexts[name] != nil
	})
	if err == nil && !foreign {
		err = editAll(func(file *api.Config) {
			if file.CurrentContext == name {
				file.CurrentContext = ""
			}
		})
	}
	return cmp.Or(err, readOnly)
}
