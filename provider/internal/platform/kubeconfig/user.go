// Package kubeconfig writes kubeconfigs. It keeps a cluster's context in the user's own files, and builds the text of
// the `kubeconfig` output.
package kubeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// Files are the paths of the kubeconfigs that the user's kubectl reads. Where they disagree, the earlier one wins.
type Files []string

// FilesOf splits a list of paths in the form of $KUBECONFIG. For an empty list it follows kubectl, and takes
// $KUBECONFIG or else ~/.kube/config.
func FilesOf(list string) (Files, error) {
	list = cmp.Or(list, os.Getenv(clientcmd.RecommendedConfigPathEnvVar))

	var files Files
	for _, path := range filepath.SplitList(list) {
		if path == "" {
			continue
		}
		absolute, err := home.AbsolutePath(path)
		if err != nil {
			return nil, err
		}
		files = append(files, absolute)
	}
	if len(files) == 0 {
		return Files{clientcmd.RecommendedHomeFile}, nil
	}
	return files, nil
}

// lookup is what the user's files say about one cluster name.
type lookup struct {
	// entriesPath is the first file that has the cluster's entries, or "".
	entriesPath string
	// content is the content of that file. It is empty if there is no such file.
	content *api.Config
	// currentContextPath is the first file that sets a current context, or "".
	currentContextPath string
}

// find looks a cluster's name up in the files. It fails if a file is unusable, or has entries of that name that are
// not minikube's.
func (files Files) find(name string, servers ...string) (lookup, error) {
	found := lookup{content: api.NewConfig()}
	for _, path := range files {
		file, err := read(path)
		if err != nil {
			return lookup{}, err
		}

		ours := isMinikubeEntry(file, name, servers...)
		if !ours && hasEntry(file, name) {
			return lookup{}, fmt.Errorf("%s already has an entry %q that is not minikube's; "+
				"choose another clusterName, or remove the entry", path, name)
		}
		if ours && found.entriesPath == "" {
			found.entriesPath = path
			found.content = file
		}
		if found.currentContextPath == "" && file.CurrentContext != "" {
			found.currentContextPath = path
		}
	}
	return found, nil
}

// target returns the file to write a cluster's entries to. A file that already has them is the only choice, since it
// would win over any other. Otherwise the target is the first writable file, and files that exist come first.
func (files Files) target(found lookup) (string, error) {
	allowed := files
	if found.entriesPath != "" {
		allowed = Files{found.entriesPath}
	}

	var existing, missing Files
	for _, path := range allowed {
		// A link without its target counts as missing, as it does for kubectl.
		if _, err := os.Stat(path); err == nil {
			existing = append(existing, path)
		} else {
			missing = append(missing, path)
		}
	}
	for _, path := range slices.Concat(existing, missing) {
		if writable(path) {
			return path, nil
		}
	}
	return "", fmt.Errorf("the kubeconfig %s %w", strings.Join(allowed, ", "), ErrReadOnly)
}

// Check fails if a file is unusable, or has entries of that name that are not minikube's.
func (files Files) Check(name string, servers ...string) error {
	_, err := files.find(name, servers...)
	return err
}

// Has reports whether `kubectl --context name` would reach the server.
func (files Files) Has(name, server string) bool {
	found, err := files.find(name, server)
	if err != nil {
		return false
	}
	file := found.content
	if file.Contexts[name] == nil || file.AuthInfos[name] == nil {
		return false
	}
	return file.Clusters[name].Server == server
}

// NeedsMerge reports whether the cluster's entries are missing or outdated, so that Merge should run. It returns false
// if
// Merge would have no writable file, since no update could fix that.
func (files Files) NeedsMerge(name, server string) bool {
	if files.Has(name, server) {
		return false
	}
	found, err := files.find(name, server)
	if err != nil {
		return true // Merge reports the error
	}
	_, err = files.target(found)
	return !errors.Is(err, ErrReadOnly)
}

// HasCertificate reports whether the user entry of that name points to a certificate file that exists.
func (files Files) HasCertificate(name string) bool {
	found, err := files.find(name)
	if err != nil {
		return false
	}
	user := found.content.AuthInfos[name]
	return user != nil && home.Exists(user.ClientCertificate)
}

// Merge adds or updates a cluster's entries. An existing context keeps the namespace that the user chose, unless
// renewNamespace is set.
//
// keepContext decides whether the cluster becomes the current context: never if it is true, always if it is false, and
// only in the absence of a current context if it is unset.
func (files Files) Merge(
	name, lastServer string, entries Entries, keepContext options.Value, renewNamespace bool,
) error {
	found, err := files.find(name, lastServer, entries.Cluster.Server)
	if err != nil {
		return err
	}
	target, err := files.target(found)
	if err != nil {
		return err
	}

	err = editFile(target, func(file *api.Config) {
		file.Clusters[name] = entries.Cluster
		file.AuthInfos[name] = entries.User
		if file.Contexts[name] == nil || renewNamespace {
			file.Contexts[name] = entries.Context
		}
		noCurrentContext := found.currentContextPath == "" && file.CurrentContext == ""
		if noCurrentContext && !keepContext.Bool() {
			file.CurrentContext = name
		}
	})
	if err != nil {
		return err
	}

	if keepContext.String() != "false" {
		return nil
	}
	return editFile(cmp.Or(found.currentContextPath, target), func(file *api.Config) { file.CurrentContext = name })
}

// Remove deletes a cluster's entries from every file, and unsets the current context if that is the cluster's. If a
// file is read-only, Remove edits all the others and then fails with ErrReadOnly.
func (files Files) Remove(name string, servers ...string) error {
	var readOnlyErr error
	editAll := func(edit func(*api.Config)) error {
		for _, path := range files {
			if !home.Exists(path) {
				continue
			}
			err := editFile(path, edit)
			if errors.Is(err, ErrReadOnly) {
				readOnlyErr = err
				continue
			}
			if err != nil {
				return err
			}
		}
		return nil
	}

	hasForeignContext := false
	err := editAll(func(file *api.Config) {
		if isMinikubeEntry(file, name, servers...) {
			delete(file.Clusters, name)
			delete(file.AuthInfos, name)
			delete(file.Contexts, name)
		}
		if file.Contexts[name] != nil {
			hasForeignContext = true
		}
	})
	if err != nil {
		return err
	}
	if hasForeignContext {
		return readOnlyErr // someone else's context has that name, and may stay the current one
	}

	err = editAll(func(file *api.Config) {
		if file.CurrentContext == name {
			file.CurrentContext = ""
		}
	})
	if err != nil {
		return err
	}
	return readOnlyErr
}
