package boot

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/spec"
)

// watchStart aborts a start that can no longer succeed. c is nil when there is nothing to watch.
func watchStart(ctx context.Context, c *observe.Cluster, values options.Values, abort context.CancelCauseFunc) {
	if c == nil {
		return
	}
	if !values[options.DeleteOnFailure].Bool() { // with it, minikube removes the node itself
		go operation.WatchFirstNode(ctx, c.Machines, abort)
	}
	if err := awaitRejection(ctx, c, values); err != nil {
		abort(err)
	}
}

//go:embed complaints.sh
var complaintsScript string

// awaitRejection returns an error once a component refuses a declared flag or feature gate.
// minikube would wait minutes for it, and then report only a timeout.
func awaitRejection(ctx context.Context, c *observe.Cluster, values options.Values) (rejection error) {
	symptoms := rejectionSymptoms(values)
	if c.HalfBuilt() && values[options.ExtraConfig] != nil {
		// A new cluster has no earlier settings whose complaints could still be in its logs.
		symptoms[`"command failed"`] = options.ExtraConfig
	}
	// A changed file's old complaints went with their containers.
	for _, paths := range options.FilesRead(values[options.ExtraConfig], values[options.Files].Files()) {
		for _, path := range paths {
			symptoms[path] = options.Files
		}
	}
	if len(symptoms) == 0 {
		return nil
	}
	earliest := time.Now().Add(11 * time.Second)
	_ = wait.PollUntilContextCancel(ctx, 4*time.Second, false, func(ctx context.Context) (bool, error) {
		if time.Now().Before(earliest) {
			return false, nil
		}
		complaints, _ := c.Machines.Shell(ctx, c.Name, complaintsScript)
		for line := range strings.Lines(complaints) {
			for symptom, input := range symptoms {
				// The kubelet may first start a manifest from before the file had its mount.
				early := input == options.Files && strings.Contains(line, "no such file")
				if strings.Contains(strings.TrimSpace(line)+`"`, symptom) && !early {
					rejection = errors.New(input + " has a setting that Kubernetes refuses; correct or remove it: " + strings.TrimSpace(line))
					return true, nil
				}
			}
		}
		return false, nil
	})
	return rejection
}

// rejectionSymptoms maps what a component says of a bad setting to the property that holds it.
// A closing quote stands for the end of the line too, so that no setting matches a longer one.
func rejectionSymptoms(values options.Values) map[string]string {
	symptoms := map[string]string{}
	for _, entry := range values[options.ExtraConfig] {
		setting, value, _ := strings.Cut(entry, "=")
		_, flag, _ := strings.Cut(setting, ".")
		symptoms[`unknown flag: --`+flag+`"`] = options.ExtraConfig
		symptoms[`flag provided but not defined: -`+flag+`"`] = options.ExtraConfig
		symptoms[fmt.Sprintf(`invalid argument %q for "--%s"`, value, flag)] = options.ExtraConfig
	}
	for _, gate := range spec.SettingsOf(options.Named(options.FeatureGates), values[options.FeatureGates]) {
		name, _, _ := strings.Cut(gate, "=")
		symptoms[`unrecognized feature gate: `+name+`"`] = options.FeatureGates
	}
	return symptoms
}
