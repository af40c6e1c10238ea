package ingress

import (
	"os"
	"path/filepath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// caFolder is in the minikube home, and outside any profile, so that a file's path outlives a cluster.
const caFolder = "pulumi-ingress"

// CAFile returns the path of the file with the CA's certificate, for a controller on a cluster in that minikube home.
func (c Controller) CAFile(minikubeHome string) string {
	return filepath.Join(minikubeHome, caFolder, c.Token+".pem")
}

func (c Controller) writeCAFile(minikubeHome string) error {
	return home.WriteFile(c.CAFile(minikubeHome), []byte(c.CA.Certificate), 0o644)
}

// HasCAFile reports whether the file exists, and has the CA's certificate.
func (c Controller) HasCAFile(minikubeHome string) bool {
	content, err := os.ReadFile(c.CAFile(minikubeHome))
	return err == nil && string(content) == c.CA.Certificate
}

// RemoveCAFile removes the file, if it exists.
func (c Controller) RemoveCAFile(minikubeHome string) error {
	err := os.Remove(c.CAFile(minikubeHome))
	if os.IsNotExist(err) {
		return nil
	}
	return err
}
