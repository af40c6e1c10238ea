package home

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"

	"go4.org/netipx"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
)

// Our files in a profile's folder. docs/architecture.md describes them.
const (
	RecordFile            = "pulumi.json"
	profileCopyFile       = "pulumi-config.json"
	PrivateKubeconfigFile = "pulumi-kubeconfig"

	RecordFormat = 2
)

// Record is what can't be observed of a cluster. It is written before each step that it describes,
// so that the next run can finish what a killed one began.
type Record struct {
	Format int `json:"format"`

	// Which cluster it is.

	ID string `json:"id"`
	// FormerIDs holds the IDs that it had before a later create took it over.
	FormerIDs []string `json:"formerly,omitempty"`
	// EngineID identifies the Docker engine that has the containers.
	EngineID string `json:"daemon,omitempty"`
	// InputsDigest is a digest of the inputs that it was created from, and Origin tells the snapshot.
	InputsDigest string `json:"recipe,omitempty"`
	Origin string `json:"origin,omitempty"`
	// Built is set once minikube has finished making it.
	Built bool `json:"built"`

	// Whose it is.

	// Owner is a digest of the resource that created it, empty for an adopted one.
	Owner string `json:"owner,omitempty"`
	// Tracked is set once a stack's state can be trusted to hold it.
	Tracked bool `json:"tracked"`
	// Predecessor is the ID that a stack still holds if it was killed while replacing that cluster.
	Predecessor string `json:"predecessor,omitempty"`
	// OrphanHomes may each hold a successor that was given up, and is set aside.
	OrphanHomes []string `json:"strayHomes,omitempty"`

	// What was last applied.

	// StartArgs are the flags that minikube needs again with every start of a node.
	StartArgs []string `json:"startArgs,omitempty"`
	// LimitsCPUs is set when cpus is given, so that nodes get the limit also where minikube would set none.
	LimitsCPUs bool `json:"limitsCpus,omitempty"`
	// Mounts is the value of that option, for which minikube's profile has no place.
	Mounts options.Value `json:"mounts,omitempty"`
	// Addons are those that we enabled or tried to, and AddonSettings the keys of our settings, never their values.
	Addons        []string `json:"addons,omitempty"`
	AddonSettings []string `json:"addonSettings,omitempty"`
	// Balancer is set while Services may have addresses that we gave.
	Balancer *BalancerRecord `json:"balancer,omitempty"`
	// Kubeconfigs are the user's files that may hold the cluster's context, with Server in it.
	Server      string   `json:"server,omitempty"`
	Kubeconfigs []string `json:"kubeconfigs,omitempty"`
	// HostPaths are those that pods and volumes wrote to, when the cluster was last asked.
	HostPaths []string               `json:"hostPaths,omitempty"`
	Pools     map[string]*PoolRecord `json:"pools,omitempty"`
	Images    []ImageRecord          `json:"images,omitempty"`

	// What is under way. All but Unusable, Retired and RetiredImages is empty between operations.

	Unfinished bool `json:"unfinished,omitempty"`
	// Unusable is set when an operation has ended on a fault in the cluster's objects, until DNS answers again.
	Unusable bool `json:"unusable,omitempty"`
	// Pending names inputs that are in the profile but perhaps not yet in effect.
	Pending []string `json:"pending,omitempty"`
	// LastWorking holds the last values that worked, of those that can be taken back.
	LastWorking map[string]options.Value `json:"before,omitempty"`
	// WorkerEditsProfile is set while a worker may overwrite the profile's addons and node size.
	WorkerEditsProfile bool `json:"borrowed,omitempty"`
	// StaleAddons may be otherwise than the profile has them.
	StaleAddons []string `json:"staleAddons,omitempty"`
	// Unstarted nodes have a new container, which minikube has yet to set up. That of Remaking is not whole yet.
	Unstarted []string `json:"unstarted,omitempty"`
	Recreating  string   `json:"remaking,omitempty"`
	// Joining are being added, and Draining is one that we have cordoned. A look can't tell a joiner from a virtual
	// machine that minikube has reset to join it again, and only the first may be erased.
	Joining  []string `json:"joiners,omitempty"`
	Draining string   `json:"draining,omitempty"`
	// Workloads counts the pods that were ready or starting at our last stop, until a start has waited for them.
	Workloads map[string]int `json:"workloads,omitempty"`
	// Retired has, by their kind, the IDs of resources that were deleted while the cluster could not be cleared of them.
	Retired map[string][]string `json:"retired,omitempty"`
	// RetiredImages are on the nodes and belong to no resource. They stay while a workload names them.
	RetiredImages []RetiredImage `json:"retiredImages,omitempty"`
	// SnapshotTempFile is the file of a snapshot that is being written.
	SnapshotTempFile string `json:"draft,omitempty"`
	// Staging are the nodes' folders into which claims' data is being unpacked.
	Staging []string `json:"staging,omitempty"`
}

// IsPending reports whether Pending names the input.
func (r *Record) IsPending(input string) bool { return slices.Contains(r.Pending, input) }

// AddPending adds an input to Pending.
func (r *Record) AddPending(input string) { r.Pending = set.Union(r.Pending, []string{input}) }

// Store is Config.Store for an option that only the record holds. It ignores any other.
func (r *Record) Store(o *options.Option, value options.Value) {
	if o.Name == options.Mounts {
		r.Mounts = value
	}
}

