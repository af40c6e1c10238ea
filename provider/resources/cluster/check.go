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
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// check validates the inputs, and names a cluster that has no name. It takes the place of infer's Check, whose typed
// inputs can't tell an unknown value from a zero.
func (r *Cluster) check(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error) {
	site, err := r.config.Site("")
	if err != nil {
		return p.CheckResponse{}, err
	}
	r.notes.Update(req.Urn, func(n *note) { n.declared = true })

	old := site.Library.Parse(protocol.PlainMap(req.State))
	parsed := workflow.Check(site, protocol.PlainMap(req.Inputs), old.Values)

	isNew := req.State.Len() == 0
	if isNew {
		if err := r.checkDefaultVersion(site.Library, parsed); err != nil {
			addFailure(parsed, options.KubernetesVersion, err)
		}
	}
	acceptExistingMount(protocol.CallOf(ctx), parsed)
	registryFailures := nodefiles.CheckRegistries(ctx, site, parsed, r.config.Run().RemoteOf)
	parsed.Failures = append(parsed.Failures, registryFailures...)

	inputs := withSchemaTypes(site.Library, req.Inputs, parsed)
	if !isGiven(parsed, options.ClusterName) {
		name, err := r.autoName(ctx, site, parsed, req.State.Get(options.ClusterName))
		if err != nil {
			addFailure(parsed, options.ClusterName, err)
		} else {
			inputs = inputs.Set(options.ClusterName, property.New(name))
		}
	}

	protocol.ShowWarnings(ctx, parsed.Warnings)
	return p.CheckResponse{Inputs: inputs, Failures: protocol.CheckFailures(parsed.Failures)}, nil
}

func addFailure(parsed *options.Parsed, input string, err error) {
	parsed.Failures = append(parsed.Failures, options.Problem{Property: input, Reason: err.Error()})
}

// isGiven reports whether the program sets an input, to a known or an unknown value.
func isGiven(parsed *options.Parsed, input string) bool {
	return parsed.Values[input] != nil || parsed.Unknown[input]
}

// defaultVersion returns the provider's setting kubernetesVersion for a new cluster. It returns nil if that is not set,
// or the cluster has a version from elsewhere, or needs none.
func (r *Cluster) defaultVersion(library *options.Library, parsed *options.Parsed) options.Value {
	hasOwnVersion := isGiven(parsed, options.KubernetesVersion) || isGiven(parsed, options.FromSnapshot)
	if hasOwnVersion || parsed.Values[options.NoKubernetes].Bool() {
		return nil
	}
	return library.Normalize(options.Named(options.KubernetesVersion), []string{r.config.KubernetesVersion})
}

// checkDefaultVersion fails if the cluster would get the provider's default version, and that is not supported.
func (r *Cluster) checkDefaultVersion(library *options.Library, parsed *options.Parsed) error {
	version := r.defaultVersion(library, parsed)
	if version == nil {
		return nil
	}

	mayBeForced := parsed.Unknown[options.Force] || library.Effective(parsed.Values, options.Force).Bool()
	if err := library.CheckVersion(version, mayBeForced); err != nil {
		return fmt.Errorf("the provider's default %w", err)
	}
	return nil
}

// acceptExistingMount drops the failures of a mountString that has not changed. The cluster already has that mount,
// which proves that the node works with it.
func acceptExistingMount(call *protocol.Call, parsed *options.Parsed) {
	mount := call.Inputs.Get(options.MountString)
	unchanged := mount.IsString() && mount.AsString() == call.OldText(options.MountString)
	if !unchanged {
		return
	}
	parsed.Failures = slices.DeleteFunc(parsed.Failures, func(failure options.Problem) bool {
		return failure.Property == options.MountString
	})
}

// withSchemaTypes converts each known input to the type that it has in the schema, such as "2" to 2. infer could not
// decode it otherwise.
func withSchemaTypes(library *options.Library, inputs property.Map, parsed *options.Parsed) property.Map {
	converted := inputs
	for name, value := range inputs.All {
		option := options.Named(name)
		if option == nil || parsed.Unknown[name] || value.HasComputed() {
			continue
		}
		if coerced, changed := library.Coerce(option, protocol.Plain(value)); changed {
			converted = converted.Set(name, protocol.FromPlain(coerced).WithSecret(value.HasSecrets()))
		}
	}
	return converted
}

// autoName returns the name for a cluster whose program gives it none. earlier is the name in the old inputs.
func (r *Cluster) autoName(
	ctx context.Context, site *observe.Site, parsed *options.Parsed, earlier property.Value,
) (string, error) {
	if site.Library.Effective(parsed.Values, options.Driver).String() == "none" {
		earlierName, _ := protocol.Plain(earlier).(string)
		return cmp.Or(earlierName, "minikube"), nil // the only name that this driver takes
	}

	urn := protocol.CallOf(ctx).URN
	if earlier.IsString() {
		// The cluster keeps its name. A replacement can get another, unless pulumi:autonaming asks for this very one.
		proposed, _ := protocol.AutoName(ctx, protocol.NameCandidates{})
		r.notes.Update(urn, func(n *note) { n.renames = proposed != earlier.AsString() })
		return earlier.AsString(), nil
	}

	predecessor := r.notes.Of(urn).lineage.Predecessor
	name, err := protocol.AutoName(ctx, protocol.NameCandidates{
		Interrupted: replace.UnfinishedName(site, string(urn)),
		Default:     replace.NameFor(site, urn.Name(), string(urn), predecessor.Name),
	})
	if err != nil {
		return "", err
	}
	if err := options.CheckName(name); err != nil {
		return "", fmt.Errorf("%q, from pulumi:autonaming, %w", name, err)
	}
	return name, nil
}
