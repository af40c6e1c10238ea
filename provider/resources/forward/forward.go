// Package forward is the Forward resource, which makes a Service's port reachable on the host.
package forward

import (
	"cmp"
	"context"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/forward"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/follower"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/hostport"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Token is the resource's type in Pulumi.
const Token = "minikube:index:Forward"

// Forward is the resource. It follows its cluster, and keeps its host port through every change.
type Forward struct {
	follower.Resource[Args, State]
}

var _ protocol.Lifecycle[Args, State] = (*Forward)(nil)

// Define returns the resource's definition.
func Define(config *instance.Config) protocol.Definition {
	kind := follower.Kind[Args, State]{
		Noun:         "forward",
		Operation:    "forward",
		DriftOutput:  "address",
		Validate:     validate,
		CheckCluster: feature.CheckOn,
		Declare:      declare,
		Delete:       remove,
	}
	definition := protocol.Define(Token, &Forward{follower.New(config, kind)})
	definition.PatchSchema = patchSchema
	return definition
}

func patchSchema(spec *schema.PackageSpec) {
	protocol.SetType(spec.Resources[Token].InputProperties, "port", protocol.NumberOrText("integer"))

	resource := spec.Resources[Token]
	resource.Required = append(resource.Required, "host")
	spec.Resources[Token] = resource
}

// Annotate describes the resource.
func (r *Forward) Annotate(a infer.Annotator) {
	a.Describe(&r, "A Service's port on this machine's loopback, for as long as the resource exists. A small "+
		"container carries the connections, so it needs the docker or podman driver. Every change applies in place.")
}

// State holds a forward's outputs.
type State struct {
	follower.Placement
	// Host is missing from a state of release 0.2.0, until the forward's next update.
	Host     string `pulumi:"host,optional" from:"listenAddress"`
	HostPort int    `pulumi:"hostPort" from:"hostPort"`
	Address  string `pulumi:"address" from:"hostPort,listenAddress"`
	URL      string `pulumi:"url" from:"hostPort,listenAddress"`
}

// Annotate describes the outputs.
func (s *State) Annotate(a infer.Annotator) {
	a.Describe(&s.DriverInUse, "The container engine that runs it.")
	a.Describe(&s.Host, "What to connect to, for a client that takes it apart from the port. It is `127.0.0.1`, "+
		"unless the container engine is remote.")
	a.Describe(&s.HostPort, "The port on 127.0.0.1, whether given or chosen.")
	a.Describe(&s.Address, "Where it answers, as `HOST:PORT`.")
	a.Describe(&s.URL, "The address after `http://`, or after `https://` when `port` is 443, 8443 or a name that "+
		"starts with `https`. For a port that is not HTTP, use `host` and `hostPort`.")
}

// desired is one forward as its inputs declare it. It implements follower.Desired.
type desired struct {
	forward feature.Forward
	prior   State
	// host is where this machine reaches the forward. Preview and Apply set it.
	host string
}

func declare(call *protocol.Call, id string, args Args, prior State) follower.Desired[State] {
	forward := args.parse(call, protocol.NewProblems(call)) // Check has reported the problems
	forward.Token = id
	forward.HostPort = cmp.Or(forward.HostPort, prior.HostPort)
	return &desired{forward: forward, prior: prior}
}

func (d *desired) Edits(call *protocol.Call) map[string]bool {
	oldArgs := Args{
		Service:   call.OldText("service"),
		Namespace: new(call.OldText("namespace")),
		Port:      protocol.Plain(call.OldInputs.Get("port")),
	}
	old := oldArgs.parse(call, protocol.NewProblems(call))

	return map[string]bool{
		"service":       d.forward.Service != old.Service,
		"namespace":     d.forward.Namespace != old.Namespace,
		"port":          d.forward.Port != old.Port,
		"hostPort":      d.forward.HostPort != d.prior.HostPort,
		"listenAddress": d.forward.ListenAddress != hostport.OldListenAddress(call),
	}
}

func (d *desired) Drift(ctx context.Context, cluster *observe.Cluster) (string, error) {
	host, err := container.ConnectHost(cluster.Driver, d.forward.ListenAddress)
	if err != nil {
		return "", err
	}
	// Only an update can change an output. We ask for one only while the cluster runs, because an update on a stopped
	// cluster removes the relay.
	if d.prior.Host != host && cluster.API != nil {
		return "its output host is missing or out of date", nil
	}
	return feature.Drift(ctx, cluster, d.forward)
}

func (d *desired) Preview(ctx context.Context, _ attachment.Destination, engine container.Client) ([]string, error) {
	if err := hostport.CheckListenAddress(ctx, engine, d.forward.ListenAddress); err != nil {
		return nil, err
	}
	d.host, _ = container.ConnectHost(engine.Program, d.forward.ListenAddress) // It fails only for an unknown input.

	call := protocol.CallOf(ctx)
	var unknown []string
	if call.Unknown("listenAddress") {
		unknown = append(unknown, "host", "address", "url")
	}
	if call.Unknown("port") {
		unknown = append(unknown, "url") // the Service's port decides the URL's scheme
	}

	port := d.forward.HostPort
	if hostport.IsUnknown(call, "hostPort", port) {
		return append(unknown, "hostPort", "address", "url"), nil
	}
	if port != d.prior.HostPort {
		hostport.WarnIfBusy(ctx, "hostPort", port)
	}
	return unknown, nil
}

func (d *desired) Apply(ctx context.Context, h *operation.Handle) error {
	host, err := container.ConnectHost(h.Cluster.Driver, d.forward.ListenAddress)
	if err != nil {
		return err
	}
	d.host = host
	return feature.Apply(ctx, h, &d.forward)
}

func (d *desired) State(placement follower.Placement) State {
	address := container.JoinHostPort(d.host, d.forward.HostPort)
	return State{
		Placement: placement,
		Host:      d.host,
		HostPort:  d.forward.HostPort,
		Address:   address,
		URL:       schemeOf(d.forward.Port) + "://" + address,
	}
}

// schemeOf guesses the URL's scheme from the input port. It does not ask the Service, so that a preview knows the URL.
func schemeOf(port string) string {
	if port == "443" || port == "8443" || strings.HasPrefix(port, "https") {
		return "https"
	}
	return "http"
}

func remove(ctx context.Context, h *operation.Handle, id string, state State) error {
	return feature.Delete(ctx, h, state.ClusterID, feature.Forward{Token: id})
}
