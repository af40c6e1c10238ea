package resources

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/forward"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// ForwardArgs are a forward's inputs.
type ForwardArgs struct {
	AttachmentArgs
	Service   string  `pulumi:"service"`
	Namespace *string `pulumi:"namespace,optional"`
	Port      any     `pulumi:"port"`
	HostPort  *int    `pulumi:"hostPort,optional"`
}

// Annotate describes the inputs.
func (args *ForwardArgs) Annotate(a infer.Annotator) {
	args.describe(a)
	a.Describe(&args.Service, "The name of a Service of any type, its ID as `NAMESPACE/NAME`, or `svc/NAME`.")
	a.Describe(&args.Namespace, "The Service's namespace. Default: `default`.")
	a.Describe(&args.Port, "One of the Service's TCP ports, by number or by name.")
	a.Describe(&args.HostPort, "The port on 127.0.0.1. Unset, a free one is chosen once and kept.")
}

const highestPort = 65535

// forward returns what the inputs mean, with the problems of those that are known.
func (args ForwardArgs) forward(c *protocol.Call) (f forward.Forward, problems []options.Problem) {
	refuse := func(name, format string, values ...any) {
		if !c.Unknown(name) {
			problems = append(problems, options.Problem{Property: name, Reason: fmt.Sprintf(format, values...)})
		}
	}
	clean := func(text string) string { return strings.ToLower(strings.TrimSpace(text)) }
	f = forward.Forward{Owner: home.Digest(string(c.URN)), Service: clean(args.Service), Namespace: clean(protocol.Text(args.Namespace))}
	// kubectl's longer words for the kind are likely names of a namespace too.
	switch prefix, name, _ := strings.Cut(f.Service, "/"); {
	case name == "" || prefix == f.Namespace:
	case prefix == "svc", f.Namespace != "" && (prefix == "service" || prefix == "services"):
		f.Service = name
	}
	if namespace, name, qualified := strings.Cut(f.Service, "/"); qualified {
		if f.Namespace != "" && f.Namespace != namespace {
			refuse("namespace", "contradicts the one in service, %q; remove one of them", namespace)
		}
		f.Namespace, f.Service = namespace, name
		c.HideDerived("service", namespace)
	}
	c.HideDerived("service", f.Service)
	f.Namespace = cmp.Or(f.Namespace, "default")
	if validation.IsDNS1123Label(f.Service) != nil {
		refuse("service", `%q must be a Service's name: letters, digits and dashes, with "NAMESPACE/" before it at most`, f.Service)
	}
	if validation.IsDNS1123Label(f.Namespace) != nil {
		refuse("namespace", "%q must be a namespace's name: letters, digits and dashes", f.Namespace)
	}

	f.Port = strings.TrimSuffix(clean(fmt.Sprint(args.Port)), "/tcp")
	number, err := strconv.Atoi(f.Port)
	if onHost, inService, paired := strings.Cut(f.Port, ":"); paired {
		refuse("port", "takes the Service's port alone; write port: %s and hostPort: %s", inService, cmp.Or(onHost, "0"))
	} else if _, isText := args.Port.(string); err == nil && (number < 1 || number > highestPort) || err != nil && (!isText || validation.IsDNS1123Label(f.Port) != nil) {
		refuse("port", "%q must be the number of a TCP port, from 1 to %d, or its name in the Service", f.Port, highestPort)
	} else if err == nil {
		f.Port = strconv.Itoa(number)
	}
	if args.HostPort != nil {
		if f.HostPort = *args.HostPort; f.HostPort < 0 || f.HostPort > highestPort {
			refuse("hostPort", "must be from 1 to %d; leave it unset to have one chosen", highestPort)
		}
	}
	return f, slices.Concat(args.problems(c), problems)
}

// Check validates the inputs that are known.
func (*Forward) Check(ctx context.Context, req infer.CheckRequest) (infer.CheckResponse[ForwardArgs], error) {
	args, failures, err := infer.DefaultCheck[ForwardArgs](ctx, req.NewInputs)
	if err == nil && len(failures) == 0 {
		_, problems := args.forward(protocol.CallOf(ctx))
		failures = protocol.CheckFailures(ctx, problems)
	}
	return infer.CheckResponse[ForwardArgs]{Inputs: args, Failures: failures}, err
}

// schemeOf goes by the input alone, so that a preview knows the URL.
func schemeOf(port string) string {
	if port == "443" || port == "8443" || strings.HasPrefix(port, "https") {
		return "https"
	}
	return "http"
}
