// Package protocol stands between Pulumi and the typed methods of the resources. It adds what Pulumi's infer library
// leaves out: unknown values, old inputs, secrets, autonaming, and inputs repeated as outputs.
package protocol

import (
	"context"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
)

// Definition is all that the provider knows of one resource. Define sets the first three fields. The others are
// optional.
type Definition struct {
	// Token is the resource's type in Pulumi. It must be "minikube:index:" and the name of the resource's Go type.
	Token    tokens.Type
	Inferred infer.InferredResource
	Shape    Shape

	// Functions are the provider's functions that live in the resource's package.
	Functions []Function
	// PatchSchema adds what infer can't express to the schema, such as union types and open enums.
	PatchSchema func(spec *schema.PackageSpec)
	// RawCheck takes the place of infer's Check, for a resource that needs its inputs before they are decoded.
	RawCheck func(ctx context.Context, req p.CheckRequest) (p.CheckResponse, error)
	// Credentials names the inputs that can hold credentials.
	Credentials Credentials
	// MarkRead marks further outputs of a Read as secret. prior is the state that Pulumi had before the Read.
	MarkRead func(prior, outputs property.Map) property.Map
}

// Credentials describes inputs that must stay hidden even if the program did not mark them as secret. The rules of
// all resources apply to every resource, so a credential also stays hidden when it is given to the wrong one.
type Credentials struct {
	// Inputs are the inputs whose values a failed Check never prints.
	Inputs []string
	// Mark returns the inputs with each credential marked as secret. It may be nil.
	Mark func(inputs property.Map) property.Map
}

// Define returns the definition of a resource with no optional field set.
func Define[R infer.CustomResource[Args, State], Args, State any](token tokens.Type, resource R) Definition {
	return Definition{Token: token, Inferred: infer.Resource(resource), Shape: ShapeOf[Args, State]()}
}

// Function is all that the provider knows of one of its functions.
type Function struct {
	Token    tokens.Type
	Inferred infer.InferredFunction
	Shape    Shape
}

// DefineFunction returns the definition of a function.
func DefineFunction[F infer.Fn[Args, Result], Args, Result any](token tokens.Type, function F) Function {
	return Function{Token: token, Inferred: infer.Function(function), Shape: ShapeOf[Args, Result]()}
}

// Lifecycle lists the methods that most resources have. infer silently skips a method with a wrong signature, so a
// resource asserts at compile time that it implements this interface.
type Lifecycle[Args, State any] interface {
	infer.Annotated
	infer.CustomResource[Args, State]
	infer.CustomCheck[Args]
	infer.CustomDiff[Args, State]
	infer.CustomRead[Args, State]
	infer.CustomUpdate[Args, State]
	infer.CustomDelete[State]
}
