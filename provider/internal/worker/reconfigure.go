package worker

import (
	_ "embed"
	"strconv"
	"strings"

	"k8s.io/client-go/util/retry"
	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

//go:embed reconfigure.sh
var reconfigureScript string

// reconfiguration has the kubelet of a used node see only the new manifests of its control plane. minikube starts it on
// the old ones, and stops it in the middle of that. A half-made container then stalls the next kubelet, and an old one
// that runs keeps its port, or answers minikube and ends. An old etcd or API server that can't run blocks it for good.
type reconfiguration struct {
	// run runs a script on the first node.
	run func(script string, args ...string) error
	// reapply has minikube apply kubeadm's settings even if it finds them saved.
	reapply bool
	// due is set until the first node's first start of its kubelet, and written once it has the manifests.
	due, written bool
}

// reconfigurationOf holds no kubelet in a job that starts a further node, or one that has had no Kubernetes.
func reconfigurationOf(j job.Job, run func(script string, args ...string) error) *reconfiguration {
	return &reconfiguration{run: run, reapply: j.Reapply, due: j.Kind == job.Command && j.RefuseWipe}
}

// Read takes a line of minikube's log.
func (r *reconfiguration) Read(line string) {
	switch {
	case r.due && strings.HasSuffix(line, linked.LogStartsKubelet+"\n"):
		r.due = false
		// Failing that, minikube goes its own way.
		_ = r.run(reconfigureScript, "hold", constants.KubeadmYamlPath, strconv.FormatBool(r.reapply), linked.KubeletFlags, linked.KubeletConfig, bsutil.EtcdDataDir())
	case strings.Contains(line, "kubeadm init "+linked.LogWritesManifests):
		r.written = true
	case r.written && strings.Contains(line, "] "+linked.LogAwaitsAPIServer):
		r.written = false
		// Failing that, so does minikube's wait.
		_ = retry.OnError(retry.DefaultBackoff, func(error) bool { return true }, func() error { return r.run(reconfigureScript, "release", constants.KubeadmYamlPath) })
	}
}
