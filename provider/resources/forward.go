package resources

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/forward"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Forward is the minikube:index:Forward resource. It is never replaced, so that it keeps its port.
// Its ID is a random token, which its container carries.
type Forward struct{ Config *instance.Config }

// ForwardState holds a forward's outputs.
type ForwardState struct {
	Attachment
	DriverInUse string `pulumi:"driverInUse" from:"-"`
	HostPort    int    `pulumi:"hostPort" from:"hostPort"`
	Address     string `pulumi:"address" from:"hostPort"`
	URL         string `pulumi:"url" from:"hostPort"`
}

var (
	_ infer.CustomResource[ForwardArgs, ForwardState] = (*Forward)(nil)
	_ infer.CustomCheck[ForwardArgs]                  = (*Forward)(nil)
	_ infer.CustomDiff[ForwardArgs, ForwardState]     = (*Forward)(nil)
	_ infer.CustomRead[ForwardArgs, ForwardState]     = (*Forward)(nil)
	_ infer.CustomUpdate[ForwardArgs, ForwardState]   = (*Forward)(nil)
	_ infer.CustomDelete[ForwardState]                = (*Forward)(nil)
)

// Annotate describes the resource.
func (r *Forward) Annotate(a infer.Annotator) {
	a.Describe(&r, "A Service's port on this machine's loopback, for as long as the resource exists. "+
		"A small container carries the connections, so it needs the docker or podman driver. Every change applies in place.")
}

// Annotate describes the outputs.
func (s *ForwardState) Annotate(a infer.Annotator) {
	s.describe(a)
	a.Describe(&s.DriverInUse, "The container engine that runs it.")
	a.Describe(&s.HostPort, "The port on 127.0.0.1, whether given or chosen.")
	a.Describe(&s.Address, "Where it listens, as `127.0.0.1:PORT`.")
	a.Describe(&s.URL, "The address after `http://`, or after `https://` when `port` is 443, 8443 or a name that starts with `https`.")
}

func (s ForwardState) listeningAs(f forward.Forward) ForwardState {
	s.HostPort, s.Address = f.HostPort, fmt.Sprintf("%s:%d", container.Loopback, f.HostPort)
	s.URL = schemeOf(f.Port) + "://" + s.Address
	return s
}

// declaredForward returns the forward that has that ID and state, as the inputs now ask for it.
func declaredForward(ctx context.Context, args ForwardArgs, id string, state ForwardState) forward.Forward {
	f, _ := args.forward(protocol.CallOf(ctx))
	f.Token, f.HostPort = id, cmp.Or(f.HostPort, state.HostPort)
	return f
}

// Create starts the forward.
func (r *Forward) Create(ctx context.Context, req infer.CreateRequest[ForwardArgs]) (resp infer.CreateResponse[ForwardState], err error) {
	f := declaredForward(ctx, req.Inputs, strings.ToLower(rand.Text()[:12]), ForwardState{})
	if req.DryRun {
		return resp, r.preview(ctx, req.Inputs.AttachmentArgs, f, ForwardState{})
	}
	resp.ID = f.Token
	resp.Output, err = r.apply(ctx, req.Inputs.AttachmentArgs, f, ForwardState{})
	return resp, err
}

// Update changes or heals the forward, or moves it to another cluster.
func (r *Forward) Update(ctx context.Context, req infer.UpdateRequest[ForwardArgs, ForwardState]) (resp infer.UpdateResponse[ForwardState], err error) {
	f := declaredForward(ctx, req.Inputs, req.ID, req.State)
	if req.DryRun {
		return resp, r.preview(ctx, req.Inputs.AttachmentArgs, f, req.State)
	}
	resp.Output, err = r.apply(ctx, req.Inputs.AttachmentArgs, f, req.State)
	return resp, err
}

func (r *Forward) apply(ctx context.Context, on AttachmentArgs, f forward.Forward, prior ForwardState) (ForwardState, error) {
	site, ref, err := resolve(ctx, r.Config, on, prior.Attachment)
	if err == nil && prior.ClusterName != "" && ref.Name != prior.ClusterName {
		err = r.remove(ctx, f.Token, prior)
	}
	if err != nil {
		return prior, err
	}
	c, err := operation.Run(ctx, site, "forward", ref, protocol.Request(ctx), func(h *operation.Handle) error { return forward.Apply(ctx, h, &f) })
	if err != nil {
		return prior, err
	}
	return ForwardState{Attachment: attachedTo(c), DriverInUse: c.Driver}.listeningAs(f), nil
}

func (r *Forward) preview(ctx context.Context, on AttachmentArgs, f forward.Forward, prior ForwardState) error {
	call, state := protocol.CallOf(ctx), prior
	unknown, err := previewListener(ctx, r.Config, on, &state.Attachment, &state.DriverInUse)
	if err != nil {
		return err
	}
	switch {
	case f.HostPort == 0 || call.Unknown("hostPort"):
		unknown = append(unknown, "hostPort", "address", "url")
	case call.Unknown("port"):
		unknown = append(unknown, "url")
	}
	if f.HostPort != 0 && f.HostPort != prior.HostPort {
		warnOfBusyPort(ctx, "hostPort", f.HostPort)
	}
	return call.PreviewAs(state.listeningAs(f), unknown...)
}

// Diff compares the inputs, and also looks at the container and the Service, so that a plain `pulumi up` heals it.
func (r *Forward) Diff(ctx context.Context, req infer.DiffRequest[ForwardArgs, ForwardState]) (p.DiffResponse, error) {
	call, changes := protocol.CallOf(ctx), protocol.ChangeSet{}
	f := declaredForward(ctx, req.Inputs, req.ID, req.State)
	old, _ := ForwardArgs{
		Service: protocol.OldText(call, "service"), Namespace: new(protocol.OldText(call, "namespace")), Port: protocol.Plain(call.OldInputs.Get("port")),
	}.forward(call)
	req.Inputs.follow(changes, call, req.State.Attachment, map[string]bool{
		"service": f.Service != old.Service, "namespace": f.Namespace != old.Namespace, "port": f.Port != old.Port,
		"hostPort": f.HostPort != req.State.HostPort,
	})
	return diffListener(ctx, r.Config, req.State.Attachment, changes, "forward", "address", func(c *observe.Cluster) (string, error) { return forward.Drift(ctx, c, f) })
}

// Read keeps the resource even when its cluster is gone, so that it keeps its port and a destroy finds its container.
func (*Forward) Read(_ context.Context, req infer.ReadRequest[ForwardArgs, ForwardState]) (resp infer.ReadResponse[ForwardArgs, ForwardState], err error) {
	if req.State.ClusterID == "" {
		return resp, errors.New("a Forward can't be imported or read by ID; declare it")
	}
	return infer.ReadResponse[ForwardArgs, ForwardState](req), nil
}

// Delete removes the container, whatever has become of the cluster.
func (r *Forward) Delete(ctx context.Context, req infer.DeleteRequest[ForwardState]) (infer.DeleteResponse, error) {
	return infer.DeleteResponse{}, r.remove(ctx, req.ID, req.State)
}

func (r *Forward) remove(ctx context.Context, token string, state ForwardState) error {
	site, err := r.Config.Site(state.MinikubeHome)
	if err != nil {
		return err
	}
	_, err = operation.Run(ctx, site, "forward-delete", observe.Ref{Name: state.ClusterName, Driver: state.DriverInUse}, protocol.Request(ctx), func(h *operation.Handle) error {
		return forward.Delete(ctx, h, state.ClusterID, forward.Forward{Token: token})
	})
	return err
}
