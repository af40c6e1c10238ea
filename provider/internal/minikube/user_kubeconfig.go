package minikube

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/util/lock"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// minikubeMark is how minikube signs the cluster entries that it writes.
const minikubeMark = "minikube.sigs.k8s.io"

// userKubeconfig is the list of files that the user's kubectl reads, earlier ones winning.
type userKubeconfig []string

func newUserKubeconfig(list string) (userKubeconfig, error) {
	var files userKubeconfig
	for _, path := range filepath.SplitList(cmp.Or(list, os.Getenv(clientcmd.RecommendedConfigPathEnvVar))) {
		if path == "" {
			continue
		}
		path, err := absolutePath(path)
		if err != nil {
			return nil, err
		}
		files = append(files, path)
	}
	if len(files) == 0 {
		files = userKubeconfig{clientcmd.RecommendedHomeFile}
	}
	return files, nil
}

func readKubeconfig(path string) (*api.Config, error) {
	file, err := clientcmd.LoadFromFile(path)
	if os.IsNotExist(err) {
		return api.NewConfig(), nil
	} else if err != nil {
		return nil, fmt.Errorf("can't use the kubeconfig %s; mend it, or set the provider's kubeconfigPath to another file: %w", path, err)
	}
	return file, nil
}

// isMinikubeEntry also goes by the cluster's own addresses, since some tools drop minikube's mark.
func isMinikubeEntry(file *api.Config, name string, servers ...string) bool {
	cluster := file.Clusters[name]
	if cluster == nil {
		return false
	}
	mark, ok := cluster.Extensions["cluster_info"].(*runtime.Unknown)
	return ok && bytes.Contains(mark.Raw, []byte(minikubeMark)) || cluster.Server != "" && slices.Contains(servers, cluster.Server)
}

// kubeconfigSurvey is what the user's files say about one name.
type kubeconfigSurvey struct {
	// target is the file that has or gets the cluster's entries, and entries is its content.
	target  string
	entries *api.Config
	// selecting is the file whose current context counts, if any has one.
	selecting string
}

// survey fails when a file is unusable, or has entries of that name that are not minikube's.
func (files userKubeconfig) survey(name string, servers ...string) (kubeconfigSurvey, error) {
	var s kubeconfigSurvey
	holds := false
	for _, path := range files {
		file, err := readKubeconfig(path)
		if err != nil {
			return s, err
		}
		cluster := file.Clusters[name]
		ours := isMinikubeEntry(file, name, servers...)
		if !ours && (cluster != nil || file.Contexts[name] != nil || file.AuthInfos[name] != nil) {
			return s, fmt.Errorf("%s already has an entry %q that is not minikube's; choose another clusterName, or remove the entry", path, name)
		}
		if !holds && (ours || s.target == "" || !exists(s.target) && exists(path)) {
			s.target, s.entries, holds = path, file, ours
		}
		if s.selecting == "" && file.CurrentContext != "" {
			s.selecting = path
		}
	}
	return s, nil
}

// editKubeconfig changes one file atomically, under the lock that the minikube CLI takes too.
func editKubeconfig(path string, edit func(*api.Config)) error {
	held, err := lock.Acquire(lock.PathMutexSpec(filepath.Join(path, "settings.Update")))
	if err != nil {
		return fmt.Errorf("locking %s: %w", path, err)
	}
	defer held.Release()
	file, err := readKubeconfig(path)
	if err != nil {
		return err
	}
	before := file.DeepCopy()
	if edit(file); reflect.DeepEqual(before, file) {
		return nil
	}
	data, err := clientcmd.Write(*file)
	if err != nil {
		return err
	}
	mode := os.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	return writeFile(path, data, mode)
}

// contextEntries are a cluster's three entries in a kubeconfig.
type contextEntries struct {
	cluster *api.Cluster
	user    *api.AuthInfo
	context *api.Context
}

// contextEntries returns what minikube itself would write for the cluster.
func (e *Engine) contextEntries(c *Cluster) contextEntries {
	settings := c.profile.KubernetesConfig
	nodePort := c.profile.Nodes[0].Port
	if c.profile.Addons["auto-pause"] {
		nodePort = constants.AutoPauseProxyPort
	}
	host, port := c.endpoint(c.Access, nodePort)
	if settings.APIServerName != constants.APIServerName && settings.APIServerName != "" {
		host = settings.APIServerName
	}
	mark := &runtime.Unknown{Raw: fmt.Appendf(nil, `{"provider":%q}`, minikubeMark), ContentType: runtime.ContentTypeJSON}
	entries := contextEntries{
		cluster: &api.Cluster{Server: "https://" + net.JoinHostPort(host, port), Extensions: map[string]runtime.Object{"cluster_info": mark}},
		user:    &api.AuthInfo{},
		context: &api.Context{Cluster: c.Name, AuthInfo: c.Name, Namespace: settings.Namespace},
	}
	if c.profile.EmbedCerts {
		entries.cluster.CertificateAuthorityData = c.Access.CA
		entries.user.ClientCertificateData, entries.user.ClientKeyData = c.Access.ClientCertificate, c.Access.ClientKey
	} else {
		entries.cluster.CertificateAuthority, entries.user.ClientCertificate, entries.user.ClientKey = e.credentialPaths(c.Name)
	}
	return entries
}

// has reports whether `kubectl --context name` would reach the server.
func (files userKubeconfig) has(name, server string) bool {
	s, err := files.survey(name, server)
	return err == nil && s.entries.Contexts[name] != nil && s.entries.AuthInfos[name] != nil &&
		s.entries.Clusters[name].Server == server
}

// merge adds or renews a cluster's entries. A namespace that the user chose since stays, unless
// renewNamespace is set.
func (files userKubeconfig) merge(name, lastServer string, entries contextEntries, keepContext options.Value, renewNamespace bool) error {
	s, err := files.survey(name, lastServer, entries.cluster.Server)
	if err != nil {
		return err
	}
	takeOver := keepContext.String() == "false"
	err = editKubeconfig(s.target, func(file *api.Config) {
		file.Clusters[name], file.AuthInfos[name] = entries.cluster, entries.user
		if file.Contexts[name] == nil || renewNamespace {
			file.Contexts[name] = entries.context
		}
		if s.selecting == "" && file.CurrentContext == "" && !keepContext.Bool() {
			file.CurrentContext = name
		}
	})
	if err != nil || !takeOver {
		return err
	}
	return editKubeconfig(cmp.Or(s.selecting, s.target), func(file *api.Config) { file.CurrentContext = name })
}

// remove takes a cluster's entries, and its selection, out of every file.
func (files userKubeconfig) remove(name string, servers ...string) error {
	foreign := false
	for _, path := range slices.DeleteFunc(slices.Clone(files), func(path string) bool { return !exists(path) }) {
		err := editKubeconfig(path, func(file *api.Config) {
			if isMinikubeEntry(file, name, servers...) {
				delete(file.Clusters, name)
				delete(file.AuthInfos, name)
				delete(file.Contexts, name)
			}
			foreign = foreign || file.Contexts[name] != nil
		})
		if err != nil {
			return err
		}
	}
	for _, path := range files {
		if foreign || !exists(path) {
			continue
		}
		err := editKubeconfig(path, func(file *api.Config) {
			if file.CurrentContext == name {
				file.CurrentContext = ""
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
