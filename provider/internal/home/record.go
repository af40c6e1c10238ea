package home

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"go4.org/netipx"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Our files in a profile's folder. docs/architecture.md describes them.
const (
	RecordFile            = "pulumi.json"
	profileCopyFile       = "pulumi-config.json"
	PrivateKubeconfigFile = "pulumi-kubeconfig"

	RecordFormat = 1
)

// Record is what we know of a cluster beyond minikube's profile. It is written before each step
// that it describes, so that the next run can finish what a killed one began.
type Record struct {
	Format int `json:"format"`
	// Owner is a digest of the resource that created the cluster, empty for an adopted one.
	Owner string `json:"owner,omitempty"`
	ID    string `json:"id"`
	// Predecessor is the ID that a stack still holds if it was killed while replacing that cluster.
	Predecessor string `json:"predecessor,omitempty"`
	// Formerly holds the IDs that the cluster had before a later create took it over.
	Formerly []string `json:"formerly,omitempty"`
	// OrphanHomes may each hold a successor that was given up, and is set aside.
	OrphanHomes []string `json:"strayHomes,omitempty"`
	// Recipe is a digest of the inputs that it was created from.
	Recipe string `json:"recipe,omitempty"`
	// Origin tells the snapshot that it was created from.
	Origin string `json:"origin,omitempty"`
	// Draft is the file of a snapshot that is being written.
	Draft string `json:"draft,omitempty"`
	// Built is set once minikube has finished making the cluster.
	Built bool `json:"built"`
	// Tracked is set once a stack's state can be trusted to hold the cluster.
	Tracked bool `json:"tracked"`
	// Unfinished is set while an operation is under way.
	Unfinished bool `json:"unfinished,omitempty"`
	// Unusable is set when an operation has ended on a fault in the cluster's objects, until DNS answers again.
	Unusable bool `json:"unusable,omitempty"`
	// Pending names options that are in the profile but perhaps not yet in effect.
	Pending []string `json:"pending,omitempty"`
	// PriorVersion is the Kubernetes version from before a pending upgrade.
	PriorVersion string `json:"priorVersion,omitempty"`
	// Borrowed is set while a worker may overwrite the profile's addons and node size.
	Borrowed bool `json:"borrowed,omitempty"`
	// Before holds the values that options with a MachineChange had until the change that is under way.
	Before map[string]options.Value `json:"before,omitempty"`
	// RetiredRegistries were insecure ones, and may still be so on a node.
	RetiredRegistries []string `json:"retiredRegistries,omitempty"`
	// Packing is a node whose container is being read through a temporary image, and Remaking one
	// whose new container is not whole yet.
	Packing  string `json:"packing,omitempty"`
	Remaking string `json:"remaking,omitempty"`
	// Packed nodes have the files of their last container in their volume.
	Packed []string `json:"packed,omitempty"`
	// HostPaths are those that pods and volumes wrote to, when the cluster was last asked.
	HostPaths []string `json:"hostPaths,omitempty"`
	// Unstarted nodes have a new container, which minikube has yet to set up.
	Unstarted []string `json:"unstarted,omitempty"`
	// Reapply is set while the first node may lack what kubeadm writes outside its volume.
	Reapply bool `json:"reapply,omitempty"`
	// Joiners are nodes that are being added, and Draining is one that is being removed. Departed
	// nodes are gone but still known to Kubernetes.
	Joiners  []string `json:"joiners,omitempty"`
	Draining string   `json:"draining,omitempty"`
	Departed []string `json:"departed,omitempty"`
	// Addons are those that we enabled or tried to.
	Addons []string `json:"addons,omitempty"`
	// Disabling are addons that may be off although the profile has them as on.
	Disabling []string `json:"disabling,omitempty"`
	// AddonSettings are the keys of the settings that we made, never their values.
	AddonSettings []string `json:"addonSettings,omitempty"`
	// StaleAddons may run with other settings than the declared ones.
	StaleAddons []string `json:"staleAddons,omitempty"`
	// Balancer is set while Services may have addresses that we gave.
	Balancer *BalancerRecord `json:"balancer,omitempty"`
	// LimitsCPUs is set when cpus is given, so that nodes get the limit also where minikube would set none.
	LimitsCPUs bool `json:"limitsCpus,omitempty"`
	// StartArgs are the flags that minikube needs again with every start of a node.
	StartArgs []string `json:"startArgs,omitempty"`
	// Daemon identifies the Docker engine that has the containers.
	Daemon string `json:"daemon,omitempty"`
	// Kubeconfigs are the user's files that may hold the cluster's context, with Server in it.
	Server      string                 `json:"server,omitempty"`
	Kubeconfigs []string               `json:"kubeconfigs,omitempty"`
	Pools       map[string]*PoolRecord `json:"pools,omitempty"`
	Images      []ImageRecord          `json:"images,omitempty"`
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
	var r struct {
		Record
		// Joining is the one joiner that release 0.1.0 had room for.
		Joining string `json:"joining"`
	}
	err = json.Unmarshal(data, &r)
	if r.Format > RecordFormat {
		return nil, fmt.Errorf("%s was written by a newer pulumi-minikube; upgrade the provider", path)
	}
	if err != nil || r.Format == 0 {
		return nil, nil //nolint:nilerr // see above
	}
	if r.Joining != "" {
		r.Joiners = append(r.Joiners, r.Joining)
	}
	return &r.Record, nil
}

// BalancerRecord holds the addresses of loadBalancer.
type BalancerRecord struct {
	Range netipx.IPRange `json:"range"`
	// Declared is the loadBalancerRange that Range comes from, or "" when we chose it.
	Declared string `json:"declared,omitempty"`
}

// PoolRecord is a pool as it was last declared.
type PoolRecord struct {
	Owner   string `json:"owner"`
	Tracked bool   `json:"tracked"`
	// Formerly is the name that a stack may still know it by.
	Formerly string `json:"formerly,omitempty"`
	// Nodes may name some that are no longer in the profile.
	Nodes  []string          `json:"nodes,omitempty"`
	CPUs   int               `json:"cpus"`
	Memory int               `json:"memory"`
	Labels map[string]string `json:"labels,omitempty"`
	Taints []Taint           `json:"taints,omitempty"`
	// LimitsCPUs is set when the pool or its cluster gives cpus.
	LimitsCPUs bool `json:"limitsCpus,omitempty"`
	// Resizing is set until every node has that size.
	Resizing bool `json:"resizing,omitempty"`
	// Retired labels and taints were ours, and may still be on a node.
	RetiredLabels []string `json:"retiredLabels,omitempty"`
	RetiredTaints []Taint  `json:"retiredTaints,omitempty"`
}

// Taint keeps pods that don't tolerate it off a node.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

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
}

// LeavePools takes a node out of whichever pool lists it.
func (r *Record) LeavePools(machine string) {
	for _, pool := range r.Pools {
		pool.Nodes = slices.DeleteFunc(pool.Nodes, func(other string) bool { return other == machine })
	}
}
