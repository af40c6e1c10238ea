package protocol

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// NameCandidates are the names among which AutoName chooses, besides the one that Pulumi proposes.
type NameCandidates struct {
	// Earlier is the name in the old inputs, if they have one. A resource keeps that name.
	Earlier property.Value
	// Interrupted is the name that an interrupted create used, or "". It wins over Pulumi's proposal, which may differ
	// in each run.
	Interrupted string
	// Default is the name for a stack that does not set pulumi:autonaming.
	Default string
}

// AutoName returns the name for a resource whose program gives it none. The error continues a sentence that begins
// with the input's name.
func AutoName(ctx context.Context, candidates NameCandidates) (string, error) {
	if candidates.Earlier.IsString() {
		return candidates.Earlier.AsString(), nil
	}
	autonaming, _ := ctx.Value(AutonamingKey{}).(*rpc.CheckRequest_AutonamingOptions)
	if autonaming == nil {
		return candidates.Default, nil
	}

	switch autonaming.GetMode() {
	case rpc.CheckRequest_AutonamingOptions_DISABLE:
		return "", errors.New("is required, because pulumi:autonaming is disabled; give a name")
	case rpc.CheckRequest_AutonamingOptions_ENFORCE:
		return autonaming.GetProposedName(), nil
	default:
		proposed := strings.Trim(options.NameFrom(autonaming.GetProposedName()), "-")
		return cmp.Or(candidates.Interrupted, proposed), nil
	}
}
