// Package earlyflags lets Pulumi's glog and minikube's klog live in one binary. Both define the
// same global flags, which panics. This package's path sorts before k8s.io, so Go initialises it
// after glog and before minikube.
package earlyflags

import (
	"flag"
	"os"

	_ "github.com/golang/glog" // defines its flags on the flag set that init then replaces
)

func init() {
	flag.CommandLine = flag.NewFlagSet(os.Args[0], flag.ExitOnError)
}
