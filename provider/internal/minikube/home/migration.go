package home

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
)

// migrate completes a record of format 1, whose other fields are read as they are. What that format
// remembered of an operation is now observed, so mostly it is enough to say where one was cut off.
func migrate(data []byte, r *Record) error {
	var old struct {
		PriorVersion, Packing, Joining string
		RetiredRegistries, Disabling   []string
		Reapply                        bool
		Pools                          map[string]struct {
			RetiredLabels []string
			RetiredTaints []Taint
		}
	}
	if err := json.Unmarshal(data, &old); err != nil {
		return err
	}
	r.Format, r.Unfinished = RecordFormat, r.Unfinished || old.Reapply || old.Packing != "" && r.SnapshotTempFile == ""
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
		retired := LabelsAndTaints{map[string]string{}, old.Pools[name].RetiredTaints}
		for _, key := range old.Pools[name].RetiredLabels {
			retired.Labels[key] = ""
		}
		pool.LabelsAndTaints, pool.Relabeling = pool.MergedOver(retired), !retired.Equal(LabelsAndTaints{})
	}
	for i, use := range r.Images {
		if use.ID == "" && len(use.Tags) > 0 { // the first tag ends in the start of the ID
			r.Images[i].ID = "sha256:" + use.Tags[0][strings.LastIndex(use.Tags[0], ":")+1:]
		}
	}
	return nil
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
