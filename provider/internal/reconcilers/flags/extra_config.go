package flags

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
)

// PlanBuild is part of reconcile.Builder.
func (r Cluster) PlanBuild(context.Context, *observe.Cluster) []reconcile.Change {
	return []reconcile.Change{{Input: options.ExtraConfig, Refusal: checkExtraConfig(nil, r.Spec.Values)}}
}

// checkExtraConfig refuses a new setting that can't take effect. A cluster that already has one gets only a warning.
func checkExtraConfig(old, next options.Values) error {
	var refusals []error
	known := options.UnusableSettings(old)
	for _, unusable := range options.UnusableSettings(next) {
		if !slices.Contains(known, unusable) {
			refusals = append(refusals, fmt.Errorf("%s: %s %s", options.ExtraConfig, unusable.Setting, unusable.Reason))
		}
	}
	return errors.Join(refusals...)
}

// changesKubeadm reports whether kubeadm would have made another cluster from the new values. Taking out
// an entry that had no effect, as our warning asks, must not cost the cluster.
func changesKubeadm(old, next options.Values) bool {
	before := options.EntriesOf(bsutil.Kubeadm, old[options.ExtraConfig])
	after := options.EntriesOf(bsutil.Kubeadm, next[options.ExtraConfig])
	for _, unusable := range options.UnusableSettings(old) {
		before = slices.DeleteFunc(before, func(entry string) bool {
			return strings.HasPrefix(entry, unusable.Setting+"=") && !slices.Contains(after, entry)
		})
	}
	return !slices.Equal(before, after)
}
