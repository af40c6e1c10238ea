package kubeconfig

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"syscall"

	securejoin "github.com/cyphar/filepath-securejoin"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/minikube/pkg/util/lock"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/userfile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// ErrReadOnly says that a file needed a change, but is not writable and was left as it is.
var ErrReadOnly = errors.New("can't be written")

// read loads a kubeconfig. A path that is missing, or is not a regular file, counts as an empty kubeconfig.
func read(path string) (*api.Config, error) {
	if errors.Is(userfile.Check(path), userfile.ErrIrregular) {
		return api.NewConfig(), nil
	}

	file, err := clientcmd.LoadFromFile(path)
	if os.IsNotExist(err) || errors.Is(err, syscall.ENOTDIR) {
		return api.NewConfig(), nil
	}
	if err != nil {
		return nil, fmt.Errorf("can't use the kubeconfig %s; "+
			"fix it, or set the provider's kubeconfigPath to another file: %w", path, err)
	}
	return file, nil
}

// editFile changes one file atomically, under the lock that the minikube CLI takes too. If edit changes nothing, the
// file is not written.
func editFile(path string, edit func(*api.Config)) error {
	held, err := lock.Acquire(lock.PathMutexSpec(filepath.Join(path, linked.KubeconfigLock)))
	if err != nil {
		return fmt.Errorf("locking %s: %w", path, err)
	}
	defer held.Release()

	file, err := read(path)
	if err != nil {
		return err
	}
	before := file.DeepCopy()
	edit(file)
	if reflect.DeepEqual(before, file) {
		return nil
	}
	return write(path, file)
}

// write saves a kubeconfig. It keeps the file's permissions, and the symbolic links that lead to it.
func write(path string, file *api.Config) error {
	if !writable(path) {
		return fmt.Errorf("the kubeconfig %s %w", path, ErrReadOnly)
	}
	data, err := clientcmd.Write(*file)
	if err != nil {
		return err
	}
	target, err := followLinks(path)
	if err != nil {
		return err
	}

	mode := os.FileMode(0o600)
	if info, err := os.Stat(target); err == nil {
		mode = info.Mode().Perm()
	}
	return home.WriteFile(target, data, mode)
}

// followLinks resolves the symbolic links in a path, and returns the file that a write must replace or create.
func followLinks(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if !os.IsNotExist(err) {
		return target, err
	}

	path, err = filepath.Abs(path)
	if err != nil {
		return "", err
	}
	// Unlike EvalSymlinks, SecureJoin follows a link whose target does not exist yet.
	root := filepath.VolumeName(path) + string(filepath.Separator)
	return securejoin.SecureJoin(root, path)
}

// writable reports whether a file can be created or replaced. A rename could replace a file that its owner has made
// read-only, but such a file does not count as writable.
func writable(path string) bool {
	target, err := followLinks(path)
	if err != nil {
		return false
	}

	info, err := os.Stat(target)
	if err != nil && !os.IsNotExist(err) {
		return false
	}
	if err == nil {
		ownerMayWrite := info.Mode()&0o200 != 0
		if !info.Mode().IsRegular() || !ownerMayWrite {
			return false
		}
	}
	return canCreateIn(filepath.Dir(target))
}

// canCreateIn reports whether a file can be created in a folder or, if that is missing, in its nearest existing parent.
func canCreateIn(folder string) bool {
	for !home.Exists(folder) && folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
	}

	temporary, err := os.CreateTemp(folder, ".tmp-")
	if err != nil {
		// A full disk does not make a folder read-only. The real write reports it.
		return errors.Is(err, syscall.ENOSPC)
	}
	closeErr := temporary.Close()
	removeErr := os.Remove(temporary.Name())
	return closeErr == nil && removeErr == nil
}
