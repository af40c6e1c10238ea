// Package cluster is the Cluster resource, with the functions getCluster and getCapabilities.
package cluster

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/replace"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Token is the resource's type in Pulumi.
const Token = "minikube:index:Cluster"

// Cluster is the resource. Its ID is the name of the minikube profile.
type Cluster struct {
	config *instance.Config
	notes  instance.Notes[note]
}

// note is what the calls of this run have learnt of one Cluster resource.
type note struct {
	// declared is set by Check, which Pulumi calls only for the resources that the program has. A refresh calls Diff
	// too, but never Check.
	declared bool
	// renames is set by Check when the name is generated, and a replacement may get another.
	renames bool

	// diffed is set once Diff has seen the resource.
	diffed bool
	// replaced is set when Diff has asked to replace a declared resource.
	replaced bool
	// lineage has the cluster that Diff found in the state, and what a failed Create has left, which a hook may retry.
	lineage replace.Lineage

	// created is set once a Create has left a cluster, even an unfinished one.
	created bool
	// foundDown is set when a refresh or an import has found that the cluster does not run.
	foundDown bool
}

var (
	_ infer.Annotated                   = (*Cluster)(nil)
	_ infer.CustomResource[Args, State] = (*Cluster)(nil)
	_ infer.CustomDiff[Args, State]     = (*Cluster)(nil)
	_ infer.CustomRead[Args, State]     = (*Cluster)(nil)
	_ infer.CustomUpdate[Args, State]   = (*Cluster)(nil)
	_ infer.CustomDelete[State]         = (*Cluster)(nil)
)

// Define returns the resource's definition.
func Define(config *instance.Config) protocol.Definition {
	resource := &Cluster{config: config}

	definition := protocol.Define(Token, resource)
	definition.Functions = []protocol.Function{
		protocol.DefineFunction(getClusterToken, &GetCluster{config: config}),
		protocol.DefineFunction(getCapabilitiesToken, &GetCapabilities{}),
	}
	definition.PatchSchema = patchSchema
	definition.RawCheck = resource.check
	definition.Credentials = protocol.Credentials{Inputs: credentialInputs(), Mark: markCredentials}
	definition.MarkRead = markImportedSettings
	return definition
}

var (
	//go:embed cluster.md
	description string
	//go:embed example.md
	example string
)

// Annotate describes the resource.
func (r *Cluster) Annotate(a infer.Annotator) {
	a.Describe(&r, description+"\n"+example)
}

// explainForeign adds what the user can do to an error that says that another cluster has taken the name. It returns
// any other error as it is.
func explainForeign(ctx context.Context, err error) error {
	if !errors.Is(err, observe.ErrForeign) {
		return err
	}
	return fmt.Errorf("%w, which this stack will not touch. First %s; then choose another clusterName, "+
		"or import that cluster", err, howToForget(ctx))
}

// howToForget returns the part of a message that says how to take this one resource out of the stack.
func howToForget(ctx context.Context) string {
	urn := protocol.CallOf(ctx).URN
	return fmt.Sprintf("have the stack forget it with `pulumi state delete --target-dependents '%s'`", urn)
}
