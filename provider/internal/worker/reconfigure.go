package worker

import (
	"context"
	_ "embed"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

//go:embed reconfigure.sh
var reconfigureScript string

// runsAsRoot comes before a node's command in minikube's log.
const runsAsRoot = "] Run: sudo "

// reconfiguration keeps the kubelet of an existing first node off until minikube has written the control plane's new
// manifests.
//
// Left alone, minikube starts the kubelet on the old manifests, and stops it while it is starting their pods. That can
// break the start in several ways:
//   - A half-created container stalls the next kubelet.
//   - An old container that still runs keeps its port, or answers minikube's health check and then exits.
//   - An old etcd or API server that can't run blocks the start for good.
//
// It also delays minikube's apply of the network plugin until the cluster's admission webhooks answer.
type reconfiguration struct {
	// run runs a script on the first node.
	run func(script string, args ...string) error
	// reapply makes minikube apply kubeadm's settings even if it finds them saved.
	reapply bool
	// holdDue is set until minikube first starts the kubelet.
	holdDue bool
	// releaseDue is set from when minikube writes the manifests until the kubelet is released.
	releaseDue bool
	// cniDue is set from when the kubelet is released until minikube applies the network plugin.
	cniDue bool
}

// reconfigurationOf returns the job's reconfiguration. It holds the kubelet only in a start of a whole cluster that has
// run before, and not for a further node or a new cluster.
func reconfigurationOf(j job.Job, run func(script string, args ...string) error) *reconfiguration {
	startsUsedCluster := j.Kind == job.Command && j.RefuseWipe
	return &reconfiguration{run: run, reapply: j.Reapply, holdDue: startsUsedCluster}
}

// Read takes a line of minikube's log, and acts on the node when the line calls for that.
func (r *reconfiguration) Read(line string) {
	switch {
	case r.holdDue && strings.HasSuffix(line, linked.LogStartsKubelet+"\n"):
		r.holdDue = false
		r.holdKubelet()
	case strings.Contains(line, "kubeadm init "+linked.LogWritesManifests):
		r.releaseDue = true
	case r.releaseDue && strings.Contains(line, "] "+linked.LogAwaitsAPIServer):
		r.releaseDue = false
		r.cniDue = true
		r.releaseKubelet()
	case r.cniDue && strings.Contains(line, runsAsRoot) && strings.HasSuffix(line, "/"+linked.LogAppliesCNI+"\n"):
		r.cniDue = false
		_, command, _ := strings.Cut(line, runsAsRoot)
		r.awaitAdmission(strings.Fields(command))
	}
}

func (r *reconfiguration) holdKubelet() {
	// If the hold fails, the start goes on as it would with the minikube CLI.
	_ = r.run(reconfigureScript, "hold", constants.KubeadmYamlPath, strconv.FormatBool(r.reapply),
		linked.KubeletFlags, linked.KubeletConfig, bsutil.EtcdDataDir())
}

func (r *reconfiguration) releaseKubelet() {
	release := func() error { return r.run(reconfigureScript, "release", constants.KubeadmYamlPath) }
	anyError := func(error) bool { return true }
	// If every try fails, minikube's wait for the API server fails too, and reports that.
	_ = retry.OnError(retry.DefaultBackoff, anyError, release)
}

// awaitAdmission waits until the API server would accept a `kubectl apply`. minikube runs that only once, as soon as
// the API server answers, and would wipe the node if it failed. The pod of a webhook that fails closed starts later.
func (r *reconfiguration) awaitAdmission(apply []string) {
	const longestWait = 2 * time.Minute
	isAdmitted := func(context.Context) (bool, error) {
		return r.run(`"$@" --dry-run=server`, apply...) == nil, nil
	}
	// Each refusal is in the log. If none of the tries passes, minikube's own fails too, and the guard stops the wipe.
	_ = wait.PollUntilContextTimeout(context.Background(), 500*time.Millisecond, longestWait, true, isAdmitted)
}
