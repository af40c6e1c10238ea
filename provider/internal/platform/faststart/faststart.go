// Package faststart has the shortcuts that make a start faster, both in the plugin and in the worker, and the switch
// that turns them off. Without them a cluster reaches the same state, only later. The docs list each with its gain.
package faststart

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/spf13/cast"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// switchVariable names the environment variable that turns every shortcut off. A worker inherits it.
const switchVariable = "PULUMI_MINIKUBE_NO_SHORTCUTS"

// Off reports whether the user has turned the shortcuts off.
func Off() bool { return cast.ToBool(strings.ToLower(strings.TrimSpace(os.Getenv(switchVariable)))) }

// Target is the cluster that the shortcuts act on.
type Target struct {
	*home.Profile
	Machines machines.Machines
	// Connect fails until the cluster has credentials.
	Connect func(context.Context) (*kube.Client, error)
	// PodsRestarted is set when only the pods have started again. The nodes then still have kube-proxy's rules.
	PodsRestarted bool
}

// Shortcuts takes the plugin's shortcuts for one operation, and remembers which it has taken.
type Shortcuts struct {
	Log *oplog.Log
	// hasServiceRules is set once NAT rules of ours serve the API's Service on the first node.
	hasServiceRules bool
	// kindnetConfigured is set once we have written the first node's CNI configuration, or have tried to.
	kindnetConfigured bool
}

// retryUntil repeats attempt until it succeeds or ctx ends. It reports whether attempt succeeded.
func retryUntil(ctx context.Context, attempt func() bool) bool {
	succeeded := func(context.Context) (bool, error) { return attempt(), nil }
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, succeeded) == nil
}
