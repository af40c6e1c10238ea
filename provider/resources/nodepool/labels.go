package nodepool

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// managedPrefixes start the keys of the labels and taints that Kubernetes or minikube sets.
var managedPrefixes = []string{
	"kubernetes.io/",
	"minikube.k8s.io/",
	"node.kubernetes.io/not-ready",
	"node.kubernetes.io/unreachable",
}

// parseLabels returns the labels without surrounding spaces, and adds what is wrong with them to problems.
func parseLabels(given map[string]string, problems *protocol.Problems) map[string]string {
	if len(given) > options.MaxEntries {
		problems.Addf("labels", "has %d entries; the limit is %d", len(given), options.MaxEntries)
		return nil
	}

	labels := map[string]string{}
	for _, givenKey := range slices.Sorted(maps.Keys(given)) {
		key := strings.TrimSpace(givenKey)
		value := strings.TrimSpace(given[givenKey])
		if other, repeated := labels[key]; repeated && other != value {
			problems.Addf("labels", "gives %q two different values; keep one", key)
		}
		checkKeyAndValue("labels", key, value, problems)
		labels[key] = value
	}
	return labels
}

// checkKeyAndValue checks a label or a taint, whose keys and values follow the same rules.
func checkKeyAndValue(input, key, value string, problems *protocol.Problems) {
	if reasons := content.IsLabelKey(key); len(reasons) > 0 {
		problems.Addf(input, "the key %q is not valid: %s", key, reasons[0])
	}
	if reasons := content.IsLabelValue(value); len(reasons) > 0 {
		problems.Addf(input, "the value %q of %q is not valid: %s", value, key, reasons[0])
	}

	hasManagedPrefix := slices.ContainsFunc(managedPrefixes, func(prefix string) bool {
		return strings.HasPrefix(key, prefix)
	})
	if hasManagedPrefix || key == kube.PoolLabel {
		problems.Addf(input, "the key %q is managed by Kubernetes, minikube or the pool itself; choose another", key)
	}
}
