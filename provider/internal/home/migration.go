package home

import (
	"encoding/json"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/set"
)

// migrate completes a record of format 1, whose other fields are read as they are. What that format
// remembered of an operation is now observed, so mostly it is enough to say where one was cut off.
func migrate(data []byte, r *Record) error {
	var old struct {
		PriorVersion, Packing, Joining        string
		RetiredRegistries, Joiners, Disabling []string
		Reapply                               bool
		Pools                                 map[string]struct {
			Resizing      bool
			RetiredLabels []string
			RetiredTaints []Taint
		}
	}
	if err := json.Unmarshal(data, &old); err != nil {
		return err
	}
	r.Format, r.Unfinished = RecordFormat, r.Unfinished || old.Reapply || old.Packing != "" && r.Draft == ""
	if old.PriorVersion != "" {
		r.Remember(options.KubernetesVersion, options.Value{old.PriorVersion})
	}
	if len(old.RetiredRegistries) > 0 && r.Unfinished {
		r.Pend(options.InsecureRegistry)
	}
	if r.Balancer != nil {
		r.Balancer.Stale = slices.Contains(r.StaleAddons, options.BalancerAddon)
	}
	r.StaleAddons = set.Union(r.StaleAddons, old.Disabling)

	joiners := set.Without(append(old.Joiners, old.Joining), "")
	for name, pool := range r.Pools {
		was := old.Pools[name]
		retired := Marks{map[string]string{}, was.RetiredTaints}
		for _, key := range was.RetiredLabels {
			retired.Labels[key] = ""
		}
		others := set.Without(joiners, pool.Nodes...)
		pool.Unfinished = was.Resizing || len(retired.Labels)+len(retired.Taints) > 0 || len(others) < len(joiners) || slices.Contains(pool.Nodes, r.Draining)
		pool.Marks, joiners = pool.Over(retired), others
	}
	if len(joiners) > 0 {
		r.Pend(options.Nodes)
	}
	return nil
}
