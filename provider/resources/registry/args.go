package registry

import (
	"cmp"
	"context"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/image"
	feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/registry"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/hostport"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Args are a registry's inputs.
type Args struct {
	Name          *string        `pulumi:"name,optional"`
	Port          *int           `pulumi:"port,optional"`
	Image         *string        `pulumi:"image,optional"`
	Proxy         *RegistryProxy `pulumi:"proxy,optional"`
	ListenAddress *string        `pulumi:"listenAddress,optional"`
}

// Annotate describes the inputs.
func (args *Args) Annotate(a infer.Annotator) {
	a.Describe(&args.Name, "The name of its container. Default: the resource's name with a suffix. "+
		"A change replaces it, and its images go.")
	a.Describe(&args.Port, "Its port on 127.0.0.1. Unset, a free one is chosen once and kept.")
	a.Describe(&args.ListenAddress, hostport.ListenAddressDoc)
	a.Describe(&args.Image, "The registry's own image. Default: `"+feature.DefaultImage+"`.")
	a.Describe(&args.Proxy, "Makes it a cache of a remote registry, which clusters then use as that one's mirror. "+
		"It takes no pushes.")
}

// RegistryProxy makes a registry a pull-through cache. The type's name is also its name in the SDKs.
type RegistryProxy struct {
	RemoteURL string  `pulumi:"remoteUrl"`
	Username  *string `pulumi:"username,optional"`
	Password  *string `pulumi:"password,optional" provider:"secret"`
}

// Annotate describes the fields.
func (proxy *RegistryProxy) Annotate(a infer.Annotator) {
	a.Describe(&proxy.RemoteURL, "The remote registry, such as `https://quay.io` or `docker.io`.")
	a.Describe(&proxy.Username, "The user to sign in as there.")
	a.Describe(&proxy.Password, "That user's password or token.")
}

// markPassword returns the inputs with the proxy's password marked as secret.
func markPassword(inputs property.Map) property.Map {
	proxy := inputs.Get("proxy")
	if !proxy.IsMap() {
		return inputs
	}
	marked := protocol.MarkAsSecret(proxy.AsMap(), "password")
	return inputs.Set("proxy", property.WithGoValue(proxy, marked))
}

// Check validates the inputs that are known, and names a registry that has no name.
func (r *Registry) Check(ctx context.Context, req infer.CheckRequest) (infer.CheckResponse[Args], error) {
	call := protocol.CallOf(ctx)
	return protocol.Check(ctx, req, func(args *Args) ([]options.Problem, error) {
		problems := protocol.NewProblems(call)

		if protocol.Text(args.Name) == "" && !call.Unknown("name") {
			candidates, err := r.nameCandidates(ctx, req.OldInputs.Get("name"))
			if err != nil {
				return nil, err
			}
			name, err := protocol.AutoName(ctx, candidates)
			if err != nil {
				problems.Add("name", err)
				return problems.List(), nil
			}
			args.Name = &name
		}

		settings := args.parse(problems)
		r.config.Run().NoteRegistry(settings.Name, settings.Remote)
		return problems.List(), nil
	})
}

// nameCandidates prefers the name that the minikube home has recorded for this resource. A forced replacement thus
// keeps the registry's name, and with it the images.
func (r *Registry) nameCandidates(ctx context.Context, earlier property.Value) (protocol.NameCandidates, error) {
	if earlier.IsString() {
		return protocol.NameCandidates{Earlier: earlier}, nil
	}
	registry, err := r.registryOf(ctx, State{})
	if err != nil {
		return protocol.NameCandidates{}, err
	}

	if recorded := registry.Noted().Name; recorded != "" {
		return protocol.NameCandidates{Interrupted: recorded, Default: recorded}, nil
	}
	return protocol.NameCandidates{Default: freeName(ctx, registry)}, nil
}

// freeName generates a name that no registry has. Two stacks of the same names and folder would otherwise get the same.
func freeName(ctx context.Context, registry feature.Resource) string {
	resourceName := protocol.CallOf(ctx).URN.Name()
	seed := registry.Holder
	for {
		name := options.AutoName(resourceName, seed)
		found, _ := feature.Find(ctx, registry.Engine, name) // Create reports an engine that does not answer.
		if found == nil {
			return name
		}
		seed = home.Digest(seed)
	}
}

// settings returns the settings that the inputs describe, once they have passed Check.
func (args Args) settings(call *protocol.Call) feature.Settings {
	return args.parse(protocol.NewProblems(call))
}

// parse returns the settings that the inputs describe, and adds what is wrong with them to problems.
func (args Args) parse(problems *protocol.Problems) feature.Settings {
	name, err := options.RegistryName(protocol.Text(args.Name))
	problems.Add("name", err)

	settings := feature.Settings{Name: name, Image: cmp.Or(protocol.Text(args.Image), feature.DefaultImage)}
	problems.Add("image", image.CheckName(settings.Image))
	settings.Port = hostport.Parse("port", args.Port, problems)
	settings.ListenAddress = hostport.ParseListenAddress(args.ListenAddress, problems)

	if args.Proxy != nil {
		settings.Remote = args.Proxy.parseRemote(problems)
		settings.Username, settings.Password = args.Proxy.parseLogin(problems)
	}
	return settings
}

// parseRemote returns the remote registry's URL.
func (proxy *RegistryProxy) parseRemote(problems *protocol.Problems) string {
	remote, err := options.RemoteURL(proxy.RemoteURL)
	if err != nil {
		problems.Addf("proxy", "remoteUrl %v", err)
		return remote
	}

	_, hostAndPort, _ := strings.Cut(remote, "//")
	host, _, _ := strings.Cut(hostAndPort, ":")
	if host == "localhost" || strings.HasPrefix(host, "127.") {
		problems.Addf("proxy", "remoteUrl has %s, which in the registry's container is that container; "+
			"give an address that containers can reach", host)
	}
	return remote
}

// parseLogin returns the credentials for the remote registry. Only line ends are trimmed from the password, as a file
// would leave them, since spaces may be part of it.
func (proxy *RegistryProxy) parseLogin(problems *protocol.Problems) (username, password string) {
	username = protocol.Text(proxy.Username)
	if proxy.Password != nil {
		password = strings.TrimRight(*proxy.Password, "\r\n")
	}

	hasUsername := username != ""
	hasPassword := password != ""
	if hasUsername != hasPassword {
		problems.Addf("proxy", "needs username and password together, or neither")
	}
	return username, password
}
