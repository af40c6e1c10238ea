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
	// inputs and pool are the program, and owner stands for the cluster's URN.
	inputs inputs
	pool   *Pool
	owner  string
	// retained, ignored and beforeDelete are the cluster's retainOnDelete, ignoreChanges and hook.
	retained     bool
	ignored      []string
	beforeDelete func()
	// forced is `pulumi up --replace`, which skips the diff.
	forced bool
	// said is all that the user was told.
	said messages

	// The rest is Pulumi's state.
	cluster   *clusterState
	poolState *poolState
	// deleted is the cluster that the present run has diffed, and then deleted first.
	deleted *clusterState
	// Pulumi has yet to delete these.
	replaced      []*clusterState
	replacedPools []*poolState
}

type clusterState struct {
	Ref
	home   string
	values options.Values
	// failed is set after a partial failure, which Pulumi always follows with an update.
	failed bool
}

type poolState struct {
	Pool
	on     Ref
	home   string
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
	// deleteFirst is set when the provider asks for that order of a replacement.
	deleteFirst bool
}

func (s *stack) values() options.Values { return parse(s.t, s.manager, s.inputs).Values }

func (s *stack) request(owner string, values options.Values) Request {
	return Request{Owner: owner, Values: values, Ignored: s.ignored, Report: &s.said}
}

func (s *stack) observe(ctx context.Context) (*Cluster, error) {
	return s.manager.at(s.cluster.home).Observe(ctx, s.cluster.Ref)
}

func (s *stack) preview() (p preview, err error) {
	var c *Cluster
	if s.cluster == nil {
		p.cluster = create
	} else if s.forced {
		p.cluster = replace
	} else if c, err = s.observe(s.t.Context()); err != nil {
		return p, err
	} else if p.cluster, err = s.diffCluster(c); err != nil {
		return p, err
	}
	p.deleteFirst = p.cluster == replace && c != nil && c.Whole() && c.GoesFirst(s.values(), false)
	if p.cluster == update {
		p.fewerNodes = max(0, len(c.Nodes(""))-s.values().NodeCount())
	}
	if p.pool = s.diffPool(c, p.cluster == replace); p.pool == update {
		p.fewerPoolNodes = max(0, len(c.Nodes(c.PoolName(s.poolState.Name, "pool")))-s.pool.Count)
	}
	return p, nil
}

