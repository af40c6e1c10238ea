// Package linked holds every assumption that we make about the internals of the minikube library that is linked in:
// its flags, unexported functions, messages, paths and version. The tests check them against minikube's source.
package linked

import (
	"io"
	"sync"

	"k8s.io/klog/v2"
	"k8s.io/minikube/pkg/drivers/kic/oci"
)

// PrepareProcess must run before the plugin calls into the library. It stops the library from logging to the terminal,
// and points it at the host's container engine.
var PrepareProcess = sync.OnceFunc(func() {
	klog.LogToStderr(false)
	klog.SetOutput(io.Discard)
	// After `minikube docker-env`, the environment names a node's daemon in place of the host's.
	// These calls fail only if an environment variable can't be set.
	_ = oci.PointToHostDockerDaemon()
	_ = oci.PointToHostPodman()
})
