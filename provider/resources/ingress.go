package resources

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/ingress"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// IngressController is the minikube:index:IngressController resource. It is never replaced, so that it keeps its ports and its authority.
// Its ID is a random token, which its ServiceAccount and its containers carry.
type IngressController struct{ Config *instance.Config }

// IngressControllerState holds a controller's outputs.
type IngressControllerState struct {
	Attachment
	DriverInUse      string `pulumi:"driverInUse" from:"-"`
	URL              string `pulumi:"url" from:"domain,httpsPort"`
	Domain           string `pulumi:"domain" from:"domain"`
	HTTPPort         int    `pulumi:"httpPort" from:"httpPort"`
	HTTPSPort        int    `pulumi:"httpsPort" from:"httpsPort"`
	CACertificate    string `pulumi:"caCertificate" from:"domain"`
	CAKey            string `pulumi:"caKey" provider:"secret"`
	IngressClassName string `pulumi:"ingressClassName" from:"-"`
	GatewayName      string `pulumi:"gatewayName" from:"domain"`
	GatewayNamespace string `pulumi:"gatewayNamespace" from:"-"`
}

var (
	_ infer.CustomResource[IngressControllerArgs, IngressControllerState] = (*IngressController)(nil)
	_ infer.CustomCheck[IngressControllerArgs]                            = (*IngressController)(nil)
	_ infer.CustomDiff[IngressControllerArgs, IngressControllerState]     = (*IngressController)(nil)
	_ infer.CustomRead[IngressControllerArgs, IngressControllerState]     = (*IngressController)(nil)
	_ infer.CustomUpdate[IngressControllerArgs, IngressControllerState]   = (*IngressController)(nil)
	_ infer.CustomDelete[IngressControllerState]                          = (*IngressController)(nil)
)

// Annotate describes the resource.
func (r *IngressController) Annotate(a infer.Annotator) {
	a.Describe(&r, "Serves a cluster's Ingresses and HTTPRoutes under one domain, over HTTPS, at the same URLs on this machine and in pods. "+
		"It runs Traefik, and needs the docker or podman driver. Every change applies in place.")
}

// Annotate describes the outputs.
func (s *IngressControllerState) Annotate(a infer.Annotator) {
	s.describe(a)
	a.Describe(&s.DriverInUse, "The container engine that carries its connections.")
	a.Describe(&s.URL, "`https://DOMAIN:PORT`, without the port when that is 443.")
	a.Describe(&s.Domain, "The domain, in lower case.")
	a.Describe(&s.HTTPPort, "The port for HTTP, whether given or chosen.")
	a.Describe(&s.HTTPSPort, "The port for HTTPS, whether given or chosen.")
	a.Describe(&s.CACertificate, "The authority to trust, as PEM. It can vouch for nothing outside `domain`, and outlives the cluster.")
	a.Describe(&s.CAKey, "That authority's key, as PEM. Only the stack's state has it.")
	a.Describe(&s.IngressClassName, "The IngressClass that a cluster's controllers share. It is the default unless the cluster has another.")
	a.Describe(&s.GatewayName, "The Gateway for an HTTPRoute's `parentRefs`. It exists once the cluster has the Gateway API's CRDs.")
	a.Describe(&s.GatewayNamespace, "That Gateway's namespace.")
}

func (s IngressControllerState) serving(c ingress.Controller) IngressControllerState {
	s.URL, s.Domain, s.HTTPPort, s.HTTPSPort, s.CACertificate, s.CAKey = c.URL(), c.Domain, c.HTTPPort, c.HTTPSPort, c.CA.Certificate, c.CA.Key
	s.IngressClassName, s.GatewayName, s.GatewayNamespace = ingress.Class, c.Name(), ingress.Namespace
	return s
}

