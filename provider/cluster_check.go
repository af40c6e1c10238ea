package provider

import (
	"context"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// check takes the place of infer's, whose typed inputs can't tell an unknown value from a zero.
func (r *Cluster) check(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
	manager, err := r.config.manager("")
	if err != nil {
		return p.CheckResponse{}, err
	}
	r.config.run.note(req.Urn, func(seen *observation) { seen.declared = true })
	library := manager.Library
	parsed := manager.Check(plainMap(req.Inputs), library.Parse(plainMap(req.State)).Values)
	if version := r.defaultVersion(library, parsed); version != nil && req.State.Len() == 0 {
		if err := library.CheckVersion(version, parsed.Unknown[options.Force] || library.Effective(parsed.Values, options.Force).Bool()); err != nil {
			parsed.Failures = append(parsed.Failures, options.Problem{Property: options.KubernetesVersion, Reason: "the provider's default " + err.Error()})
		}
	}

	// A cluster that has its mount is proof enough that the node can do with it.
	if mount := req.Inputs.Get(options.MountString); mount.IsString() && mount.Equals(req.State.Get(options.MountString)) {
		parsed.Failures = slices.DeleteFunc(parsed.Failures, func(failure options.Problem) bool { return failure.Property == options.MountString })
	}
	parsed.Failures = append(parsed.Failures, manager.CheckRegistries(ctx, parsed, r.config.run.remoteOf)...)

	inputs := req.Inputs
	for name, value := range req.Inputs.All {
		if o := options.Named(name); o != nil && !parsed.Unknown[name] && !value.HasComputed() {
			if coerced, changed := library.Coerce(o, plain(value)); changed {
				inputs = inputs.Set(name, fromPlain(coerced).WithSecret(value.HasSecrets()))
			}
		}
	}
	if parsed.Values[options.ClusterName] == nil && !parsed.Unknown[options.ClusterName] {
		if name, err := r.autoName(ctx, manager, parsed, req.State.Get(options.ClusterName)); err != nil {
			parsed.Failures = append(parsed.Failures, options.Problem{Property: options.ClusterName, Reason: err.Error()})
		} else {
			inputs = inputs.Set(options.ClusterName, property.New(name))
		}
	}

	warnOf(ctx, parsed.Warnings)
	return p.CheckResponse{Inputs: inputs, Failures: checkFailures(ctx, parsed.Failures)}, nil
}

// defaultVersion returns the provider's kubernetesVersion, for a cluster that needs one.
func (r *Cluster) defaultVersion(library *options.Library, parsed *options.Parsed) options.Value {
	if parsed.Values[options.KubernetesVersion] != nil || parsed.Unknown[options.KubernetesVersion] || parsed.Values[options.NoKubernetes].Bool() ||
		parsed.Values[options.FromSnapshot] != nil || parsed.Unknown[options.FromSnapshot] {
		return nil
	}
	return library.Normalize(options.Named(options.KubernetesVersion), []string{r.config.KubernetesVersion})
}
