package home

import (
	"encoding/json"
	"os"
	"slices"

	"go4.org/netipx"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
)

// RecordFormat is the format of the records that this release writes.
const RecordFormat = 2

// Record holds the facts about a cluster that can't be observed: its identity, its owner, what was last applied, and
// what is under way. A fact is written before the step that it describes, so that the next run can finish what a
// killed run began.
//
// Any package may read any field. The fields are grouped by the package that owns them, which is the one that writes
// them. Where another package writes a field too, the field's comment says so.
//
// The JSON keys are stored on users' machines and must never change, so some differ from the fields' names.
type Record struct {
	// Owned by minikube/home.

	// Format is 0 until the record is saved. When Store.Update adopts a cluster that has no record, it also sets ID,
	// Built and Tracked.
	Format int `json:"format"`

	// Owned by workflow/replace, which writes a cluster's first record.

	// ID is the cluster's clusterId. lifecycle/boot sets it again when the build ends, and workflow at each update.
	ID string `json:"id"`
	// FormerIDs holds the IDs that the cluster had before a later create took it over.
	FormerIDs []string `json:"formerly,omitempty"`
	// InputsDigest is a digest of the inputs that the cluster was created from.
	InputsDigest string `json:"recipe,omitempty"`
	// Origin identifies the snapshot that the cluster was created from, if any.
	Origin string `json:"origin,omitempty"`
	// Owner is a digest of the resource that created or last updated the cluster. It is empty for a cluster that was
	// only adopted. workflow sets it at each update.
	Owner string `json:"owner,omitempty"`
	// Tracked is set once a stack's state can be trusted to hold the cluster. workflow sets it at each update.
	Tracked bool `json:"tracked"`
	// Predecessor is the ID of the cluster that this one replaces. A stack that was killed during the replacement
	// still holds that ID.
	Predecessor string `json:"predecessor,omitempty"`
	// OrphanHomes lists the homes in which an abandoned successor of the cluster may be set aside.
	OrphanHomes []string `json:"strayHomes,omitempty"`

	// Owned by workflow.

	// Unfinished is set while an operation changes the cluster. workflow/replace also sets it for a create and for a
	// cluster that it brings back, and features/snapshot while it has the cluster stopped.
	Unfinished bool `json:"unfinished,omitempty"`
	// Pending names the inputs that are stored in the profile but may not be in effect yet. The reconcilers flags,
	// hardware and nodefiles add to it, and reconcilers/health clears it, with Unfinished, in the phase Done.
	Pending []string `json:"pending,omitempty"`
	// Unusable is set when an operation has failed on a fault in the cluster's Kubernetes objects. It outlasts the
	// operation: lifecycle/boot clears it when DNS answers again.
	Unusable bool `json:"unusable,omitempty"`
	// StartArgs are the flags that minikube needs again with every start of a node.
	StartArgs []string `json:"startArgs,omitempty"`

	// Owned by lifecycle/boot.

	// Built is set once minikube has finished creating the cluster.
	Built bool `json:"built"`
	// EngineID identifies the Docker engine that has the containers. workflow sets it again at each update.
	EngineID string `json:"daemon,omitempty"`
	// WorkerEditsProfile is set while a worker may overwrite the profile's addons and node size. Profile.LoadConfig
	// then takes those from our copy, and Store.Configure clears the field.
	WorkerEditsProfile bool `json:"borrowed,omitempty"`
	// Workloads counts the pods that were ready or starting when we last stopped the cluster. reconcilers/health
	// clears it once a start has waited for them.
	Workloads map[string]int `json:"workloads,omitempty"`

	// Owned by lifecycle/hostpaths.

	// HostPaths are the nodes' paths that pods and volumes wrote to, when the cluster was last asked.
	HostPaths []string `json:"hostPaths,omitempty"`

	// Owned by lifecycle/retired.

	// Retired holds, by kind, the IDs of resources that were deleted while their objects could not be removed from the
	// cluster. It outlasts the operation.
	Retired map[string][]string `json:"retired,omitempty"`

	// Owned by platform/machines.

	// APIPort is the host's fixed port for the API server, for when the container that has it is gone. lifecycle/boot
	// gives it its first value.
	APIPort int `json:"apiPort,omitempty"`
	// Recreating names the node whose new container is not complete yet. reconcilers/hardware sets it too.
	Recreating string `json:"remaking,omitempty"`
	// Unstarted names the nodes that have a new container, which minikube has yet to set up. lifecycle/boot takes a
	// node off the list when it has started, and reconcilers/scaling when it is removed.
	Unstarted []string `json:"unstarted,omitempty"`

	// Owned by reconcilers/hardware.

	// LimitsCPUs is set when cpus is given, so that nodes get the limit even where minikube would set none.
	// workflow/replace gives it its first value.
	LimitsCPUs bool `json:"limitsCpus,omitempty"`
	// LastWorking holds, for each changed input that can be rolled back, the last value that worked. The entry for
	// kubernetesVersion belongs to reconcilers/flags.
	LastWorking map[string]options.Value `json:"before,omitempty"`

	// Mounts is the value of the option mounts, for which minikube's profile has no place.
	Mounts options.Value `json:"mounts,omitempty"`

	// Owned by reconcilers/addons.

	// Addons are the addons that we enabled, or tried to. features/fromsnapshot adds a restored cluster's metallb.
	Addons []string `json:"addons,omitempty"`
	// AddonSettings holds the keys of the settings that we applied. Their values may be secret, and are never stored.
	AddonSettings []string `json:"addonSettings,omitempty"`
	// StaleAddons are the addons whose objects in the cluster may differ from what the profile says.
	// A new range of loadBalancer adds metallb, and so does features/fromsnapshot, to have it applied again.
	StaleAddons []string `json:"staleAddons,omitempty"`

	// Balancer is set while Services may have addresses that we gave. features/fromsnapshot sets it for a restored
	// cluster.
	Balancer *BalancerRecord `json:"balancer,omitempty"`

	// Owned by reconcilers/kubectl.

	// Kubeconfigs are the user's files that may hold the cluster's context.
	Kubeconfigs []string `json:"kubeconfigs,omitempty"`
	// Server is the API server's address that we wrote into those files.
	Server string `json:"server,omitempty"`

	// Owned by reconcilers/logins.

	// RegistryLogins names the registries whose logins the nodes are to have. The logins themselves are never stored.
	RegistryLogins []string `json:"registryLogins,omitempty"`
	// NodesHaveLogins is set for as long as any node may have a login.
	NodesHaveLogins bool `json:"nodesHaveLogins,omitempty"`

	// Owned by reconcilers/scaling.

	// Pools holds the node pools by name. reconcilers/hardware clears a pool's Resizing.
	Pools map[string]*PoolRecord `json:"pools,omitempty"`
	// Joining names the nodes that are being added. An observation can't tell such a node from a virtual machine that
	// minikube has reset in order to join it again, and only a new node may be erased.
	Joining []string `json:"joiners,omitempty"`
	// Draining names the node that we have cordoned in order to drain it.
	Draining string `json:"draining,omitempty"`

	// Owned by features/image.

	// Images has an entry for each Image resource on the cluster.
	Images []ImageRecord `json:"images,omitempty"`
	// RetiredImages are on the nodes but belong to no resource. They stay for as long as a workload names them.
	RetiredImages []RetiredImage `json:"retiredImages,omitempty"`

	// Owned by features/snapshot.

	// SnapshotTempFile is the temporary file of a snapshot that is being written.
	SnapshotTempFile string `json:"draft,omitempty"`

	// Owned by features/claims.

	// Staging lists the nodes' folders into which claims' data is being unpacked.
	Staging []string `json:"staging,omitempty"`
}

