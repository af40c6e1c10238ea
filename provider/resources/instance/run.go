package instance

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/replace"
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
	// created holds the IDs of the clusters that this run has made.
	created map[string]bool
	// mounts has, by a cluster's name, the host's folders that a preview would give it in place of its present ones.
	mounts map[string][]options.HostMount
	// claims has the Snapshot that holds each lock.
	claims map[string]claim
	// saves has the file of each Snapshot that a preview would create or update, by its path.
	saves map[string]PlannedSave
	// remotes has each Registry that the program declares, by name, with the URL that it mirrors.
	remotes map[string]string
}

// Observation is what is known of one Cluster, Registry or Snapshot.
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
	// SaveDue is set when Diff found that a Snapshot's triggers or claims have changed.
	SaveDue bool
	// Superseded is set once a new Snapshot has saved a file for which its predecessor's may go.
	Superseded bool
	// Renames is set when its name is generated, so that a successor can get another.
	Renames bool
	// Created is set once a Create has left a cluster, and foundDown when a refresh found it not running.
	Created, FoundDown bool
}

func newRun() *Run {
	return &Run{
		resources: map[resource.URN]Observation{}, homes: map[string]string{}, previewed: map[string]*options.Parsed{},
		names: map[string]string{}, growing: map[string]bool{}, remotes: map[string]string{},
		created: map[string]bool{}, mounts: map[string][]options.HostMount{}, claims: map[string]claim{}, saves: map[string]PlannedSave{},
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

// NoteCreated remembers that this run has made the cluster with that ID.
func (r *Run) NoteCreated(id string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.created[id] = true
}

// IsNew reports whether this run has made the cluster, or would make it.
func (r *Run) IsNew(ref observe.Ref) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if ref.ID != "" {
		return r.created[ref.ID]
	}
	for id := range r.created {
		if r.names[id] == ref.Name {
			return true
		}
	}
	return r.previewed[ref.Name] != nil
}

// NoteMounts remembers the mounts that a preview would give the cluster of that name.
func (r *Run) NoteMounts(cluster string, values options.Values) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.mounts[cluster] = home.HostMountsOf(values[options.Mounts], values[options.MountString].String())
}

// PlannedMounts returns them. For "", which is a name that is not known yet, it returns those of every cluster.
func (r *Run) PlannedMounts(cluster string) (mounts []options.HostMount, planned bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if cluster == "" {
		return slices.Concat(slices.Collect(maps.Values(r.mounts))...), true
	}
	mounts, planned = r.mounts[cluster]
	return mounts, planned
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
