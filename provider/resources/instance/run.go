package instance

import (
	"sync"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// Run holds what resources of different types tell each other during one run of Pulumi. For example, Pulumi tells an
// Image nothing of its cluster but the ID, so the Cluster notes its name and home here. A resource type keeps what only
// it needs in Notes of its own.
type Run struct {
	mutex sync.Mutex

	// homes has the minikube home of each cluster, both by the cluster's name and by its ID.
	homes map[string]string
	// names has the name of each existing cluster, by its ID.
	names map[string]string
	// created holds the IDs of the clusters that this run has created.
	created map[string]bool

	// planned has the inputs of each cluster that the preview would create, by its name.
	planned map[string]*options.Parsed
	// growing holds the names of the clusters to which the preview would add nodes.
	growing map[string]bool
	// mounts has the mounts that each cluster would have after the previewed run, by its name.
	mounts map[string][]options.HostMount
	// saves describes the file of each Snapshot that the preview would create or update, by its real path.
	saves map[string]PlannedSave

	// remotes has the URL that each Registry of the program mirrors, or "", by the registry's name.
	remotes map[string]string
}

func newRun() *Run {
	return &Run{
		homes:   map[string]string{},
		names:   map[string]string{},
		created: map[string]bool{},
		planned: map[string]*options.Parsed{},
		growing: map[string]bool{},
		mounts:  map[string][]options.HostMount{},
		saves:   map[string]PlannedSave{},
		remotes: map[string]string{},
	}
}
