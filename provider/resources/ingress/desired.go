package ingress

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/ingress"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/attachment"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/follower"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/hostport"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// desired is one controller as its inputs declare it. It implements follower.Desired.
type desired struct {
	controller feature.Controller
	prior      State
	shown      *shownWarnings
}

func declare(call *protocol.Call, id string, args Args, prior State, shown *shownWarnings) follower.Desired[State] {
	given := args.parse(call, protocol.NewProblems(call)) // Check has reported the problems

	controller := given
	controller.Token = id
	controller.HTTPPort = choosePort(given.HTTPPort, prior.HTTPPort, given.HTTPSPort)
	controller.HTTPSPort = choosePort(given.HTTPSPort, prior.HTTPSPort, given.HTTPPort)

	priorCA := feature.CA{Certificate: prior.CACertificate, Key: prior.CAKey}
	if priorCA.Serves(controller.Domain, time.Now()) {
		controller.CA = priorCA
	}
	return &desired{controller: controller, prior: prior, shown: shown}
}

// choosePort returns the port for one protocol, or 0 if a free one is to be chosen. A port that was chosen earlier
// stays, unless the program now gives it to the other protocol.
func choosePort(given, prior, givenToOther int) int {
	if given != 0 {
		return given
	}
	if prior == givenToOther {
		return 0
	}
	return prior
}

// needsNewCA reports whether the controller has no CA yet, or had one that is for another domain or expires soon.
func (d *desired) needsNewCA() bool {
	return d.controller.CA == feature.CA{}
}

func (d *desired) Edits(call *protocol.Call) map[string]bool {
	oldImage := cmp.Or(strings.TrimSpace(call.OldText("image")), feature.DefaultImage)
	return map[string]bool{
		"domain":        d.controller.Domain != d.prior.Domain,
		"hosts":         !slices.Equal(d.controller.Hosts, oldHosts(call, d.prior.Domain)),
		"httpPort":      d.controller.HTTPPort != d.prior.HTTPPort,
		"httpsPort":     d.controller.HTTPSPort != d.prior.HTTPSPort,
		"image":         d.controller.Image != oldImage,
		"listenAddress": d.controller.ListenAddress != hostport.OldListenAddress(call),
	}
}

// findHost notes where this machine reaches the controller with that engine, and fails if it can't.
func (d *desired) findHost(program string) error {
	host, err := container.ConnectHost(program, d.controller.ListenAddress)
	if err != nil {
		return err
	}
	d.controller.Host = host
	return d.controller.CheckHost()
}

// Drift also shows the warnings, since it is all that a refresh or an `up` with no change calls.
func (d *desired) Drift(ctx context.Context, cluster *observe.Cluster) (string, error) {
	if err := d.findHost(cluster.Driver); err != nil {
		return "", err
	}
	drift, err := d.findDrift(ctx, cluster)
	if err != nil {
		return "", err
	}

	findWarnings := feature.Warnings
	if drift != "" {
		findWarnings = feature.WarningsBeforeRepair
	}
	d.shown.showNew(d.controller.Token, findWarnings(ctx, cluster, d.controller), protocol.Log(ctx).Warning)
	return drift, nil
}

func (d *desired) findDrift(ctx context.Context, cluster *observe.Cluster) (string, error) {
	if d.needsNewCA() {
		return "its CA is about to expire", nil
	}
	return feature.Drift(ctx, cluster, d.controller)
}

func (d *desired) Preview(
	ctx context.Context, destination attachment.Destination, engine container.Client,
) ([]string, error) {
	call := protocol.CallOf(ctx)
	if err := hostport.CheckListenAddress(ctx, engine, d.controller.ListenAddress); err != nil {
		return nil, err
	}
	if !call.Unknown("domain", "listenAddress") {
		if err := d.findHost(engine.Program); err != nil {
			return nil, err
		}
	}

	var unknown []string
	if call.Unknown("domain") {
		unknown = append(unknown, "domain", "url", "gatewayName", "caCertificate", "caKey")
	} else if err := d.checkDomain(ctx, destination); err != nil {
		return nil, err
	}

	unknown = append(unknown, d.previewPort(ctx, "httpPort", d.controller.HTTPPort)...)
	unknown = append(unknown, d.previewPort(ctx, "httpsPort", d.controller.HTTPSPort)...)

	// A program may read the file, so its path is unknown until the file is there and has the right certificate.
	if call.Unknown("domain") || !d.controller.HasCAFile(destination.Site.Home.Dir) {
		unknown = append(unknown, "caFile")
	}
	if d.needsNewCA() {
		unknown = append(unknown, "caCertificate", "caKey")
		if d.prior.CACertificate != "" {
			protocol.Log(ctx).Warning("The controller gets a new caCertificate, which clients must then trust")
		}
	}
	return unknown, nil
}

