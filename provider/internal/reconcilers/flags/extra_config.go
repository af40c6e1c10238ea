package flags

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// checkExtraConfig refuses a newly added setting that can't take effect. One that the cluster has already is not
// refused here, and gets only a warning.
func checkExtraConfig(old, next options.Values) error {
	unusableBefore := options.UnusableSettings(old)
	var refusals []error
	for _, unusable := range options.UnusableSettings(next) {
		if !slices.Contains(unusableBefore, unusable) {
			refusals = append(refusals, fmt.Errorf("%s: %s %s", options.ExtraConfig, unusable.Setting, unusable.Reason))
		}
	}
	return errors.Join(refusals...)
}

// changesKubeadm reports whether kubeadm would have made another cluster from the new values. Removing an entry that
// had no effect does not count: our own warning asks the user to remove it, and that must not cost the cluster.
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
