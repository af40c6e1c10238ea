package instance

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// NoteCluster remembers the name and the minikube home of a cluster that the stack has.
func (r *Run) NoteCluster(ref observe.Ref, minikubeHome string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.names[ref.ID] = ref.Name
	r.setHome(ref.Name, minikubeHome)
	r.setHome(ref.ID, minikubeHome)
}

// NotePlannedCluster remembers a cluster that the preview would create. Its name is "" while that is unknown.
func (r *Run) NotePlannedCluster(name, minikubeHome string, inputs *options.Parsed) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.planned[name] = inputs
	r.setHome(name, minikubeHome)
}

// setHome needs the mutex to be held.
func (r *Run) setHome(nameOrID, minikubeHome string) {
	if nameOrID != "" {
		r.homes[nameOrID] = minikubeHome
	}
}

// NameOf returns the name of the cluster with that ID, or "" if this run has not seen it. An empty ID stands for an
// unknown one, which belongs to a cluster that the preview would create. If there is just one such cluster, NameOf
// returns its name.
func (r *Run) NameOf(id string) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if id != "" {
		return r.names[id]
	}
	if names := slices.Collect(maps.Keys(r.planned)); len(names) == 1 {
		return names[0]
	}
	return ""
}

// HomeOf returns the minikube home of a cluster, or "" if this run has not seen the cluster.
func (r *Run) HomeOf(ref observe.Ref) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return cmp.Or(r.homes[ref.ID], r.homes[ref.Name])
}

// PlannedCluster returns the inputs of the cluster with that name if the preview would create it, and otherwise nil.
func (r *Run) PlannedCluster(name string) *options.Parsed {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.planned[name]
}

// PlannedClusters returns the inputs of each cluster that the preview would create, in the order of their names.
func (r *Run) PlannedClusters() []*options.Parsed {
	r.mutex.Lock()
	defer r.mutex.Unlock()

	var all []*options.Parsed
	for _, name := range slices.Sorted(maps.Keys(r.planned)) {
		all = append(all, r.planned[name])
	}
	return all
}

// NoteCreated remembers that this run has created the cluster with that ID.
func (r *Run) NoteCreated(id string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.created[id] = true
}

// IsNew reports whether this run has created the cluster, or the preview would create it.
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
	return r.planned[ref.Name] != nil
}

// NoteMounts remembers the mounts that a cluster would have after the previewed run. values are the cluster's inputs.
func (r *Run) NoteMounts(clusterName string, values options.Values) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.mounts[clusterName] = home.HostMountsOf(values[options.Mounts], values[options.MountString].String())
}

// PlannedMounts returns the mounts that NoteMounts was given for a cluster, and whether it was called. An empty name
// stands for an unknown one, and gets the planned mounts of all clusters.
func (r *Run) PlannedMounts(clusterName string) ([]options.HostMount, bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if clusterName == "" {
		ofEachCluster := slices.Collect(maps.Values(r.mounts))
		return slices.Concat(ofEachCluster...), true
	}

	mounts, planned := r.mounts[clusterName]
	return mounts, planned
}

// NoteGrowth remembers that the previewed run would give a cluster more nodes than its first.
func (r *Run) NoteGrowth(clusterName string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.growing[clusterName] = true
}

// Grows reports whether NoteGrowth was called for the cluster. It reports false for an unknown name.
func (r *Run) Grows(clusterName string) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return clusterName != "" && r.growing[clusterName]
}