// declaredController returns the one that has that ID and state, as the inputs now ask for it. It has no authority when a new one is due.
func declaredController(ctx context.Context, args IngressControllerArgs, id string, state IngressControllerState) ingress.Controller {
	c, _ := args.controller(protocol.CallOf(ctx))
	// A port that was chosen for one may be given for the other.
	kept := func(port, other int) int {
		if port == other {
			return 0
		}
		return port
	}
	c.Token, c.HTTPPort, c.HTTPSPort = id, cmp.Or(c.HTTPPort, kept(state.HTTPPort, c.HTTPSPort)), cmp.Or(c.HTTPSPort, kept(state.HTTPSPort, c.HTTPPort))
	if authority := (ingress.CA{Certificate: state.CACertificate, Key: state.CAKey}); authority.Serves(c.Domain, time.Now()) {
		c.CA = authority
	}
	return c
}

// Create starts the controller, and leaves nothing if that fails.
func (r *IngressController) Create(ctx context.Context, req infer.CreateRequest[IngressControllerArgs]) (resp infer.CreateResponse[IngressControllerState], err error) {
	c := declaredController(ctx, req.Inputs, strings.ToLower(rand.Text()[:12]), IngressControllerState{})
	if req.DryRun {
		return resp, r.preview(ctx, req.Inputs.AttachmentArgs, c, IngressControllerState{})
	}
	resp.ID = c.Token
	resp.Output, err = r.apply(ctx, req.Inputs.AttachmentArgs, c, IngressControllerState{})
	return resp, err
}

// Update changes or heals the controller, or moves it to another cluster.
func (r *IngressController) Update(
	ctx context.Context, req infer.UpdateRequest[IngressControllerArgs, IngressControllerState],
) (resp infer.UpdateResponse[IngressControllerState], err error) {
	c := declaredController(ctx, req.Inputs, req.ID, req.State)
	if req.DryRun {
		return resp, r.preview(ctx, req.Inputs.AttachmentArgs, c, req.State)
	}
	resp.Output, err = r.apply(ctx, req.Inputs.AttachmentArgs, c, req.State)
	return resp, err
}

func (r *IngressController) apply(ctx context.Context, on AttachmentArgs, c ingress.Controller, prior IngressControllerState) (IngressControllerState, error) {
	site, ref, err := resolve(ctx, r.Config, on, prior.Attachment)
	if err == nil && prior.ClusterName != "" && ref.Name != prior.ClusterName {
		err = r.remove(ctx, c.Token, prior)
	}
	if err == nil && c.CA == (ingress.CA{}) {
		c.CA, err = ingress.NewCA(c.Domain, time.Now())
	}
	if err != nil {
		return prior, err
	}
	cluster, err := operation.Run(ctx, site, "ingress", ref, protocol.Request(ctx), func(h *operation.Handle) error {
		err := ingress.Apply(ctx, h, &c)
		// No state would lead a destroy to it.
		if err != nil && h.Cluster.API != nil && h.Cluster.ID != prior.ClusterID {
			ctx := context.WithoutCancel(ctx)
			return errors.Join(err, h.WithCluster(ctx, "", h.Cluster.Ref(), func(locked *operation.Handle) error { return ingress.Delete(ctx, locked, h.Cluster.ID, c) }))
		}
		return err
	})
	if err != nil {
		return prior, err
	}
	return IngressControllerState{Attachment: attachedTo(cluster), DriverInUse: cluster.Driver}.serving(c), nil
}

func (r *IngressController) preview(ctx context.Context, on AttachmentArgs, c ingress.Controller, prior IngressControllerState) (err error) {
	call, state := protocol.CallOf(ctx), prior
	unknown, err := previewListener(ctx, r.Config, on, &state.Attachment, &state.DriverInUse)
	if err != nil {
		return err
	}
	if call.Unknown("domain") {
		unknown = append(unknown, "domain", "url", "gatewayName")
	} else if err := r.checkDomain(ctx, on, c, prior.Attachment); err != nil {
		return err
	}
	if call.Unknown("domain") || c.CA == (ingress.CA{}) {
		unknown = append(unknown, "caCertificate", "caKey")
	}
	for name, port := range map[string]int{"httpPort": c.HTTPPort, "httpsPort": c.HTTPSPort} {
		if port == 0 || call.Unknown(name) {
			unknown = append(unknown, name, "url")
		} else if port != prior.HTTPPort && port != prior.HTTPSPort {
			warnOfBusyPort(ctx, name, port)
		}
	}
	if c.CA == (ingress.CA{}) && prior.CACertificate != "" {
		protocol.Log(ctx).Warning("The controller gets a new caCertificate, which clients must then trust")
	}
	return call.PreviewAs(state.serving(c), unknown...)
}

