package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/image"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/ingress"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// IngressControllerArgs are a controller's inputs.
type IngressControllerArgs struct {
	AttachmentArgs
	Domain    *string `pulumi:"domain,optional"`
	HTTPPort  *int    `pulumi:"httpPort,optional"`
	HTTPSPort *int    `pulumi:"httpsPort,optional"`
	Image     *string `pulumi:"image,optional"`
}

// Annotate describes the inputs.
func (args *IngressControllerArgs) Annotate(a infer.Annotator) {
	args.describe(a)
	a.Describe(&args.Domain, "Its certificate covers this name and those directly under it. Any name outside `.localhost` must lead to this machine's loopback. "+
		"A change makes a new `caCertificate`. Default: the resource's name and `.localhost`.")
	a.Describe(&args.HTTPPort, "The port for HTTP, on the loopback and in pods. Unset, a free one is chosen once and kept.")
	a.Describe(&args.HTTPSPort, "The port for HTTPS, on the loopback and in pods. Unset, a free one is chosen once and kept.")
	a.Describe(&args.Image, "A mirror's copy of Traefik. Default: `"+ingress.DefaultImage+"`.")
}

// controller returns what the inputs mean, with the problems of those that are known.
func (args IngressControllerArgs) controller(c *protocol.Call) (wish ingress.Controller, problems []options.Problem) {
	refuse := func(name string, err error) {
		if err != nil && !c.Unknown(name) {
			problems = append(problems, options.Problem{Property: name, Reason: err.Error()})
		}
	}
	port := func(name string, given *int) int {
		number := *cmp.Or(given, new(0))
		if number < 0 || number > highestPort {
			refuse(name, fmt.Errorf("must be from 1 to %d; leave it unset to have one chosen", highestPort))
		}
		return number
	}
	domain, err := ingress.ParseDomain(cmp.Or(protocol.Text(args.Domain), strings.Trim(options.NameFrom(c.URN.Name()), "-")+".localhost"))
	refuse("domain", err)
	wish = ingress.Controller{
		Owner: home.Digest(string(c.URN)), Domain: domain, Image: cmp.Or(protocol.Text(args.Image), ingress.DefaultImage),
		HTTPPort: port("httpPort", args.HTTPPort), HTTPSPort: port("httpsPort", args.HTTPSPort),
	}
	c.HideDerived("domain", wish.Spellings()...)
	refuse("image", image.CheckName(wish.Image))
	if wish.HTTPPort != 0 && wish.HTTPPort == wish.HTTPSPort {
		refuse("httpsPort", errors.New("is the same as httpPort; give each its own"))
	}
	return wish, append(args.problems(c), problems...)
}

// Check validates the inputs that are known.
func (*IngressController) Check(ctx context.Context, req infer.CheckRequest) (infer.CheckResponse[IngressControllerArgs], error) {
	args, failures, err := infer.DefaultCheck[IngressControllerArgs](ctx, req.NewInputs)
	if err == nil && len(failures) == 0 {
		_, problems := args.controller(protocol.CallOf(ctx))
		failures = protocol.CheckFailures(ctx, problems)
	}
	return infer.CheckResponse[IngressControllerArgs]{Inputs: args, Failures: failures}, err
}
