package faststart

import (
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

const (
	startedEarly = "/run/pulumi-minikube-early"
	// The manifests must be for the node's present address, and no certificate may be due for renewal.
	// Pods may start before the plugin stands in for kube-proxy, so this does too. They also take a
	// copy of /etc/hosts, which the engine writes anew at each boot.
	startEarlyScript = `address=${2%:*}
[[ " $(hostname -I) " == *" $address "* ]] && ! systemctl is-active --quiet kubelet &&
  grep -qF "//$address:" /etc/kubernetes/manifests/etcd.yaml && grep -q containerd.sock /etc/crictl.yaml || exit 0
for name in apiserver apiserver-kubelet-client; do
  openssl x509 -noout -checkend 86400 -in ` + vmpath.GuestKubernetesCertsDir + `/$name.crt || exit 0
done
` + addStandInScript + `
printf '%s\t%s\n' "$3" ` + constants.HostAlias + ` "$address" ` + constants.ControlPlaneAlias + ` >>/etc/hosts
touch ` + startedEarly + `
systemd-run --quiet --no-block bash -c 'systemctl start containerd && systemctl start kubelet'`
	// The kubelet would wait 10 seconds after a restart of containerd has cut a pod's start short.
	awaitEarlyScript = `rm ` + startedEarly + ` 2>/dev/null || exit 0
timeout 5 bash -c 'until (($(crictl ps --quiet | wc -l) >= 4)); do sleep 0.1; done'`
)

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
	host, hostErr := oci.RoutableHostIPFromInside(p.Config.Driver, p.Name, p.Name)
	if err == nil && hostErr == nil {
		w.Node.Run(startEarlyScript, append(args, host.String())...)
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
		w.Node.Run(awaitEarlyScript)
	}
}
