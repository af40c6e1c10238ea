package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/image"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/registry"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// RegistryArgs are a registry's inputs.
type RegistryArgs struct {
	Name  *string        `pulumi:"name,optional"`
	Port  *int           `pulumi:"port,optional"`
	Image *string        `pulumi:"image,optional"`
	Proxy *RegistryProxy `pulumi:"proxy,optional"`
}

// RegistryProxy makes a registry a pull-through cache.
type RegistryProxy struct {
	RemoteURL string  `pulumi:"remoteUrl"`
	Username  *string `pulumi:"username,optional"`
	Password  *string `pulumi:"password,optional" provider:"secret"`
}

// Annotate describes the inputs.
func (args *RegistryArgs) Annotate(a infer.Annotator) {
	a.Describe(&args.Name, "The name of its container. Default: the resource's name with a suffix. A change replaces it, and its images go.")
	a.Describe(&args.Port, "Its port on 127.0.0.1. Unset, a free one is chosen once and kept.")
	a.Describe(&args.Image, "The registry's own image. Default: `"+registry.DefaultImage+"`.")
	a.Describe(&args.Proxy, "Makes it a cache of a remote registry, which clusters then use as that one's mirror. It takes no pushes.")
}

// Annotate describes the fields.
func (proxy *RegistryProxy) Annotate(a infer.Annotator) {
	a.Describe(&proxy.RemoteURL, "The remote registry, such as `https://quay.io` or `docker.io`.")
	a.Describe(&proxy.Username, "The user to sign in as there.")
	a.Describe(&proxy.Password, "That user's password or token.")
}

// settings returns what the inputs mean, with the problems of those that are known.
func (args RegistryArgs) settings(c *protocol.Call) (s registry.Settings, problems []options.Problem) {
	refuse := func(name string, err error) {
		if err != nil && !c.Unknown(name) {
			problems = append(problems, options.Problem{Property: name, Reason: err.Error()})
		}
	}
	var err error
	s.Name, err = options.RegistryName(protocol.Text(args.Name))
	refuse("name", err)
	s.Image = cmp.Or(protocol.Text(args.Image), registry.DefaultImage)
	refuse("image", image.CheckName(s.Image))
	if args.Port != nil {
		if s.Port = *args.Port; s.Port < 0 || s.Port > highestPort {
			refuse("port", fmt.Errorf("must be from 1 to %d; leave it unset to have one chosen", highestPort))
		}
	}
	if args.Proxy == nil {
		return s, problems
	}
	if s.Remote, err = options.RemoteURL(args.Proxy.RemoteURL); err != nil {
		refuse("proxy", fmt.Errorf("remoteUrl %w", err))
	} else if host, _, _ := strings.Cut(s.Remote[strings.Index(s.Remote, "//")+2:], ":"); host == "localhost" || strings.HasPrefix(host, "127.") {
		refuse("proxy", fmt.Errorf("remoteUrl has %s, which in the registry's container is that container; give an address that containers can reach", host))
	}
	if s.Username = protocol.Text(args.Proxy.Username); args.Proxy.Password != nil {
		s.Password = strings.TrimRight(*args.Proxy.Password, "\r\n")
	}
	if (s.Username == "") != (s.Password == "") {
		refuse("proxy", errors.New("needs username and password together, or neither"))
	}
	return s, problems
}

// Check validates the inputs that are known, and names a registry that has no name.
func (r *Registry) Check(ctx context.Context, req infer.CheckRequest) (infer.CheckResponse[RegistryArgs], error) {
	call := protocol.CallOf(ctx)
	args, failures, err := infer.DefaultCheck[RegistryArgs](ctx, req.NewInputs)
	if err != nil || len(failures) > 0 {
		return infer.CheckResponse[RegistryArgs]{Inputs: args, Failures: failures}, err
	}
	if protocol.Text(args.Name) == "" && !call.Unknown("name") {
		resource, err := r.resource(ctx, RegistryState{})
		if err != nil {
			return infer.CheckResponse[RegistryArgs]{Inputs: args}, err
		}
		// A forced replacement keeps the name, and with it the images.
		held := resource.Home.Registry(resource.Holder, resource.Owner).Name
		name, err := protocol.AutoName(ctx, req.OldInputs.Get("name"), held, cmp.Or(held, options.AutoName(call.URN.Name(), resource.Holder)))
		if err != nil {
			return infer.CheckResponse[RegistryArgs]{Inputs: args, Failures: protocol.CheckFailures(ctx, []options.Problem{{Property: "name", Reason: err.Error()}})}, nil
		}
		args.Name = &name
	}
	settings, problems := args.settings(call)
	r.Config.Run().NoteRegistry(settings.Name, settings.Remote)
	return infer.CheckResponse[RegistryArgs]{Inputs: args, Failures: protocol.CheckFailures(ctx, problems)}, nil
}

func argsOfRegistry(found registry.Settings) RegistryArgs {
	args := RegistryArgs{Name: &found.Name, Port: &found.Port}
	if registry.FullName(found.Image) != registry.FullName(registry.DefaultImage) {
		args.Image = &found.Image
	}
	if found.Remote != "" {
		args.Proxy = &RegistryProxy{RemoteURL: found.Remote}
	}
	if found.Remote != "" && found.Username != "" {
		args.Proxy.Username, args.Proxy.Password = &found.Username, &found.Password
	}
	return args
}
