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

func read(path string) (*api.Config, error) {
	if errors.Is(userfile.Check(path), userfile.ErrIrregular) {
		return api.NewConfig(), nil
	}
	file, err := clientcmd.LoadFromFile(path)
	if os.IsNotExist(err) || errors.Is(err, syscall.ENOTDIR) {
		return api.NewConfig(), nil
	} else if err != nil {
		return nil, fmt.Errorf("can't use the kubeconfig %s; mend it, or set the provider's kubeconfigPath to another file: %w", path, err)
	}
	return file, nil
}

// ErrReadOnly says that a file that should have been changed was left as it is.
var ErrReadOnly = errors.New("can't be written")

// followLinks returns the file that a write to the path must replace or create, so that every link on the way stays.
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
	return securejoin.SecureJoin(filepath.VolumeName(path)+string(filepath.Separator), path)
}

// writable reports whether a file can be made, or replaced with its owner's leave.
func writable(path string) bool {
	path, err := followLinks(path)
	if err != nil {
		return false
	}
	info, err := os.Stat(path)
	if err != nil && !os.IsNotExist(err) {
		return false
	}
	if err == nil && (!info.Mode().IsRegular() || info.Mode()&0o200 == 0) {
		return false
	}
	folder := filepath.Dir(path)
	for !home.Exists(folder) && folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
	}
	trial, err := os.CreateTemp(folder, ".tmp-")
	if err != nil {
		// A full disk is for the write to report.
		return errors.Is(err, syscall.ENOSPC)
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name())) == nil
}

// editFile changes one file atomically, under the lock that the minikube CLI takes too.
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
	if edit(file); reflect.DeepEqual(before, file) {
		return nil
	}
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
