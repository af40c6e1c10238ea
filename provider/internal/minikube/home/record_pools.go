package home

import (
	"maps"
	"slices"
)

// PoolRecord is a node pool as it was last declared.
type PoolRecord struct {
	// Owner is a digest of the pool's resource.
	Owner string `json:"owner"`
	// Tracked is set once a stack's state can be trusted to hold the pool.
	Tracked bool `json:"tracked"`
	// FormerName is the pool's name before it was renamed. A stack may still know the pool by it.
	FormerName string `json:"formerly,omitempty"`
	// Nodes names the pool's machines. Some of them may no longer be in the profile.
	Nodes []string `json:"nodes,omitempty"`
	// CPUs and Memory, in megabytes, are the size of each node.
	CPUs   int `json:"cpus"`
	Memory int `json:"memory"`
	// LimitsCPUs is set when the pool or its cluster gives cpus.
	LimitsCPUs bool `json:"limitsCpus,omitempty"`
	// Resizing is set until every node has the pool's size.
	Resizing bool `json:"resizing,omitempty"`
	// LabelsAndTaints includes the pool's earlier labels and taints while Relabeling is set, since a node may still
	// have them.
	LabelsAndTaints
	Relabeling bool `json:"remarking,omitempty"`
}

// LeavePools takes a node out of whichever pool lists it.
func (r *Record) LeavePools(machine string) {
	for _, pool := range r.Pools {
		pool.Nodes = slices.DeleteFunc(pool.Nodes, func(other string) bool { return other == machine })
	}
}

// LabelsAndTaints are what a pool gives its nodes in Kubernetes.
type LabelsAndTaints struct {
	Labels map[string]string `json:"labels,omitempty"`
	Taints []Taint           `json:"taints,omitempty"`
}

// Equal reports whether both have the same labels and taints. A nil map equals an empty one.
func (l LabelsAndTaints) Equal(other LabelsAndTaints) bool {
	return maps.Equal(l.Labels, other.Labels) && slices.Equal(l.Taints, other.Taints)
}

// MergedOver returns the labels and taints of both. Where the two conflict, those of l win.
func (l LabelsAndTaints) MergedOver(earlier LabelsAndTaints) LabelsAndTaints {
	labels := map[string]string{}
	maps.Copy(labels, earlier.Labels)
	maps.Copy(labels, l.Labels)

	taints := slices.Clone(l.Taints)
	for _, taint := range earlier.Taints {
		if !slices.ContainsFunc(taints, taint.ConflictsWith) {
			taints = append(taints, taint)
		}
	}
	return LabelsAndTaints{Labels: labels, Taints: taints}
}

// Taint keeps pods that don't tolerate it off a node.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

// ConflictsWith reports whether a node can have only one of the two taints.
func (t Taint) ConflictsWith(other Taint) bool { return t.Key == other.Key && t.Effect == other.Effect }
