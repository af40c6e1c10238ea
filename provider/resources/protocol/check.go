package protocol

import (
	"context"
	"fmt"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// Check does the part of a typed Check method that all resources share. It decodes the inputs, and if they have the
// right types, passes them to validate. validate returns their problems, and may fill in a generated name.
func Check[Args any](
	ctx context.Context, req infer.CheckRequest, validate func(args *Args) ([]options.Problem, error),
) (infer.CheckResponse[Args], error) {
	args, failures, err := infer.DefaultCheck[Args](ctx, req.NewInputs)
	if err != nil {
		return infer.CheckResponse[Args]{}, err
	}
	if len(failures) > 0 {
		return infer.CheckResponse[Args]{Inputs: args, Failures: failures}, nil
	}

	problems, err := validate(&args)
	if err != nil {
		return infer.CheckResponse[Args]{}, err
	}
	return infer.CheckResponse[Args]{Inputs: args, Failures: CheckFailures(problems)}, nil
}

// withUnknownSecrets puts the given inputs that are both secret and unknown back into the checked ones. infer's Check
// turns such a value into a known zero, so a preview would take a generated password for an empty one.
func withUnknownSecrets(checked, given property.Map) property.Map {
	for name, value := range given.All {
		if value.HasSecrets() && value.HasComputed() {
			checked = checked.Set(name, value)
		}
	}
	return checked
}

// CheckFailures converts problems to the type in which a Check returns them.
func CheckFailures(problems []options.Problem) []p.CheckFailure {
	var failures []p.CheckFailure
	for _, problem := range problems {
		failures = append(failures, p.CheckFailure(problem))
	}
	return failures
}

// Problems collects what is wrong with a call's inputs. It drops a problem with an unknown input, because infer
// decodes such an input as a zero value, which the program never gave.
type Problems struct {
	call *Call
	list []options.Problem
}

// NewProblems returns an empty collection for the call.
func NewProblems(call *Call) *Problems {
	return &Problems{call: call}
}

// Add records a problem with an input, unless err is nil. The error continues a sentence that begins with the
// input's name.
func (s *Problems) Add(input string, err error) {
	if err != nil && !s.call.Unknown(input) {
		s.list = append(s.list, options.Problem{Property: input, Reason: err.Error()})
	}
}

// Addf records a problem with an input, with a formatted reason.
func (s *Problems) Addf(input, format string, args ...any) {
	s.Add(input, fmt.Errorf(format, args...))
}

// List returns the problems in the order in which they were added.
func (s *Problems) List() []options.Problem {
	return s.list
}
