package provider

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// run is what one process of the plugin has learnt. Pulumi tells a Create nothing of the resource that
// it replaces, and a pool or an image nothing of its cluster but the ID.
type run struct {
	mutex sync.Mutex
	// resources is by URN, and homes and previewed are by a cluster's name. homes is also by its ID.
	resources map[resource.URN]observation
	homes     map[string]string
	previewed map[string]*options.Parsed
	// names is by a cluster's ID.
	names map[string]string
	// growing holds the names of the clusters to which a preview would add nodes.
	growing map[string]bool
	// files has the Snapshot that the program declares for each path.
	files map[string]claim
	// remotes has each Registry that the program declares, by name, with the URL that it mirrors.
	remotes map[string]string
}

// observation is what is known of one Cluster or Registry.
type observation struct {
	// held is the state that the stack has, as Diff saw it.
	held *ClusterState
	// declared is set when the program has the resource, and replaced when Diff then asked for a
	// replacement. A refresh calls Diff too, but no Check.
	declared, replaced bool
	// nextVolume is that of a Registry which this run has created.
	nextVolume string
	// renames is set when its name is generated, so that a successor can get another.
	renames bool
	// failedTry is the ID of what a Create left that a hook may retry.
	failedTry string
	// created is set once a Create has left a cluster, and foundDown when a refresh found it not running.
	created, foundDown bool
}

func newRun() *run {
	return &run{
		resources: map[resource.URN]observation{}, homes: map[string]string{}, previewed: map[string]*options.Parsed{},
		names: map[string]string{}, growing: map[string]bool{}, remotes: map[string]string{}, files: map[string]claim{},
	}
}

func (r *run) of(urn resource.URN) observation {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.resources[urn]
}

func (r *run) note(urn resource.URN, change func(*observation)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	seen := r.resources[urn]
	change(&seen)
	r.resources[urn] = seen
}

// noteHome remembers where a cluster lives. planned, if not nil, holds the inputs of one that a preview would create.
func (r *run) noteHome(state ClusterState, planned *options.Parsed) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.homes[state.ClusterName], r.homes[state.ClusterID] = state.MinikubeHome, state.MinikubeHome
	delete(r.homes, "")
	if planned != nil {
		r.previewed[state.ClusterName] = planned
	} else {
		r.names[state.ClusterID] = state.ClusterName
	}
}

// nameOf returns the name of a cluster that this run has seen, or "". An ID that is not known yet
// is that of a cluster which the preview would create, so it can be told while there is one such.
func (r *run) nameOf(id string) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if id != "" {
		return r.names[id]
	}
	if planned := slices.Collect(maps.Keys(r.previewed)); len(planned) == 1 {
		return planned[0]
	}
	return ""
}

// homeOf returns the home of a cluster that this run has seen, or "".
func (r *run) homeOf(ref cluster.Ref) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return cmp.Or(r.homes[ref.ID], r.homes[ref.Name])
}

func (r *run) planned(name string) *options.Parsed {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.previewed[name]
}

func (r *run) noteGrowth(cluster string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.growing[cluster] = true
}

func (r *run) grows(cluster string) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return cluster != "" && r.growing[cluster]
}

// claim lasts as long as the process. It is a lock, since the Delete of an earlier Snapshot may run in another instance of the provider.
type claim struct {
	urn     resource.URN
	release func()
}

func fileLock(path string) string { return "_snapshot_" + home.Digest(realPath(path)) }

// claimFile returns the first resource that has claimed the path.
func (r *run) claimFile(ctx context.Context, path string, urn resource.URN) (resource.URN, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	name := fileLock(path)
	if r.files[name].urn == "" {
		release, err := home.Share(ctx, name, func() {})
		if err != nil {
			return "", err
		}
		r.files[name] = claim{urn, release}
	}
	return r.files[name].urn, nil
}

func realPath(path string) string {
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(folder, filepath.Base(path))
	}
	return path
}

func (r *run) noteRegistry(name, remote string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.remotes[name] = remote
}

func (r *run) remoteOf(registry string) (remote string, declared bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	remote, declared = r.remotes[registry]
	return remote, declared
}

func (s observation) lineage() cluster.Lineage {
	lineage := cluster.Lineage{Retry: s.failedTry}
	if s.held != nil && !s.held.hasNoCluster() {
		lineage.Predecessor, lineage.Home = s.held.ref(s.held.ClusterName), s.held.MinikubeHome
	}
	return lineage
}
