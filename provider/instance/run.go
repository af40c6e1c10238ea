package instance

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/replace"
)

// Run is what one process of the plugin has learnt. Pulumi tells a Create nothing of the resource that
// it replaces, and a pool or an image nothing of its cluster but the ID.
type Run struct {
	mutex sync.Mutex
	// resources is by URN, and homes and previewed are by a cluster's name. homes is also by its ID.
	resources map[resource.URN]Observation
	homes     map[string]string
	previewed map[string]*options.Parsed
	// names is by a cluster's ID.
	names map[string]string
	// growing holds the names of the clusters to which a preview would add nodes.
	growing map[string]bool
	// files has the Snapshot that the program declares for each path.
	files map[string]claim
	// saves has the claims of each Snapshot that a preview would create or update, by its path. Those of a whole one are nil.
	saves map[string][]string
	// remotes has each Registry that the program declares, by name, with the URL that it mirrors.
	remotes map[string]string
}

// Observation is what is known of one Cluster or Registry.
type Observation struct {
	// Lineage has the cluster that Diff found in the stack, and what a Create left that a hook may retry.
	Lineage replace.Lineage
	// Diffed is set once Diff has seen the resource.
	Diffed bool
	// Declared is set when the program has the resource, and replaced when Diff then asked for a
	// replacement. A refresh calls Diff too, but no Check.
	Declared, Replaced bool
	// NextVolume is that of a Registry which this run has created.
	NextVolume string
	// Renames is set when its name is generated, so that a successor can get another.
	Renames bool
	// Created is set once a Create has left a cluster, and foundDown when a refresh found it not running.
	Created, FoundDown bool
}

func newRun() *Run {
	return &Run{
		resources: map[resource.URN]Observation{}, homes: map[string]string{}, previewed: map[string]*options.Parsed{},
		names: map[string]string{}, growing: map[string]bool{}, remotes: map[string]string{}, files: map[string]claim{}, saves: map[string][]string{},
	}
}

func (r *Run) Of(urn resource.URN) Observation {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.resources[urn]
}

func (r *Run) Note(urn resource.URN, change func(*Observation)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	seen := r.resources[urn]
	change(&seen)
	r.resources[urn] = seen
}

// NoteHome remembers where a cluster lives. planned, if not nil, holds the inputs of one that a preview would create.
func (r *Run) NoteHome(ref observe.Ref, folder string, planned *options.Parsed) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.homes[ref.Name], r.homes[ref.ID] = folder, folder
	delete(r.homes, "")
	if planned != nil {
		r.previewed[ref.Name] = planned
	} else {
		r.names[ref.ID] = ref.Name
	}
}

// NameOf returns the name of a cluster that this run has seen, or "". An ID that is not known yet
// is that of a cluster which the preview would create, so it can be told while there is one such.
func (r *Run) NameOf(id string) string {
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

// HomeOf returns the home of a cluster that this run has seen, or "".
func (r *Run) HomeOf(ref observe.Ref) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return cmp.Or(r.homes[ref.ID], r.homes[ref.Name])
}

func (r *Run) Planned(name string) *options.Parsed {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.previewed[name]
}

// AllPlanned returns the inputs of each cluster that a preview would create, in the order of their names.
func (r *Run) AllPlanned() []*options.Parsed {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var all []*options.Parsed
	for _, name := range slices.Sorted(maps.Keys(r.previewed)) {
		all = append(all, r.previewed[name])
	}
	return all
}

func (r *Run) NoteGrowth(cluster string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.growing[cluster] = true
}

func (r *Run) Grows(cluster string) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return cluster != "" && r.growing[cluster]
}

// claim lasts as long as the process. It is a lock, since the Delete of an earlier Snapshot may run in another instance of the provider.
type claim struct {
	urn     resource.URN
	release func()
}

func FileLock(path string) string { return "_snapshot_" + home.Digest(realPath(path)) }

// ClaimFile returns the first resource that has claimed the path.
func (r *Run) ClaimFile(ctx context.Context, path string, urn resource.URN) (resource.URN, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	name := FileLock(path)
	if r.files[name].urn == "" {
		release, err := home.Share(ctx, name, func() {})
		if err != nil {
			return "", err
		}
		r.files[name] = claim{urn, release}
	}
	return r.files[name].urn, nil
}

// NoteSave remembers a Snapshot that a preview would create or update.
func (r *Run) NoteSave(path string, claims []string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.saves[realPath(path)] = claims
}

// PlannedClaims returns the claims of that Snapshot, or nil. A path that is not known yet may be that of any.
func (r *Run) PlannedClaims(path string, unknown bool) [][]string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if claims, planned := r.saves[realPath(path)]; planned && !unknown {
		return [][]string{claims}
	} else if !unknown {
		return nil
	}
	return slices.Collect(maps.Values(r.saves))
}

func realPath(path string) string {
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(folder, filepath.Base(path))
	}
	return path
}

func (r *Run) NoteRegistry(name, remote string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.remotes[name] = remote
}

func (r *Run) RemoteOf(registry string) (remote string, declared bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	remote, declared = r.remotes[registry]
	return remote, declared
}
