package hostservice

import (
	"github.com/pulumi/pulumi-go-provider/infer"

	feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/hostservice"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/hostport"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/servicename"
)

// Args are a host service's inputs.
type Args struct {
	attachment.Target
	Service   string  `pulumi:"service"`
	Namespace *string `pulumi:"namespace,optional"`
	Port      int     `pulumi:"port"`
	HostPort  *int    `pulumi:"hostPort,optional"`
}

// Annotate describes the inputs.
func (args *Args) Annotate(a infer.Annotator) {
	a.Describe(&args.Service, "The name of the Service, its ID as `NAMESPACE/NAME`, or `svc/NAME`. "+
		"It is made if it does not exist.")
	a.Describe(&args.Namespace, "The Service's namespace, which must exist. Default: `default`.")
	a.Describe(&args.Port, "The number of the Service's TCP port.")
	a.Describe(&args.HostPort, "The port of your process, on 127.0.0.1 or ::1. Default: `port`.")
}

func validate(call *protocol.Call, args Args, problems *protocol.Problems) {
	args.parse(call, problems)
}

// parse returns the host service that the inputs describe, and adds what is wrong with them to problems.
func (args Args) parse(call *protocol.Call, problems *protocol.Problems) feature.HostService {
	namespace, service := servicename.Parse(call, args.Service, args.Namespace, problems)
	checkPort("port", args.Port, problems)

	hostPort := args.Port
	if args.HostPort != nil {
		hostPort = *args.HostPort
		checkPort("hostPort", hostPort, problems)
	}
	return feature.HostService{
		Owner:     home.Digest(string(call.URN)),
		Namespace: namespace,
		Service:   service,
		Port:      args.Port,
		HostPort:  hostPort,
	}
}

func checkPort(input string, port int, problems *protocol.Problems) {
	if port < 1 || port > hostport.Highest {
		problems.Addf(input, "must be from 1 to %d", hostport.Highest)
	}
}
