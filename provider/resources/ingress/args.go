package ingress

import (
	"cmp"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/image"
	feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/ingress"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/hostport"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Args are a controller's inputs.
type Args struct {
	attachment.Target
	Domain        *string  `pulumi:"domain,optional"`
	Hosts         []string `pulumi:"hosts,optional"`
	HTTPPort      *int     `pulumi:"httpPort,optional"`
	HTTPSPort     *int     `pulumi:"httpsPort,optional"`
	Image         *string  `pulumi:"image,optional"`
	ListenAddress *string  `pulumi:"listenAddress,optional"`
}

// Annotate describes the inputs.
func (args *Args) Annotate(a infer.Annotator) {
	a.Describe(&args.Domain, "Its certificate covers this name and those directly under it. Any name outside "+
		"`.localhost` must resolve to this machine's loopback, or to the host of a remote engine. "+
		"A change makes a new `caCertificate`. Default: the resource's name and `.localhost`.")
	a.Describe(&args.Hosts, "More names inside `domain` for the certificate, such as `api.dev.shop.localhost` or "+
		"`*.s3.shop.localhost`. A change keeps the `caCertificate`.")
	a.Describe(&args.HTTPPort, "The port for HTTP, on the loopback and in pods. "+
		"Unset, a free one is chosen once and kept.")
	a.Describe(&args.HTTPSPort, "The port for HTTPS, on the loopback and in pods. "+
		"Unset, a free one is chosen once and kept.")
	a.Describe(&args.ListenAddress, hostport.ListenAddressDoc)
	a.Describe(&args.Image, "A mirror's copy of Traefik. Default: `"+feature.DefaultImage+"`.")
}

func validate(call *protocol.Call, args Args, problems *protocol.Problems) {
	args.parse(call, problems)
}

// parse returns the controller that the inputs describe, and adds what is wrong with them to problems.
func (args Args) parse(call *protocol.Call, problems *protocol.Problems) feature.Controller {
	defaultDomain := strings.Trim(options.NameFrom(call.URN.Name()), "-") + ".localhost"
	domain, err := feature.ParseDomain(cmp.Or(protocol.Text(args.Domain), defaultDomain))
	problems.Add("domain", err)
	hosts, err := feature.ParseHosts(args.Hosts, knownDomain(call, domain))
	problems.Add("hosts", err)

	controller := feature.Controller{
		Owner:         home.Digest(string(call.URN)),
		Domain:        domain,
		Hosts:         hosts,
		Image:         cmp.Or(protocol.Text(args.Image), feature.DefaultImage),
		HTTPPort:      hostport.Parse("httpPort", args.HTTPPort, problems),
		HTTPSPort:     hostport.Parse("httpsPort", args.HTTPSPort, problems),
		ListenAddress: hostport.ParseListenAddress(args.ListenAddress, problems),
	}
	call.HideDerived("domain", controller.Spellings()...)
	call.HideDerived("hosts", hosts...)

	problems.Add("image", image.CheckName(controller.Image))
	if controller.HTTPPort != 0 && controller.HTTPPort == controller.HTTPSPort {
		problems.Addf("httpsPort", "is the same as httpPort; give each its own")
	}
	return controller
}

// knownDomain returns "" while the input is unknown, when the parsed domain is only the default.
func knownDomain(call *protocol.Call, domain string) string {
	if call.Unknown("domain") {
		return ""
	}
	return domain
}

// oldHosts returns what the input hosts meant at the last `up`, for that domain.
func oldHosts(call *protocol.Call, domain string) []string {
	entries, _ := protocol.Plain(call.OldInputs.Get("hosts")).([]any)
	var texts []string
	for _, entry := range entries {
		text, _ := entry.(string)
		texts = append(texts, text)
	}
	hosts, _ := feature.ParseHosts(texts, domain) // they passed Check then
	return hosts
}
