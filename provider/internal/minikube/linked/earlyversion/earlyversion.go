// Package earlyversion sets the variables that minikube's own build gives to the linker, so that a
// plain `go build` works. minikube reads them while it initialises; this package's path sorts
// before k8s.io and it imports nothing else, so Go initialises it first.
package earlyversion

import (
	_ "unsafe" // for go:linkname

	_ "k8s.io/minikube/pkg/version" // owns the variables
)

//go:linkname version k8s.io/minikube/pkg/version.version
var version string

//go:linkname isoVersion k8s.io/minikube/pkg/version.isoVersion
var isoVersion string

//go:linkname storageProvisionerVersion k8s.io/minikube/pkg/version.storageProvisionerVersion
var storageProvisionerVersion string

// The values are those of the Makefile in the linked module; a test compares them.
// scripts/upgrade-minikube rewrites the assignment, and needs it on one line.
func init() {
	version, isoVersion, storageProvisionerVersion = "v1.38.1", "v1.38.0", "v5"
}