// BalancerRecord holds the addresses of loadBalancer.
type BalancerRecord struct {
	Range netipx.IPRange `json:"range"`
	// Declared is the loadBalancerRange that Range comes from, or "" when we chose the range.
	Declared string `json:"declared,omitempty"`
	// Stale is set while MetalLB's pods may still run with another range.
	Stale bool `json:"stale,omitempty"`
}

// IsPending reports whether Pending names the input.
func (r *Record) IsPending(input string) bool { return slices.Contains(r.Pending, input) }

// AddPending adds an input to Pending.
func (r *Record) AddPending(input string) { r.Pending = set.Union(r.Pending, []string{input}) }

// Store writes the value of an option that the record holds in place of minikube's Config. It ignores other options.
func (r *Record) Store(o *options.Option, value options.Value) {
	if o.Name == options.Mounts {
		r.Mounts = value
	}
}

// KeepLastWorking adds an input's value to LastWorking, unless that holds an earlier value of the input.
func (r *Record) KeepLastWorking(input string, value options.Value) {
	if _, kept := r.LastWorking[input]; kept {
		return
	}
	if r.LastWorking == nil {
		r.LastWorking = map[string]options.Value{}
	}
	r.LastWorking[input] = value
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

// loadRecord returns nil when the record is missing or damaged. The cluster then counts as one that the minikube CLI
// created.
func (h Home) loadRecord(name string) (*Record, error) {
	path := h.ProfilePath(name, RecordFile)
	data, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	var r Record
	damaged := decodeRecord(data, &r) != nil
	// The format is checked first, because a newer file may not fit our struct.
	if r.Format > RecordFormat {
		return nil, newerFormatError(path)
	}
	if damaged || r.Format == 0 {
		return nil, nil
	}
	return &r, nil
}

// decodeRecord reads a record's JSON into r, and migrates what earlier releases stored in another form.
func decodeRecord(data []byte, r *Record) error {
	if err := json.Unmarshal(data, r); err != nil {
		return err
	}
	if r.Format == 1 {
		if err := migrateFormat1(data, r); err != nil {
			return err
		}
	}
	return migrateRetiredIngress(data, r)
}
