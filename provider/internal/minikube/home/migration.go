package home

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
)

// format1Record has the fields of a format 1 record that format 2 dropped.
type format1Record struct {
	PriorVersion      string
	Packing           string
	Joining           string
	RetiredRegistries []string
	Disabling         []string
	Reapply           bool
	Pools             map[string]format1Pool
}

type format1Pool struct {
	RetiredLabels []string
	RetiredTaints []Taint
}

// migrateFormat1 brings a format 1 record up to date. r already holds the fields that both formats share.
//
// Format 1 stored much about a running operation that is now observed on the cluster. For most of those fields, it is
// therefore enough to record that an operation was interrupted.
func migrateFormat1(data []byte, r *Record) error {
	var old format1Record
	if err := json.Unmarshal(data, &old); err != nil {
		return err
	}
	r.Format = RecordFormat

	packingForNoSnapshot := old.Packing != "" && r.SnapshotTempFile == ""
	if old.Reapply || packingForNoSnapshot {
		r.Unfinished = true
	}
	if old.PriorVersion != "" {
		r.KeepLastWorking(options.KubernetesVersion, options.Value{old.PriorVersion})
	}
	if len(old.RetiredRegistries) > 0 && r.Unfinished {
		r.AddPending(options.InsecureRegistry)
	}

	if r.Balancer != nil {
		r.Balancer.Stale = slices.Contains(r.StaleAddons, options.BalancerAddon)
	}
	r.StaleAddons = set.Union(r.StaleAddons, old.Disabling)

	r.Joining = set.Without(append(r.Joining, old.Joining), "")
	for name, pool := range r.Pools {
		migrateFormat1Pool(pool, old.Pools[name])
	}

	for i, image := range r.Images {
		if image.ID == "" && len(image.Tags) > 0 {
			r.Images[i].ID = imageIDFromTag(image.Tags[0])
		}
	}
	return nil
}

// migrateFormat1Pool adds the labels and taints that format 1 had yet to take off the nodes to the pool's own.
func migrateFormat1Pool(pool *PoolRecord, old format1Pool) {
	retired := LabelsAndTaints{Labels: map[string]string{}, Taints: old.RetiredTaints}
	for _, key := range old.RetiredLabels {
		retired.Labels[key] = ""
	}
	pool.LabelsAndTaints = pool.MergedOver(retired)
	pool.Relabeling = len(retired.Labels) > 0 || len(retired.Taints) > 0
}

// imageIDFromTag returns the start of an image's ID, which an image's first tag has after its last colon.
func imageIDFromTag(tag string) string {
	return "sha256:" + tag[strings.LastIndex(tag, ":")+1:]
}

// migrateRetiredIngress reads the key under which release 0.2.0 and earlier ones listed deleted ingress controllers.
func migrateRetiredIngress(data []byte, r *Record) error {
	var old struct {
		IDs []string `json:"retiredIngress"`
	}
	if err := json.Unmarshal(data, &old); err != nil {
		return err
	}
	r.SetRetired(RetiredIngress, set.Union(r.Retired[RetiredIngress], old.IDs))
	return nil
}
