package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/nodefiles"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/replace"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Check takes the place of infer's, whose typed inputs can't tell an unknown value from a zero.
func (r *Cluster) Check(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
	site, err := r.Config.Site("")
	if err != nil {
		return p.CheckResponse{}, err
	}
	r.Config.Run().Note(req.Urn, func(seen *instance.Observation) { seen.Declared = true })
	library := site.Library
	parsed := workflow.Check(site, protocol.PlainMap(req.Inputs), library.Parse(protocol.PlainMap(req.State)).Values)
	if version := r.defaultVersion(library, parsed); version != nil && req.State.Len() == 0 {
		if err := library.CheckVersion(version, parsed.Unknown[options.Force] || library.Effective(parsed.Values, options.Force).Bool()); err != nil {
			parsed.Failures = append(parsed.Failures, options.Problem{Property: options.KubernetesVersion, Reason: "the provider's default " + err.Error()})
		}
	}

	// A cluster that has its mount is proof enough that the node can do with it.
	mount := req.Inputs.Get(options.MountString)
	if mount.IsString() && mount.AsString() == protocol.OldText(protocol.CallOf(ctx), options.MountString) {
		parsed.Failures = slices.DeleteFunc(parsed.Failures, func(failure options.Problem) bool { return failure.Property == options.MountString })
	}
	parsed.Failures = append(parsed.Failures, nodefiles.CheckRegistries(ctx, site, parsed, r.Config.Run().RemoteOf)...)

	inputs := req.Inputs
	for name, value := range req.Inputs.All {
		if o := options.Named(name); o != nil && !parsed.Unknown[name] && !value.HasComputed() {
			if coerced, changed := library.Coerce(o, protocol.Plain(value)); changed {
				inputs = inputs.Set(name, protocol.FromPlain(coerced).WithSecret(value.HasSecrets()))
			}
		}
	}
	if parsed.Values[options.ClusterName] == nil && !parsed.Unknown[options.ClusterName] {
		if name, err := r.autoName(ctx, site, parsed, req.State.Get(options.ClusterName)); err != nil {
			parsed.Failures = append(parsed.Failures, options.Problem{Property: options.ClusterName, Reason: err.Error()})
		} else {
			inputs = inputs.Set(options.ClusterName, property.New(name))
		}
	}

	protocol.WarnOf(ctx, parsed.Warnings)
	return p.CheckResponse{Inputs: inputs, Failures: protocol.CheckFailures(ctx, parsed.Failures)}, nil
}

// defaultVersion returns the provider's kubernetesVersion, for a cluster that needs one.
func (r *Cluster) defaultVersion(library *options.Library, parsed *options.Parsed) options.Value {
	if parsed.Values[options.KubernetesVersion] != nil || parsed.Unknown[options.KubernetesVersion] || parsed.Values[options.NoKubernetes].Bool() ||
		parsed.Values[options.FromSnapshot] != nil || parsed.Unknown[options.FromSnapshot] {
		return nil
	}
	return library.Normalize(options.Named(options.KubernetesVersion), []string{r.Config.KubernetesVersion})
}

func (r *Cluster) autoName(ctx context.Context, site *observe.Site, parsed *options.Parsed, earlier property.Value) (string, error) {
	if site.Library.Effective(parsed.Values, options.Driver).String() == "none" {
		held, _ := protocol.Plain(earlier).(string)
		return cmp.Or(held, "minikube"), nil // the only name that this driver takes
	}
	urn := protocol.CallOf(ctx).URN
	if earlier.IsString() {
		next, _ := protocol.AutoName(ctx, property.Value{}, "", "")
		r.Config.Run().Note(urn, func(seen *instance.Observation) { seen.Renames = next != earlier.AsString() })
		return earlier.AsString(), nil
	}
	name, err := protocol.AutoName(ctx, earlier, replace.Begun(site, string(urn)), replace.NameFor(site, urn.Name(), string(urn), r.Config.Run().Of(urn).Lineage.Predecessor.Name))
	if err != nil {
		return "", err
	}
	if err := options.CheckName(name); err != nil {
		return "", fmt.Errorf("%q, from pulumi:autonaming, %w", name, err)
	}
	return name, nil
}
