package faststart

import (
	_ "embed"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/vmpath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
)

// A node that has run before starts its control plane as soon as it has booted. minikube then finds
// a running cluster, and does all that it does with one. That includes a restart of containerd, which
// leaves running pods alone. A restart of Docker would not, so other runtimes wait for minikube.

//go:embed early.sh
var earlyScript string

// startControlPlane calls into the library, and so must not run under its log's lock.
func (w *Worker) startControlPlane() {
	if !w.Unchanged {
		return
	}
	p, err := w.Node.Profile()
	if err != nil || hasFilesForNodes(p.Home) {
		return
	}
	args, err := standInArgs(p)
	host, hostErr := oci.RoutableHostIPFromInside(p.Driver, p.Name, p.Name)
	if err == nil && hostErr == nil {
		w.Node.Run(earlyScript, "start", standInScript, args[0], args[1], host.String(), vmpath.GuestKubernetesCertsDir, constants.HostAlias, constants.ControlPlaneAlias)
	}
}

// hasFilesForNodes reports whether the user has put any into the home. minikube has yet to copy them.
func hasFilesForNodes(h home.Home) bool {
	files, _ := os.ReadDir(filepath.Join(h.Dir, "files"))
	certificates, _ := os.ReadDir(filepath.Join(h.Dir, "certs"))
	return len(files) > 0 || slices.ContainsFunc(certificates, func(file os.DirEntry) bool {
		return !slices.Contains([]string{"ca.pem", "ca-key.pem", "cert.pem", "key.pem"}, file.Name())
	})
}

func (w *Worker) awaitControlPlane() {
	if w.Unchanged {
		w.Node.Run(earlyScript, "await")
	}
}
