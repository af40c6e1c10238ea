package ingress

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/client-go/util/retry"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// caFolder is in the minikube home, and outside any profile, so that a file's path outlives a cluster.
const caFolder = "pulumi-ingress"

// CAFile returns the path of the file with the CA's certificate, for a controller on a cluster in that minikube home.
func (c Controller) CAFile(minikubeHome string) string {
	return filepath.Join(minikubeHome, caFolder, c.Token+".pem")
}

// writeCAFile tries again if the folder vanishes, as it does when the home's last controller is deleted just then.
func (c Controller) writeCAFile(minikubeHome string) error {
	lostFolder := func(err error) bool { return errors.Is(err, fs.ErrNotExist) }
	return retry.OnError(retry.DefaultRetry, lostFolder, func() error {
		return home.WriteFile(c.CAFile(minikubeHome), []byte(c.CA.Certificate), 0o644)
	})
}

// HasCAFile reports whether the file exists, and has the CA's certificate.
func (c Controller) HasCAFile(minikubeHome string) bool {
	content, err := os.ReadFile(c.CAFile(minikubeHome))
	return err == nil && string(content) == c.CA.Certificate
}

// RemoveCAFile removes the file, if it exists, and then its folder, if that is empty.
func (c Controller) RemoveCAFile(minikubeHome string) error {
	file := c.CAFile(minikubeHome)
	if err := os.Remove(file); err != nil && !os.IsNotExist(err) {
		return err
	}

	// A link in the folder's place is the user's, and os.Remove would take it whatever it leads to.
	folder := filepath.Dir(file)
	if info, err := os.Lstat(folder); err == nil && info.IsDir() {
		_ = os.Remove(folder) // This fails, as it should, while anything else is in it.
	}
	return nil
}