// previewPort warns if a new port is busy. It returns the outputs that are unknown because the port is.
func (d *desired) previewPort(ctx context.Context, input string, port int) []string {
	if hostport.IsUnknown(protocol.CallOf(ctx), input, port) {
		return []string{input, "url"}
	}
	if port != d.prior.HTTPPort && port != d.prior.HTTPSPort {
		hostport.WarnIfBusy(ctx, input, port)
	}
	return nil
}

// checkDomain refuses, in a preview, a domain that would hide the names in the cluster's own DNS domain.
func (d *desired) checkDomain(ctx context.Context, destination attachment.Destination) error {
	return destination.CheckInPreview(ctx, attachment.PreviewCheck{
		Planned: func(inputs *options.Parsed) error {
			if inputs.Unknown[options.FromSnapshot] && inputs.Values[options.DnsDomain] == nil {
				return nil // the cluster's domain will come from a snapshot that can't be read yet
			}
			clusterDomain := destination.Site.Library.Known(inputs, options.DnsDomain).String()
			return d.controller.CheckDomain(clusterDomain)
		},
		Existing: func(cluster *observe.Cluster) error {
			return d.controller.CheckDomain(cluster.KubernetesConfig.DNSDomain)
		},
		Observer: destination.Site.SharedNodes,
	})
}

func (d *desired) Apply(ctx context.Context, h *operation.Handle) error {
	if err := d.findHost(h.Cluster.Driver); err != nil {
		return err
	}
	if d.needsNewCA() {
		ca, err := feature.NewCA(d.controller.Domain, time.Now())
		if err != nil {
			return err
		}
		d.controller.CA = ca
	}

	warn := func(warnings []string) { d.shown.showNew(d.controller.Token, warnings, h.Cluster.Log.Warning) }
	err := feature.Apply(ctx, h, &d.controller, warn)
	if err == nil {
		return d.removeFormerCAFile(h.Cluster.Site.Home.Dir)
	}

	// After a failure Pulumi keeps the prior state. If that names another cluster, or none, no destroy would find
	// what was made on this one.
	isUntracked := h.Cluster.ID != d.prior.ClusterID
	if isUntracked && h.Cluster.API != nil {
		return errors.Join(err, d.cleanUp(ctx, h))
	}
	return err
}

// removeFormerCAFile removes the file that the controller had in another minikube home.
func (d *desired) removeFormerCAFile(minikubeHome string) error {
	if d.prior.CAFile == "" || d.prior.MinikubeHome == minikubeHome {
		return nil
	}
	return d.controller.RemoveCAFile(d.prior.MinikubeHome)
}

// cleanUp removes what a failed Apply has made, even if that was cancelled. Apply may have released the lock of the
// nodes, so cleanUp takes the cluster's locks again.
func (d *desired) cleanUp(ctx context.Context, h *operation.Handle) error {
	ctx = context.WithoutCancel(ctx)
	return h.WithCluster(ctx, "", h.Cluster.Ref(), func(locked *operation.Handle) error {
		return feature.Delete(ctx, locked, h.Cluster.ID, d.controller)
	})
}

func (d *desired) State(placement follower.Placement) State {
	// A preview has no placement while the cluster is unknown. The file is then known only if it stays where it is.
	minikubeHome := placement.MinikubeHome
	if minikubeHome == "" {
		minikubeHome = d.prior.MinikubeHome
	}
	return State{
		CAFile:           d.controller.CAFile(minikubeHome),
		Placement:        placement,
		URL:              d.controller.URL(),
		Domain:           d.controller.Domain,
		HTTPPort:         d.controller.HTTPPort,
		HTTPSPort:        d.controller.HTTPSPort,
		CACertificate:    d.controller.CA.Certificate,
		CAKey:            d.controller.CA.Key,
		IngressClassName: feature.Class,
		GatewayName:      d.controller.Name(),
		GatewayNamespace: feature.Namespace,
	}
}

func remove(ctx context.Context, h *operation.Handle, id string, state State) error {
	controller := feature.Controller{Token: id}
	if err := feature.Delete(ctx, h, state.ClusterID, controller); err != nil {
		return err
	}
	return controller.RemoveCAFile(state.MinikubeHome)
}
