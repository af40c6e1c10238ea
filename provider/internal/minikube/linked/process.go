// Package linked holds all that we assume of the linked minikube's insides: its flags, its unexported
// functions, its phrases and its version. Its tests check each against the module's source.
package linked

import (
	"io"
	"sync"

	"k8s.io/klog/v2"
	"k8s.io/minikube/pkg/drivers/kic/oci"
)

// PrepareProcess lets the plugin call into the library, which would otherwise log to the terminal.
var PrepareProcess = sync.OnceFunc(func() {
	klog.LogToStderr(false)
	klog.SetOutput(io.Discard)
	// After `minikube docker-env`, the environment names a node's daemon in place of the host's.
	_ = oci.PointToHostDockerDaemon() // it fails only where no variable can be set
	_ = oci.PointToHostPodman()
})
