package provider

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/forward"
)

// Forward is the minikube:index:Forward resource. It is never replaced, so that it keeps its port.
// Its ID is a random token, which its container carries.
type Forward struct{ config *Config }

// ForwardState holds a forward's outputs.
type ForwardState struct {
	Attachment
	DriverInUse string `pulumi:"driverInUse"`
	HostPort    int    `pulumi:"hostPort"`
	Address     string `pulumi:"address"`
	URL         string `pulumi:"url"`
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
	f, _ := args.forward(callOf(ctx))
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
	manager, ref, err := r.config.resolve(ctx, on, prior.Attachment)
	if err == nil && prior.ClusterName != "" && ref.Name != prior.ClusterName {
		err = r.remove(ctx, f.Token, prior)
	}
	if err != nil {
		return prior, err
	}
	c, err := manager.ApplyForward(ctx, ref, &f, request(ctx, nil))
	if err != nil {
		return prior, err
	}
	return ForwardState{Attachment: attachedTo(manager, c), DriverInUse: c.Driver}.listeningAs(f), nil
}

func (r *Forward) preview(ctx context.Context, on AttachmentArgs, f forward.Forward, prior ForwardState) error {
	call := callOf(ctx)
	manager, ref, err := r.config.resolve(ctx, on, prior.Attachment)
	if err != nil {
		return err
	}
	state, unknown := prior, []string{"clusterId", "minikubeHome", "driverInUse"}
	err = r.config.run.checkAhead(ctx, ref, manager.LocateNodes, manager.CheckForwardOn, func(c *cluster.Cluster) error {
		state.Attachment, state.DriverInUse, unknown = attachedTo(manager, c), c.Driver, nil
		return c.CheckForward()
	})
	if err != nil {
		return err
	}
	if state.ClusterName = ref.Name; !on.previewsName(call) {
		unknown = append(unknown, "clusterName")
	}
	switch {
	case f.HostPort == 0 || call.unknown("hostPort"):
		unknown = append(unknown, "hostPort", "address", "url")
	case call.unknown("port"):
		unknown = append(unknown, "url")
	}
	if f.HostPort != 0 && f.HostPort != prior.HostPort {
		warnOfBusyPort(ctx, "hostPort", f.HostPort)
	}
	return call.previewAs(state.listeningAs(f), unknown...)
}

// Diff compares the inputs, and also looks at the container and the Service, so that a plain `pulumi up` heals it.
func (r *Forward) Diff(ctx context.Context, req infer.DiffRequest[ForwardArgs, ForwardState]) (p.DiffResponse, error) {
	call, changes := callOf(ctx), changeSet{}
	f := declaredForward(ctx, req.Inputs, req.ID, req.State)
	old, _ := ForwardArgs{
		Service: oldText(call, "service"), Namespace: new(oldText(call, "namespace")), Port: plain(call.oldInputs.Get("port")),
	}.forward(call)
	changes.follow(call, req.Inputs.AttachmentArgs, req.State.Attachment, map[string]bool{
		"service": f.Service != old.Service, "namespace": f.Namespace != old.Namespace, "port": f.Port != old.Port,
		"hostPort": f.HostPort != req.State.HostPort,
	})
	if len(changes) > 0 {
		return changes.response(), nil
	}
	manager, err := r.config.manager(req.State.MinikubeHome)
	if err != nil {
		return p.DiffResponse{}, err
	}
	c, err := req.State.find(ctx, manager.Observe)
	drift := "its cluster has been replaced, or is gone"
	if c != nil && err == nil {
		drift, err = c.ForwardDrift(ctx, f)
	}
	if drift != "" && err == nil {
		p.GetLogger(ctx).Info("The forward needs an update: " + drift)
		changes.drift("address", false)
	}
	return changes.response(), err
}

func oldText(c *call, name string) string {
	text, _ := plain(c.oldInputs.Get(name)).(string)
	return text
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
	manager, err := r.config.manager(state.MinikubeHome)
	if err != nil {
		return err
	}
	ref := state.ref()
	ref.Driver = state.DriverInUse
	return manager.RemoveForward(ctx, ref, forward.Forward{Token: token}, request(ctx, nil))
}
