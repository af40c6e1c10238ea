package kube

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// UnlessNotFound returns nil for a NotFound error, and any other error as it is.
func UnlessNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// IsRefusal reports whether a policy or a validation has refused a change. Retrying would not help.
func IsRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

// APIProblem describes a failed request as a problem of the cluster.
func APIProblem(cause error) string { return oplog.WithCause("the API server does not answer", cause) }
