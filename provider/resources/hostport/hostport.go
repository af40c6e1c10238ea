// Package hostport checks the inputs of a resource that listens on a port of the host: a Forward, an IngressController
// or a Registry.
package hostport

import (
	"context"
	"net/netip"
	"strings"

	"k8s.io/minikube/pkg/drivers/kic/oci"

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
	if container.IsRemote(oci.Docker) {
		return
	}
	if err := container.CheckLoopbackPort(port); err != nil {
		protocol.Log(ctx).Warningf("%s: %v", input, err)
	}
}

// ListenAddressDoc describes the input listenAddress.
const ListenAddressDoc = "One more IPv4 address of the container engine's host to listen on, or `0.0.0.0` for all. " +
	"Whoever can reach that address can use the port. A remote engine requires it. Default: the loopback alone."

// ParseListenAddress returns the input listenAddress, or "" if it adds nothing to the loopback.
func ParseListenAddress(given *string, problems *protocol.Problems) string {
	text := strings.ToLower(protocol.Text(given))
	if text == "" || text == "localhost" || text == container.Loopback {
		return ""
	}
	address, err := netip.ParseAddr(text)
	if err != nil || !address.Is4() {
		problems.Addf("listenAddress", "%q must be an IPv4 address with no port, or %s for all", text,
			container.AllAddresses)
	}
	return text
}

// OldListenAddress returns what the input listenAddress meant at the last `up`.
func OldListenAddress(call *protocol.Call) string {
	return ParseListenAddress(new(call.OldText("listenAddress")), protocol.NewProblems(call))
}

// CheckListenAddress refuses, in a preview, a listenAddress with which this machine could not reach the port.
func CheckListenAddress(ctx context.Context, engine container.Client, listenAddress string) error {
	if protocol.CallOf(ctx).Unknown("listenAddress") {
		return nil
	}
	if _, err := container.ConnectHost(engine.Program, listenAddress); err != nil {
		return err
	}
	if listenAddress == "" {
		return nil
	}
	ports, err := engine.HostPorts(ctx)
	if err != nil {
		return nil //nolint:nilerr // An engine that does not answer is left to the real run.
	}
	return ports.CheckListenAddress(listenAddress)
}