// KeepLastWorking adds to Before, unless that has an earlier value of the input.
func (r *Record) KeepLastWorking(input string, value options.Value) {
	before := map[string]options.Value{input: value}
	maps.Copy(before, r.LastWorking)
	r.LastWorking = before
}

// loadRecord returns nil when there is no record, or when it is damaged: the cluster then counts
// as one that the minikube CLI made.
func (h Home) loadRecord(name string) (*Record, error) {
	path := h.ProfilePath(name, RecordFile)
	data, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var r Record
	if err = json.Unmarshal(data, &r); r.Format > RecordFormat {
		return nil, fmt.Errorf("%s was written by a newer pulumi-minikube; upgrade the provider", path)
	} else if err == nil && r.Format == 1 {
		err = migrate(data, &r)
	}
	if err == nil {
		err = migrateRetiredIngress(data, &r)
	}
	if err != nil || r.Format == 0 {
		return nil, nil //nolint:nilerr // see above
	}
	return &r, nil
}

// BalancerRecord holds the addresses of loadBalancer.
type BalancerRecord struct {
	Range netipx.IPRange `json:"range"`
	// Declared is the loadBalancerRange that Range comes from, or "" when we chose it.
	Declared string `json:"declared,omitempty"`
	// Stale is set while MetalLB's pods may run with another range.
	Stale bool `json:"stale,omitempty"`
}

// PoolRecord is a pool as it was last declared.
type PoolRecord struct {
	Owner   string `json:"owner"`
	Tracked bool   `json:"tracked"`
	// FormerName is the name that a stack may still know it by.
	FormerName string `json:"formerly,omitempty"`
	// Nodes may name some that are no longer in the profile.
	Nodes  []string `json:"nodes,omitempty"`
	CPUs   int      `json:"cpus"`
	Memory int      `json:"memory"`
	// LimitsCPUs is set when the pool or its cluster gives cpus.
	LimitsCPUs bool `json:"limitsCpus,omitempty"`
	// Resizing is set until every node has that size.
	Resizing bool `json:"resizing,omitempty"`
	// Marks also has earlier ones while Remarking is set, since a node may still have those.
	LabelsAndTaints
	Relabeling bool `json:"remarking,omitempty"`
}

// LabelsAndTaints are what a pool gives its nodes in Kubernetes.
type LabelsAndTaints struct {
	Labels map[string]string `json:"labels,omitempty"`
	Taints []Taint           `json:"taints,omitempty"`
}

// Equal takes no labels and an empty map for the same.
func (m LabelsAndTaints) Equal(other LabelsAndTaints) bool {
	return maps.Equal(m.Labels, other.Labels) && slices.Equal(m.Taints, other.Taints)
}

// MergedOver returns the marks with those of earlier for which they have no value of their own.
func (m LabelsAndTaints) MergedOver(earlier LabelsAndTaints) LabelsAndTaints {
	all := LabelsAndTaints{maps.Collect(maps.All(earlier.Labels)), slices.Clone(m.Taints)}
	maps.Copy(all.Labels, m.Labels)
	for _, taint := range earlier.Taints {
		if !slices.ContainsFunc(all.Taints, taint.ConflictsWith) {
			all.Taints = append(all.Taints, taint)
		}
	}
	return all
}

// Taint keeps pods that don't tolerate it off a node.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

// ConflictsWith reports whether a node can have only one of the two.
func (t Taint) ConflictsWith(other Taint) bool { return t.Key == other.Key && t.Effect == other.Effect }

// ImageRecord is one resource's use of an image on a cluster's nodes.
type ImageRecord struct {
	Owner string `json:"owner"`
	// Token tells a resource from its replacement.
	Token string   `json:"token"`
	Tags  []string `json:"tags"`
	// ID, Name and Archive let a new node get the image too.
	ID      string `json:"id,omitempty"`
	Name    string `json:"name,omitempty"`
	Archive string `json:"archive,omitempty"`
	// Secret is set when its names must stay out of the messages of other resources too.
	Secret bool `json:"secret,omitempty"`
}

// RetiredImage is what deleted resources have left of an image on a cluster's nodes.
type RetiredImage struct {
	// Ref finds the image on a node.
	Ref string `json:"ref"`
	// Tags are the names to remove. No resource and no other retired image has any of them.
	Tags []string `json:"tags"`
	// The rest is that of its ImageRecord.
	ID      string `json:"id,omitempty"`
	Name    string `json:"name,omitempty"`
	Archive string `json:"archive,omitempty"`
	Secret  bool   `json:"secret,omitempty"`
}

// RetiredIngress is the kind of an IngressController in Record.Retired.
const RetiredIngress = "ingress"

// SetRetired replaces the IDs of one kind in Retired.
func (r *Record) SetRetired(kind string, ids []string) {
	if len(ids) == 0 {
		delete(r.Retired, kind)
		return
	}
	if r.Retired == nil {
		r.Retired = map[string][]string{}
	}
	r.Retired[kind] = ids
}

// LeavePools takes a node out of whichever pool lists it.
func (r *Record) LeavePools(machine string) {
	for _, pool := range r.Pools {
		pool.Nodes = slices.DeleteFunc(pool.Nodes, func(other string) bool { return other == machine })
	}
}