// checkDomain compares the domain with that of the cluster, as this run plans it or else as it is.
func (r *IngressController) checkDomain(
	ctx context.Context, on AttachmentArgs, c ingress.Controller, prior Attachment,
) error {
	site, ref, err := resolve(ctx, r.Config, on, prior)
	if err != nil {
		return err
	}
	planned := func(inputs *options.Parsed) error {
		if inputs.Unknown[options.FromSnapshot] && inputs.Values[options.DnsDomain] == nil {
			return nil // the snapshot brings its own
		}
		return c.CheckDomain(site.Library.Known(inputs, options.DnsDomain).String())
	}
	present := func(cluster *observe.Cluster) error { return c.CheckDomain(cluster.KubernetesConfig.DNSDomain) }
	return checkAhead(ctx, r.Config.Run(), ref, site.SharedNodes, planned, present)
}

// Diff compares the inputs, and also looks at the cluster and sends a request, so that a plain `pulumi up` heals it.
func (r *IngressController) Diff(ctx context.Context, req infer.DiffRequest[IngressControllerArgs, IngressControllerState]) (p.DiffResponse, error) {
	call, changes := protocol.CallOf(ctx), protocol.ChangeSet{}
	c := declaredController(ctx, req.Inputs, req.ID, req.State)
	req.Inputs.follow(changes, call, req.State.Attachment, map[string]bool{
		"domain": c.Domain != req.State.Domain, "httpPort": c.HTTPPort != req.State.HTTPPort, "httpsPort": c.HTTPSPort != req.State.HTTPSPort,
		"image": c.Image != cmp.Or(strings.TrimSpace(protocol.OldText(call, "image")), ingress.DefaultImage),
	})
	return diffListener(ctx, r.Config, req.State.Attachment, changes, "ingress controller", "url", func(cluster *observe.Cluster) (string, error) {
		if c.CA == (ingress.CA{}) {
			return "its authority is about to expire", nil
		}
		return ingress.Drift(ctx, cluster, c)
	})
}

// Read keeps the resource even when its cluster is gone, so that it keeps its ports and its authority.
func (*IngressController) Read(
	_ context.Context, req infer.ReadRequest[IngressControllerArgs, IngressControllerState],
) (resp infer.ReadResponse[IngressControllerArgs, IngressControllerState], err error) {
	if req.State.ClusterID == "" {
		return resp, errors.New("an IngressController can't be imported or read by ID; declare it")
	}
	return infer.ReadResponse[IngressControllerArgs, IngressControllerState](req), nil
}

// Delete removes it, whatever has become of the cluster.
func (r *IngressController) Delete(ctx context.Context, req infer.DeleteRequest[IngressControllerState]) (infer.DeleteResponse, error) {
	return infer.DeleteResponse{}, r.remove(ctx, req.ID, req.State)
}

func (r *IngressController) remove(ctx context.Context, token string, state IngressControllerState) error {
	site, err := r.Config.Site(state.MinikubeHome)
	if err != nil {
		return err
	}
	_, err = operation.Run(ctx, site, "ingress-delete", observe.Ref{Name: state.ClusterName, Driver: state.DriverInUse}, protocol.Request(ctx), func(h *operation.Handle) error {
		return ingress.Delete(ctx, h, state.ClusterID, ingress.Controller{Token: token})
	})
	return err
}
