package hasten

import "k8s.io/minikube/pkg/minikube/constants"

// A node that has run before starts its control plane as soon as it has booted. minikube then finds
// a running cluster, and does all that it does with one. That includes a restart of containerd, which
// leaves running pods alone. A restart of Docker would not, so other runtimes wait for minikube.

const (
	startedEarly = "/run/pulumi-minikube-early"
	// The manifests must be for the node's present address. The engine writes /etc/hosts anew at each boot.
	// Pods may start before the plugin stands in for kube-proxy, so this does too.
	startEarlyScript = `address=${2%:*}
[[ " $(hostname -I) " == *" $address "* ]] || exit 0
! systemctl is-active --quiet kubelet && grep -qF "//$address:" /etc/kubernetes/manifests/etcd.yaml &&
  grep -q containerd.sock /etc/crictl.yaml || exit 0
` + addStandInScript + `
printf '%s\t%s\n' "$address" ` + constants.ControlPlaneAlias + ` >>/etc/hosts
touch ` + startedEarly + `
systemd-run --quiet --no-block bash -c 'systemctl start containerd && systemctl start kubelet'`
	// The kubelet would wait 10 seconds after a restart of containerd has cut a pod's start short.
	awaitEarlyScript = `rm ` + startedEarly + ` 2>/dev/null || exit 0
timeout 5 bash -c 'until (($(crictl ps --quiet | wc -l) >= 4)); do sleep 0.1; done'`
)

func (w *Worker) startControlPlane() {
	if p, err := w.Node.Profile(); err == nil && w.Unchanged {
		if args, err := standInArgs(p); err == nil {
			w.Node.Run(startEarlyScript, args...)
		}
	}
}

func (w *Worker) awaitControlPlane() {
	if w.Unchanged {
		w.Node.Run(awaitEarlyScript)
	}
}
