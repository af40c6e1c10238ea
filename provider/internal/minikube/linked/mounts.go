package linked

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// A control plane component runs in a pod, and can read a node's file only if kubeadm's extraVolumes mounts it.
// minikube has no setting for extraVolumes. But it writes a component's flags into kubeadm's configuration unescaped
// and in sorted order, so the value of the last flag can close its own quote and go on with extraVolumes. We call that
// flag the carrier.
//
// The carrier is stored in the profile, so the mounts also reach a start or an upgrade with the minikube CLI. Without
// them, the CLI would find a control plane that lacks its files, and reset it.
const (
	// mountsStart closes the quote of the carrier's own value, and begins the mounts.
	mountsStart = "\"\n  extraVolumes:"
	mountEntry  = "\n    - name: pulumi-file-%d" +
		"\n      readOnly: true" +
		"\n      pathType: File" +
		"\n      hostPath: %q" +
		"\n      mountPath: %q"
	// defaultCarrier is added when no flag of the user's sorts after it. It may be empty, and it sorts after all the
	// flags that minikube sets.
	defaultCarrier = "vmodule"
)

// WithMounts returns the extraConfig entries with a carrier for each control plane component that reads files. read
// holds those files' paths by component. Each is mounted from its copy in NodeStore.
func WithMounts(entries []string, read map[string][]string) []string {
	entries = slices.Clone(entries)
	for _, component := range options.ControlPlane {
		if len(read[component]) == 0 {
			continue
		}
		carrier := carrierIndex(entries, component)
		if carrier < 0 {
			entries = append(entries, component+"."+defaultCarrier+"=")
			carrier = len(entries) - 1
		}
		entries[carrier] += extraVolumes(read[component])
	}
	return entries
}

// carrierIndex returns the index of the component's entry that sorts last. It returns -1 if they all sort before
// defaultCarrier.
func carrierIndex(entries []string, component string) int {
	index := -1
	lastKey := component + "." + defaultCarrier
	for i, entry := range entries {
		key, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(key, component+".") && key >= lastKey {
			index = i
			lastKey = key
		}
	}
	return index
}

// extraVolumes returns the text that follows a carrier's own value.
func extraVolumes(files []string) string {
	text := mountsStart
	for i, file := range files {
		text += fmt.Sprintf(mountEntry, i, NodeStore+"/files"+file, file)
	}
	// minikube closes the last quote.
	return strings.TrimSuffix(text, `"`)
}

// WithoutMounts undoes WithMounts.
func WithoutMounts(entries []string) []string {
	var plain []string
	for _, entry := range entries {
		ownPart, _, isCarrier := strings.Cut(entry, mountsStart)
		addedAsCarrier := isCarrier && strings.HasSuffix(ownPart, "."+defaultCarrier+"=")
		if !addedAsCarrier {
			plain = append(plain, ownPart)
		}
	}
	return plain
}