func (s *stack) diffCluster(c *Cluster) (action, error) {
	if c.Presence == Remains && c.HasFirstNode() {
		return same, errors.New("the nodes exist, but the profile is missing or damaged")
	}
	if !c.Whole() {
		return replace, nil
	}
	next := &options.Parsed{Values: c.KeepIgnored(s.values(), s.ignored)}
	plan, err := c.manager.Plan(c, c.KeepIgnored(s.cluster.values, s.ignored), next)
	if err == nil {
		err = c.CheckPlan(s.t.Context(), plan, next)
	}
	switch {
	case err != nil:
		return same, err
	case plan.Needs(options.Replace) || s.cluster.home != s.manager.Home.Dir:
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
	case newCluster || s.cluster == nil || s.poolState.on.ID != s.cluster.ID:
		return replace
	}
	if s.pool.Name != s.poolState.Name || c.PoolName(s.poolState.Name, "pool") != s.pool.Name {
		return update
	}
	if cpus, memory := c.Resized(*s.pool); (cpus || memory) && !c.ResizesInPlace() {
		return replace
	} else if cpus || memory {
		return update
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
	if s.deleted = nil; p.deleteFirst {
		s.deleted = s.cluster
	}
	return p, s.run(planned,
		when(p.deleteFirst, s.deleteAll),
		when(p.cluster == create || p.cluster == replace, s.createCluster),
		when(p.cluster == update, s.updateCluster),
		s.upPool,
		s.deleteReplaced,
	)
}

func (s *stack) destroy(planned *fault) error { return s.run(planned, s.deleteAll) }

func (s *stack) deleteAll(ctx context.Context) error {
	if s.poolState != nil {
		if err := s.deletePool(ctx, s.poolState); err != nil || s.killed() {
			return err
		}
		s.poolState = nil
	}
	if err := s.deleteReplaced(ctx); err != nil || s.killed() || s.cluster == nil {
		return err
	}
	err := s.deleteCluster(ctx, s.cluster)
	if err == nil && !s.killed() {
		s.cluster = nil
	}
	return err
}

// createCluster leaves the old cluster current after a plain error, and to be deleted after a partial one.
func (s *stack) createCluster(ctx context.Context) error {
	request, old, lineage := s.request(s.owner, s.values()), s.cluster, Lineage{}
	if diffed := cmp.Or(old, s.deleted); diffed != nil && !s.forced {
		lineage = Lineage{Predecessor: diffed.Ref, Home: diffed.home}
	}
	c, err := s.manager.Create(ctx, lineage, request)
	if c != nil && !s.killed() {
		s.cluster = &clusterState{c.ref(), s.manager.Home.Dir, request.Values, err != nil}
		if old != nil {
			s.replaced = append(s.replaced, old)
		}
	}
	return err
}

func (s *stack) updateCluster(ctx context.Context) error {
	values := s.values()
	c, err := s.manager.at(s.cluster.home).Update(ctx, s.cluster.Ref, s.cluster.values, s.request(s.owner, values))
	if s.reachesState(err) {
		ref := c.ref()
		ref.ID = cmp.Or(ref.ID, s.cluster.ID)
		s.cluster = &clusterState{ref, s.cluster.home, values, err != nil}
	}
	return err
}

func (s *stack) deleteCluster(ctx context.Context, state *clusterState) error {
	if s.beforeDelete != nil {
		s.beforeDelete()
	}
	if s.retained {
		return nil
	}
	return unlessForeign(s.manager.at(state.home).Delete(ctx, state.Ref, s.request(s.owner, nil)))
}

// deleteReplaced is the end of an up, where pools go before their clusters.
func (s *stack) deleteReplaced(ctx context.Context) error {
	for ; len(s.replacedPools) > 0; s.replacedPools = s.replacedPools[1:] {
		if err := s.deletePool(ctx, s.replacedPools[0]); err != nil || s.killed() {
			return err
		}
	}
	for ; len(s.replaced) > 0; s.replaced = s.replaced[1:] {
		if err := s.deleteCluster(ctx, s.replaced[0]); err != nil || s.killed() {
			return err
		}
	}
	return nil
}

// upPool diffs again, since Pulumi does that once the cluster's step is done. A pool that follows
// its cluster is created first, and one that stays on it is deleted first.
func (s *stack) upPool(ctx context.Context) error {
	if s.pool == nil && s.poolState == nil {
		return nil
	}
	c, err := s.observe(ctx)
	if err != nil {
		return err
	}
	needed := s.diffPool(c, false)
	if needed == remove || needed == replace && s.poolState.on.ID == s.cluster.ID {
		if err := s.deletePool(ctx, s.poolState); err != nil || s.killed() {
			return err
		}
		s.poolState = nil
	}
	if needed == remove || needed == same {
		return nil
	}
	on := Ref{Name: s.cluster.Name, ID: s.cluster.ID}
	wanted := *s.pool
	if needed == update {
		wanted.Formerly = s.poolState.Name
	}
	_, err = c.manager.ApplyPool(ctx, on, wanted, needed != update, s.request("pool", nil))
	if s.reachesState(err) {
		if needed == replace {
			s.retirePool()
		}
		s.poolState = &poolState{*s.pool, on, s.cluster.home, err != nil}
	}
	return err
}

func (s *stack) retirePool() {
	if s.poolState != nil {
		s.replacedPools, s.poolState = append(s.replacedPools, s.poolState), nil
	}
}

func (s *stack) deletePool(ctx context.Context, state *poolState) error {
	return unlessForeign(s.manager.at(state.home).DeletePool(ctx, state.on, state.Name, s.request("pool", nil)))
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
