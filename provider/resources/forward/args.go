package forward

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"
	"k8s.io/apimachinery/pkg/util/validation"

	feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/forward"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/hostport"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/servicename"
)

// Args are a forward's inputs.
type Args struct {
	attachment.Target
	Service       string  `pulumi:"service"`
	Namespace     *string `pulumi:"namespace,optional"`
	Port          any     `pulumi:"port"`
	HostPort      *int    `pulumi:"hostPort,optional"`
	ListenAddress *string `pulumi:"listenAddress,optional"`
}

// Annotate describes the inputs.
func (args *Args) Annotate(a infer.Annotator) {
	a.Describe(&args.Service, "The name of a Service of any type, its ID as `NAMESPACE/NAME`, or `svc/NAME`.")
	a.Describe(&args.Namespace, "The Service's namespace. Default: `default`.")
	a.Describe(&args.Port, "One of the Service's TCP ports, by number or by name.")
	a.Describe(&args.HostPort, "The port on 127.0.0.1. Unset, a free one is chosen once and kept.")
	a.Describe(&args.ListenAddress, hostport.ListenAddressDoc)
}

func validate(call *protocol.Call, args Args, problems *protocol.Problems) {
	args.parse(call, problems)
}

// parse returns the forward that the inputs describe, and adds what is wrong with them to problems.
func (args Args) parse(call *protocol.Call, problems *protocol.Problems) feature.Forward {
	namespace, service := servicename.Parse(call, args.Service, args.Namespace, problems)
	return feature.Forward{
		Owner:         home.Digest(string(call.URN)),
		Namespace:     namespace,
		Service:       service,
		Port:          parseServicePort(args.Port, problems),
		HostPort:      hostport.Parse("hostPort", args.HostPort, problems),
		ListenAddress: hostport.ParseListenAddress(args.ListenAddress, problems),
	}
}

// parseServicePort returns the number or the name of the Service's port.
func parseServicePort(given any, problems *protocol.Problems) string {
	port := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(fmt.Sprint(given))), "/tcp")

	if onHost, inService, isPair := strings.Cut(port, ":"); isPair {
		problems.Addf("port",
			"takes the Service's port alone; write port: %s and hostPort: %s", inService, cmp.Or(onHost, "0"))
		return port
	}

	number, err := strconv.Atoi(port)
	isNumber := err == nil
	if isNumber && number >= 1 && number <= hostport.Highest {
		return strconv.Itoa(number)
	}

	_, isText := given.(string)
	isName := isText && !isNumber && len(validation.IsDNS1123Label(port)) == 0
	if !isName {
		problems.Addf("port",
			"%q must be the number of a TCP port, from 1 to %d, or its name in the Service", port, hostport.Highest)
	}
	return port
}
