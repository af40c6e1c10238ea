package protocol

import (
	"context"
	"errors"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
)

// OperationRequest returns the request for an operation on behalf of the call's resource. It takes a copy of the
// secrets that are known now, so any call of HideDerived must come first.
func OperationRequest(ctx context.Context) operation.Request {
	call := CallOf(ctx)
	return operation.Request{
		Owner:   string(call.URN),
		Secrets: call.secretTexts(),
		Report:  reporter{log: p.GetLogger(ctx), call: call},
	}
}

// FailedBeforeChanges reports whether an operation has failed before it changed anything. The resource then returns
// the plain error, and Pulumi keeps the state that it had.
func FailedBeforeChanges(err error) bool {
	if err == nil {
		return false
	}
	var failure *operation.Error
	touched := errors.As(err, &failure) && failure.Touched
	return !touched
}

// Partial turns an error into a partial failure: Pulumi stores the state that is returned with it, and calls Update
// in the next run. It returns nil for nil.
func Partial(err error) error {
	if err == nil {
		return nil
	}
	return infer.ResourceInitFailedError{Reasons: []string{err.Error()}}
}

// IgnoreForeign drops the error of a delete that found another cluster under the name. The cluster that the resource
// knew is gone, so nothing is left to delete.
func IgnoreForeign(err error) error {
	if errors.Is(err, observe.ErrForeign) {
		return nil
	}
	return err
}
