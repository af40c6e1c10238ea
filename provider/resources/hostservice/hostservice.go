// Package hostservice is the HostService resource, which routes a Service to a process on the host.
package hostservice

import (
	"context"
	"errors"

	"github.com/pulumi/pulumi-go-provider/infer"

	feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/hostservice"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/follower"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Token is the resource's type in Pulumi.
const Token = "minikube:index:HostService"

// HostService is the resource. It follows its cluster.
type HostService struct {
	follower.Resource[Args, State]
}

var _ protocol.Lifecycle[Args, State] = (*HostService)(nil)

// Define returns the resource's definition.
func Define(config *instance.Config) protocol.Definition {
	kind := follower.Kind[Args, State]{
		Noun:         "host service",
		Operation:    "hostservice",
		DriftOutput:  "service",
		Validate:     validate,
		CheckCluster: feature.CheckOn,
		Declare:      declare,
		Delete:       remove,
	}
	return protocol.Define(Token, &HostService{follower.New(config, kind)})
}

// Annotate describes the resource.
func (r *HostService) Annotate(a infer.Annotator) {
	a.Describe(&r, "Routes a Service's port to a process on this machine's loopback, for as long as the resource "+
		"exists. The Service's own pods get none of its traffic meanwhile. It needs the docker or podman driver. "+
		"Every change applies in place.")
}

// State holds a host service's outputs.
type State struct {
	follower.Placement
	Service   string `pulumi:"service" from:"service"`
	Namespace string `pulumi:"namespace" from:"namespace,service"`
	Port      int    `pulumi:"port" from:"port"`
	HostPort  int    `pulumi:"hostPort" from:"hostPort,port"`
}

// Annotate describes the outputs.
func (s *State) Annotate(a infer.Annotator) {
	a.Describe(&s.DriverInUse, "The container engine that runs it.")
	a.Describe(&s.Service, "The name of the Service, without its namespace.")
	a.Describe(&s.Namespace, "The Service's namespace.")
	a.Describe(&s.Port, "The Service's port.")
	a.Describe(&s.HostPort, "The port on this machine.")
}

// desired is one host service as its inputs declare it. It implements follower.Desired.
type desired struct {
	service feature.HostService
	prior   State
}

func declare(call *protocol.Call, id string, args Args, prior State) follower.Desired[State] {
	service := args.parse(call, protocol.NewProblems(call)) // Check has reported the problems
	service.Token = id
	return &desired{service: service, prior: prior}
}

func (d *desired) Edits(*protocol.Call) map[string]bool {
	return map[string]bool{
		"service":   d.service.Service != d.prior.Service,
		"namespace": d.service.Namespace != d.prior.Namespace,
		"port":      d.service.Port != d.prior.Port,
		"hostPort":  d.service.HostPort != d.prior.HostPort,
	}
}

func (d *desired) Drift(ctx context.Context, cluster *observe.Cluster) (string, error) {
	return feature.Drift(ctx, cluster, d.service)
}

func (d *desired) Preview(ctx context.Context, _ attachment.Destination, engine container.Client) ([]string, error) {
	if err := checkEngine(ctx, engine); err != nil {
		return nil, err
	}

	call := protocol.CallOf(ctx)
	var unknown []string
	if call.Unknown("service") {
		unknown = append(unknown, "service")
	}
	if call.Unknown("service", "namespace") {
		unknown = append(unknown, "namespace")
	}
	if call.Unknown("port") {
		unknown = append(unknown, "port")
	}
	if call.Unknown("port", "hostPort") {
		unknown = append(unknown, "hostPort")
	}
	return unknown, nil
}

// checkEngine refuses an engine that can't reach the host's loopback. An engine that does not answer is left to the
// real run.
func checkEngine(ctx context.Context, engine container.Client) error {
	if err := feature.CheckOn(engine.Program, true); err != nil {
		return err
	}
	if _, err := feature.HostName(ctx, engine); errors.Is(err, feature.ErrRootless) {
		return err
	}
	return nil
}

func (d *desired) Apply(ctx context.Context, h *operation.Handle) error {
	return feature.Apply(ctx, h, d.service)
}

func (d *desired) State(placement follower.Placement) State {
	return State{
		Placement: placement,
		Service:   d.service.Service,
		Namespace: d.service.Namespace,
		Port:      d.service.Port,
		HostPort:  d.service.HostPort,
	}
}

func remove(ctx context.Context, h *operation.Handle, id string, state State) error {
	return feature.Delete(ctx, h, state.ClusterID, id)
}
