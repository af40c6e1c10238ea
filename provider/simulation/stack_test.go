package simulation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// stack is a program with one cluster and at most one of each other resource, and its state.
type stack struct {
	*fake
	// inputs are the cluster's.
	inputs inputs
	// pool is nil unless the program has a NodePool.
	pool *spec.PoolInputs
	// owner is the stack's name.
	owner string
	// providerID is the ID of the provider in the stack's state.
	providerID string
	// others has the inputs of each other resource in the program, without the clusterId, which declared adds.
	others map[kind]inputs
	// retained, ignored and beforeDelete are the cluster's retainOnDelete, ignoreChanges and before-delete hook.
	retained     bool
	ignored      []string
	beforeDelete func()
	// forced is `pulumi up --replace` of the cluster.
	forced bool
	// parallel applies the resources on the cluster at the same time.
	parallel bool
	// said is all that the user was told.
	said   messages
	plugin p.Provider

	// cluster and rest are the state. rest maps a kind to its *held.
	cluster *held
	rest    sync.Map
	// replaced are the old resources that Pulumi has yet to delete.
	replaced []*held
}

// preview is what the user is shown before an up.
type preview struct {
	cluster, pool action
	// others names the changes of the remaining resources.
	others string
	// fewerNodes and fewerPoolNodes are by how many the counts go down.
	fewerNodes, fewerPoolNodes int
	// deleteFirst is set when the provider asks for that order of the cluster's replacement.
	deleteFirst bool
}

func (s *stack) values() options.Values { return parse(s.t, s.site, s.inputs).Values }

func (s *stack) urn() string { return string(s.urnOf(clusterKind)) }

func (s *stack) request() operation.Request {
	return operation.Request{Owner: s.urn(), Report: &s.said}
}

func (s *stack) observe(ctx context.Context) (*observe.Cluster, error) {
	return s.site.At(s.cluster.output("minikubeHome")).Observe(ctx, s.cluster.Ref)
}

func (s *stack) ignoredOf(k kind) []string {
	if k != clusterKind {
		return nil
	}
	return s.ignored
}

// inState returns the resource of that kind in the state, or nil.
func (s *stack) inState(k kind) *held {
	if k == clusterKind {
		return s.cluster
	}
	found, _ := s.rest.Load(k)
	h, _ := found.(*held)
	return h
}

func (s *stack) setState(k kind, next *held, replaces bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if replaces {
		s.replaced = append(s.replaced, s.inState(k))
	}
	s.rest.Store(k, next)
	if k == clusterKind {
		s.cluster = next
	}
}

// dead reports whether the plugin has been killed. It is safe to call while the provider runs.
func (s *stack) dead() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.killed()
}

// declared returns a resource's inputs, or nil when the program lacks it.
func (s *stack) declared(k kind, cluster, registry *held) inputs {
	given := maps.Clone(s.others[k])
	switch {
	case k == clusterKind:
		given = maps.Clone(s.inputs)
		if s.others[registryKind] != nil {
			given["registries"] = property.New([]property.Value{registry.outputs.Get("name")})
		}
		return given
	case k == poolKind && s.pool != nil:
		given = poolInputs(*s.pool)
	}
	if given != nil && k != registryKind {
		given["clusterId"] = cluster.outputs.Get("clusterId")
	}
	return given
}

func poolInputs(pool spec.PoolInputs) inputs {
	labels, taints := inputs{}, list()
	for key, value := range pool.Labels {
		labels[key] = value
	}
	for _, taint := range pool.Taints {
		taints = append(taints, inputs{"key": taint.Key, "effect": taint.Effect})
	}
	given := inputs{"name": pool.Name, "nodeCount": float64(pool.Count), "labels": labels, "taints": taints}
	for name, value := range map[string]options.Value{options.Cpus: pool.CPUs, options.Memory: pool.Memory} {
		if value != nil {
			given[name] = value.String()
		}
	}
	return given
}

func (s *stack) preview() (shown preview, err error) {
	ctx, planned := s.t.Context(), map[kind]*held{}
	err = s.launch(ctx)
	for _, k := range slices.Concat([]kind{registryKind, clusterKind}, onCluster) {
		var d decision
		if err == nil {
			d, err = s.decide(ctx, k, s.declared(k, planned[clusterKind], planned[registryKind]))
		}
		if err == nil {
			planned[k], err = s.carryOut(ctx, k, d, true)
		}
		switch {
		case err != nil:
			return shown, err
		case k == clusterKind:
			shown.cluster, shown.deleteFirst = d.action, d.deleteFirst
		case k == poolKind:
			shown.pool = d.action
		case d.action != same:
			shown.others += fmt.Sprintf("%s %s; ", d.action, k)
		}
	}
	if shown.cluster != update && shown.pool != update {
		return shown, nil
	}
	c, err := s.observe(ctx)
	if err == nil && shown.cluster == update {
		shown.fewerNodes = max(0, len(c.OwnNodes())-s.values().NodeCount())
	}
	if err == nil && shown.pool == update {
		name := spec.PoolName(c, s.inState(poolKind).output("name"), string(s.urnOf(poolKind)))
		shown.fewerPoolNodes = max(0, len(c.NodesOf(name))-s.pool.Count)
	}
	return shown, err
}

// run launches a plugin, and takes the steps until one fails. planned may be nil, for a run without a fault.
func (s *stack) run(planned *fault, steps ...engineStep) error {
	return s.runWithFault(planned, func(ctx context.Context) error {
		if err := s.launch(ctx); err != nil {
			return err
		}
		for _, step := range steps {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	})
}

// up is `pulumi up`. It previews, and then applies with the fault, if there is one.
func (s *stack) up(planned *fault) (preview, error) {
	shown, err := s.preview()
	if err != nil {
		s.struck = ""
		return shown, err
	}
	return shown, s.run(planned,
		s.upOne(registryKind),
		s.upOne(clusterKind),
		s.each(s.upOne),
		s.each(s.deleteUndeclared),
		s.deleteReplaced,
		s.deleteUndeclared(registryKind),
	)
}

// destroy is `pulumi destroy`.
func (s *stack) destroy(planned *fault) error {
	return s.run(planned, s.each(s.deleteOne), s.deleteReplaced, s.deleteOne(clusterKind), s.deleteOne(registryKind))
}

// createCluster is a step that updates or replaces only the cluster. A run with this step alone ends before Pulumi
// deletes the old cluster.
func (s *stack) createCluster(ctx context.Context) error { return s.upOne(clusterKind)(ctx) }

// adopt is `pulumi import`.
func (s *stack) adopt(id string) error {
	return s.run(nil, func(ctx context.Context) error {
		resp, err := s.plugin.Read(ctx, p.ReadRequest{Urn: s.urnOf(clusterKind), ID: id})
		s.cluster = newHeld(clusterKind, resp.ID, resp.Inputs, resp.Properties, false)
		return err
	})
}

// declaredLast returns the cluster's inputs as the state has them.
func (s *stack) declaredLast() options.Values {
	return parse(s.t, s.site, protocol.PlainMap(s.cluster.inputs)).Values
}
