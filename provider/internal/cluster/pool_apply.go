package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
)

// ApplyPool creates a pool, or brings it from any state to its inputs.
func (m *Manager) ApplyPool(ctx context.Context, ref Ref, pool Pool, create bool, request Request) (*Cluster, error) {
	return m.operate(ctx, "pool", ref, request, func(c *Cluster) error {
		if err := c.open(ctx); err != nil {
			return err
		}
		if err := c.renamePool(pool, request.Owner); err != nil {
			return err
		}
		if err := m.CheckPool(c, pool); err != nil {
			return err
		}
		before := c.Pool(pool.Name)
		if err := c.declarePool(pool, request.Owner, create); err != nil {
			return err
		}
		if c.Status == Stopped {
			if len(c.nodesOf(pool.Name)) != pool.Count {
				c.log.Warning("The cluster is stopped, so the pool gets its count of nodes when the cluster next starts")
			}
			c.Record.Pools[pool.Name].Tracked = true
			return c.saveRecord()
		}
		err := convergePool(ctx, c, pool, before)
		if record := c.Record.Pools[pool.Name]; ctx.Err() == nil && record != nil {
			record.Tracked = true
			if err == nil {
				record.RetiredLabels, record.RetiredTaints = nil, nil
			}
			err = cmp.Or(err, c.saveRecord())
		}
		return err
	})
}

// renamePool leaves the nodes as they are. They get the new name with their other labels.
func (c *Cluster) renamePool(pool Pool, owner string) error {
	present := c.PoolName(pool.Formerly, owner)
	record := c.Record.Pools[present]
	switch {
	case pool.Formerly == "" || present == pool.Name || record == nil:
		return nil
	case c.Record.Pools[pool.Name] != nil:
		return fmt.Errorf("%w: the cluster %q has a pool %q; choose another name", machines.ErrTaken, c.Name, pool.Name)
	}
	record.Nodes, record.Formerly, record.Owner = c.machineNames(c.nodesOf(present)), pool.Formerly, home.Digest(owner)
	delete(c.Record.Pools, present)
	c.Record.Pools[pool.Name] = record
	return nil
}

func (c *Cluster) declarePool(pool Pool, owner string, create bool) error {
	size := c.sizeOf(pool)
	record := c.Record.Pools[pool.Name]
	if record != nil && create && (record.Tracked || record.Owner != home.Digest(owner)) {
		return fmt.Errorf("%w: the cluster %q has a pool %q. Choose another name, import %[2]s/%[3]s, "+
			"or, if this resource replaces it, set the resource option deleteBeforeReplace", machines.ErrTaken, c.Name, pool.Name)
	}
	if record == nil {
		record = &home.PoolRecord{Owner: home.Digest(owner)}
	}
	record.Nodes = c.machineNames(c.nodesOf(pool.Name))
	for key := range record.Labels {
		if _, kept := pool.Labels[key]; !kept {
			record.RetiredLabels = append(record.RetiredLabels, key)
		}
	}
	for _, taint := range record.Taints {
		if !slices.Contains(pool.Taints, taint) {
			record.RetiredTaints = append(record.RetiredTaints, taint)
		}
	}
	cpus, memory := c.Resized(pool)
	record.LimitsCPUs = c.limitsCPUs(pool)
	record.Resizing = record.Resizing || (cpus || memory) && len(record.Nodes) > 0 && c.ResizesInPlace()
	record.CPUs, record.Memory, record.Labels, record.Taints = size.CPUs, size.Memory, pool.Labels, pool.Taints
	if c.Record.Pools == nil {
		c.Record.Pools = map[string]*home.PoolRecord{}
	}
	c.Record.Pools[pool.Name] = record
	return c.saveRecord()
}

func convergePool(ctx context.Context, c *Cluster, pool Pool, before *Pool) error {
	nodes := nodeSet{newStarter(c, nil), pool.Name}
	return inOrder(ctx,
		c.keepNewContainers,
		nodes.dropLost,
		c.unpause,
		nodes.awaitAPI,
		nodes.startKubelets,
		nodes.changeIdleMachines,
		nodes.startStopped,
		nodes.repair,
		when(c.Record.Pools[pool.Name].Resizing, func(ctx context.Context) error { return nodes.resize(ctx, before) }),
		nodes.resizeTo(pool.Count),
		c.restoreProvisioner,
		c.guardHostPaths,
		func(ctx context.Context) error { return nodes.awaitUsable(ctx, nodes.tended()) },
		when(c.Record.Balancer != nil, func(ctx context.Context) error { return c.api.AnnounceFromTaintedNodes(ctx, c.health) }),
	)
}

// changeIdleMachines makes the containers that are gone. Nodes that are down get their size before they start,
// since the one that an interrupted resize gave them may be too small.
func (s nodeSet) changeIdleMachines(ctx context.Context) error {
	c := s.c
	work := &machineWork{c: c, pool: s.pool}
	if c.Record.Pools[s.pool].Resizing {
		work.limited = slices.DeleteFunc(s.tended(), func(n config.Node) bool { return c.machineTrouble([]config.Node{n}) == "" })
	}
	return inOrder(ctx, work.limit, work.apply)
}

// resize gives a pool's nodes their size, one after another. A node that fails gets its old one back.
func (s nodeSet) resize(ctx context.Context, before *Pool) error {
	c := s.c
	fit := func(n config.Node) step {
		work := &machineWork{c: c, pool: s.pool, limited: []config.Node{n}}
		usable := func(ctx context.Context) error { return s.awaitUsable(ctx, work.limited) }
		return when(true, work.limit, work.apply, s.startStopped, s.awaitAPI, usable, c.keepNewContainers)
	}
	for _, n := range s.tended() {
		err := fit(n)(ctx)
		if err == nil {
			continue
		}
		if ctx.Err() != nil {
			return err
		}
		oldSize := local(func() error {
			record, size := c.Record.Pools[s.pool], c.sizeOf(*before)
			record.CPUs, record.Memory, record.LimitsCPUs = size.CPUs, size.Memory, c.limitsCPUs(*before)
			return c.saveRecord()
		})
		return errors.Join(err, inOrder(ctx, c.reload, oldSize, c.putContainersBack, fit(n)))
	}
	c.Record.Pools[s.pool].Resizing = false
	return c.saveRecord()
}

// DeletePool drains and removes a pool's nodes. A cluster that is gone has none.
func (m *Manager) DeletePool(ctx context.Context, ref Ref, name string, request Request) error {
	if name == "" || ref.ID == "" {
		return errors.New("without a name and a clusterId there is no telling which nodes are the pool's")
	}
	_, err := m.operate(ctx, "pool-delete", ref, request, func(c *Cluster) error {
		if err := c.examine(ctx); err != nil || c.Presence != Present {
			return err
		}
		name = c.PoolName(name, request.Owner)
		pool, nodes := nodeSet{newStarter(c, nil), name}, c.nodesOf(name)
		servesAPI := c.FirstNodeRuns() && c.Status != Paused && !slices.Contains(c.Record.Unstarted, c.Name)
		if err := when(len(nodes) > 0 && servesAPI, pool.awaitAPI)(ctx); err != nil {
			return err
		}
		for _, n := range slices.Backward(nodes) {
			if err := pool.remove(ctx, n); err != nil {
				return err
			}
		}
		delete(c.Record.Pools, name)
		return inOrder(ctx, local(c.saveRecord), c.forgetDeparted, c.restoreProvisioner)
	})
	return err
}
