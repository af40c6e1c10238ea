package cluster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// stack does what Pulumi and the provider's cluster*.go and nodepool.go do, for a program with one
// cluster and at most one pool.
type stack struct {
	*fake
	// inputs and pool are the program.
	inputs inputs
	pool   *Pool

	// The rest is Pulumi's state.
	cluster   *clusterState
	poolState *poolState
	// replaced are clusters that Pulumi has yet to delete.
	replaced []Ref
}

type clusterState struct {
	Ref
	values options.Values
	// failed is set after a partial failure, which Pulumi always follows with an update.
	failed bool
}

type poolState struct {
	Pool
	on     Ref
	failed bool
}

type action string

const (
	same    action = ""
	create  action = "create"
	update  action = "update"
	replace action = "replace"
	remove  action = "delete"
)

// preview is what the user is shown before an up.
type preview struct {
	cluster, pool action
	// fewerNodes and fewerPoolNodes are by how many the counts go down.
	fewerNodes, fewerPoolNodes int
}

func (s *stack) values() options.Values { return parse(s.t, s.manager, s.inputs).Values }

func (s *stack) request(owner string, values options.Values) Request {
	return Request{Owner: owner, Values: values, Report: &messages{}}
}

func (s *stack) preview() (p preview, err error) {
	var c *Cluster
	if s.cluster == nil {
		p.cluster = create
	} else if c, err = s.manager.Observe(s.t.Context(), s.cluster.Ref); err != nil {
		return p, err
	} else if p.cluster, err = s.diffCluster(c); err != nil {
		return p, err
	}
	if p.cluster == update {
		p.fewerNodes = max(0, len(c.Nodes(""))-s.values().NodeCount())
	}
	if p.pool = s.diffPool(c, p.cluster == replace); p.pool == update {
		p.fewerPoolNodes = max(0, len(c.Nodes(s.pool.Name))-s.pool.Count)
	}
	return p, nil
}

func (s *stack) diffCluster(c *Cluster) (action, error) {
	if c.Presence == Remains && c.HasFirstNode() {
		return same, errors.New("the nodes exist, but the profile is missing or damaged")
	}
	if c.Presence != Present {
		return replace, nil
	}
	plan, err := s.manager.Plan(c, s.cluster.values, &options.Parsed{Values: s.values()})
	switch {
	case err != nil:
		return same, err
	case plan.Needs(options.Replace):
		return replace, nil
	case len(plan.Changes) > 0 || plan.Drift != "" || s.cluster.failed:
		return update, nil
	}
	return same, nil
}

func (s *stack) diffPool(c *Cluster, newCluster bool) action {
	switch {
	case s.pool == nil && s.poolState == nil:
		return same
	case s.pool == nil:
		return remove
	case s.poolState == nil:
		return create
	case newCluster || s.poolState.on.ID != s.cluster.ID:
		return replace
	}
	if cpus, memory := c.Resized(*s.pool); cpus || memory {
		return replace
	}
	current := cmp.Or(c.Pool(s.pool.Name), &Pool{})
	if current.Count != s.pool.Count && s.poolState.Count != s.pool.Count || !maps.Equal(current.Labels, s.pool.Labels) ||
		!slices.Equal(current.Taints, s.pool.Taints) || c.PoolDrift(*s.pool) != "" || s.poolState.failed {
		return update
	}
	return same
}

// up previews, and then applies with the fault, if there is one.
func (s *stack) up(planned *fault) (preview, error) {
	p, err := s.preview()
	if err != nil {
		return p, err
	}
	return p, s.run(planned,
		when(p.cluster == create || p.cluster == replace, s.createCluster),
		when(p.cluster == update, s.updateCluster),
		s.upPool,
		s.deleteReplaced,
	)
}

func (s *stack) destroy(planned *fault) error {
	return s.run(planned, when(s.poolState != nil, s.deletePool), s.deleteReplaced, when(s.cluster != nil, s.deleteCluster))
}

// createCluster first removes the cluster that it replaces, as cluster_replace.go does.
func (s *stack) createCluster(ctx context.Context) error {
	request, old, predecessor := s.request("cluster", s.values()), s.cluster, ""
	if old != nil {
		if old.Name != request.Values[options.ClusterName].String() {
			if err := s.manager.CheckFree(ctx, request); err != nil {
				return err
			}
		}
		if err := s.manager.Delete(ctx, old.Ref, request); err != nil {
			return err
		}
		predecessor = old.ID
	}
	c, err := s.manager.Create(ctx, predecessor, request)
	if c != nil && !s.killed() {
		s.cluster = &clusterState{c.ref(), request.Values, err != nil}
		if old != nil {
			s.replaced = append(s.replaced, old.Ref)
		}
	}
	return err
}

func (s *stack) updateCluster(ctx context.Context) error {
	values := s.values()
	c, err := s.manager.Update(ctx, s.cluster.Ref, s.cluster.values, s.request("cluster", values))
	if s.reachesState(err) {
		s.cluster = &clusterState{c.ref(), values, err != nil}
	}
	return err
}

func (s *stack) deleteCluster(ctx context.Context) error {
	err := unlessForeign(s.manager.Delete(ctx, s.cluster.Ref, s.request("cluster", nil)))
	if err == nil && !s.killed() {
		s.cluster = nil
	}
	return err
}

func (s *stack) deleteReplaced(ctx context.Context) error {
	for len(s.replaced) > 0 {
		if err := unlessForeign(s.manager.Delete(ctx, s.replaced[0], s.request("cluster", nil))); err != nil || s.killed() {
			return err
		}
		s.replaced = s.replaced[1:]
	}
	return nil
}

// upPool diffs again, since Pulumi does that once the cluster's step is done.
func (s *stack) upPool(ctx context.Context) error {
	if s.pool == nil && s.poolState == nil {
		return nil
	}
	c, err := s.manager.Observe(ctx, s.cluster.Ref)
	if err != nil {
		return err
	}
	needed := s.diffPool(c, false)
	return inOrder(ctx,
		when(needed == remove || needed == replace, s.deletePool),
		when(needed != remove && needed != same, s.applyPool),
	)
}

func (s *stack) applyPool(ctx context.Context) error {
	on := Ref{Name: s.cluster.Name, ID: s.cluster.ID}
	_, err := s.manager.ApplyPool(ctx, on, *s.pool, s.poolState == nil, s.request("pool", nil))
	if s.reachesState(err) {
		s.poolState = &poolState{*s.pool, on, err != nil}
	}
	return err
}

func (s *stack) deletePool(ctx context.Context) error {
	err := unlessForeign(s.manager.DeletePool(ctx, s.poolState.on, s.poolState.Name, s.request("pool", nil)))
	if err == nil && !s.killed() {
		s.poolState = nil
	}
	return err
}

// reachesState reports whether Pulumi stores the outcome: a success or a partial failure.
func (s *stack) reachesState(err error) bool {
	var failure *Error
	return !s.killed() && (err == nil || errors.As(err, &failure) && failure.Touched)
}

func unlessForeign(err error) error {
	if errors.Is(err, ErrForeign) {
		return nil
	}
	return err
}
