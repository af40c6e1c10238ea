// Package faststart holds every shortcut of a start, in the plugin and in the worker, and their switch. Without them a
// cluster gets to the same place later. docs/architecture.md lists them.
package faststart

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cast"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// switchVariable turns every shortcut off. A worker inherits it.
const switchVariable = "PULUMI_MINIKUBE_NO_SHORTCUTS"

// Off reports whether the user has turned the shortcuts off.
func Off() bool { return cast.ToBool(strings.ToLower(strings.TrimSpace(os.Getenv(switchVariable)))) }

// Target is the cluster that the shortcuts act on.
type Target struct {
	*home.Profile
	Machines machines.Machines
	// Connect fails until the cluster has credentials.
	Connect func(context.Context) (*kube.Client, error)
	// PodsRestarted is set when only its pods have started again, so that kube-proxy's rules never went.
	PodsRestarted bool
}

// Shortcuts are those that the plugin takes in one operation.
type Shortcuts struct {
	Log *oplog.Log
	// standIn is set once rules of ours serve the API's Service on the first node.
	standIn bool
	// kindnetDone is set once that node's CNI has been seen to.
	kindnetDone bool
}
