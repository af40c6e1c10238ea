// Package hostport checks the inputs of a resource that listens on a port of the host: a Forward, an IngressController
// or a Registry.
package hostport

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Highest is the highest number of a TCP port.
const Highest = 65535

// Parse returns the port that an input gives, or 0 if a free one is to be chosen. It adds a number that is out of
// range to problems.
func Parse(input string, given *int, problems *protocol.Problems) int {
	if given == nil {
		return 0
	}
	if *given < 0 || *given > Highest {
		problems.Addf(input, "must be from 1 to %d; leave it unset to have one chosen", Highest)
	}
	return *given
}

// IsUnknown reports whether a preview can't tell the port yet, because its input is unknown or it is yet to be chosen.
func IsUnknown(call *protocol.Call, input string, port int) bool {
	return port == 0 || call.Unknown(input)
}

// WarnIfBusy warns in a preview if something already listens on the port. That is no error, because the listener may
// be a resource that the same run removes.
func WarnIfBusy(ctx context.Context, input string, port int) {
	if err := container.CheckLoopbackPort(port); err != nil {
		protocol.Log(ctx).Warningf("%s: %v", input, err)
	}
}
