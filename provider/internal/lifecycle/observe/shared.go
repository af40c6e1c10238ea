package observe

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	utilcache "k8s.io/apimachinery/pkg/util/cache"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// cacheLifetime limits for how long a cached answer can miss what another process has done.
const cacheLifetime = 2 * time.Second

// Cache lets the diffs of many resources share one observation of their cluster, until an operation ends.
type Cache struct {
	answers *utilcache.Expiring
	// generation is part of every key, so raising it makes all earlier answers unreachable.
	generation atomic.Int64
}

// NewCache returns an empty cache. One run of the plugin needs one.
func NewCache() *Cache { return &Cache{answers: utilcache.NewExpiring()} }

// Invalidate drops every answer, including those that are still being fetched.
func (c *Cache) Invalidate() { c.generation.Add(1) }

// cached returns a recent answer to the question, or else calls ask. A failure is not cached.
func cached[T any](cache *Cache, ask func() (T, error), question ...any) (T, error) {
	key := fmt.Sprintf("%d %q", cache.generation.Load(), question)
	if answer, found := cache.answers.Get(key); found {
		return answer.(T), nil
	}

	answer, err := ask()
	if err != nil {
		return answer, err
	}
	cache.answers.Set(key, answer, cacheLifetime)
	return answer, nil
}

// SharedObserve returns a recent result of Observe, or else calls it, which wakes a cluster that the auto-pause addon
// has paused. Other callers get the same Cluster, so nothing may be changed through it.
func (s *Site) SharedObserve(ctx context.Context, ref Ref) (*Cluster, error) {
	return s.share("all", ref, func() (*Cluster, error) { return s.Observe(ctx, ref) })
}

// SharedNodes returns a recent result of LocateNodes, or else calls it. Other callers get the same Cluster, so nothing
// may be changed through it.
func (s *Site) SharedNodes(ctx context.Context, ref Ref) (*Cluster, error) {
	return s.share("nodes", ref, func() (*Cluster, error) { return s.LocateNodes(ctx, ref) })
}

// InContainerd reports whether the host's engine keeps its images in containerd. All Images share the answer.
func (s *Site) InContainerd(ctx context.Context, host container.Images) (bool, error) {
	ask := func() (bool, error) { return host.InContainerd(ctx) }
	return cached(s.World.Cache, ask, "image store", host.Program)
}

// share caches the observation that find makes. depth keeps the different kinds of observation apart.
func (s *Site) share(depth string, ref Ref, find func() (*Cluster, error)) (*Cluster, error) {
	ask := func() (*Cluster, error) {
		c, err := find()
		if err != nil {
			return nil, err
		}
		c.Machines = cachingMachines{Machines: c.Machines, cache: s.World.Cache, profilePath: c.Path()}
		return c, nil
	}
	return cached(s.World.Cache, ask, depth, s.Home.Dir, ref)
}

// cachingMachines caches the answers of Network and Shell, so its scripts must only read.
type cachingMachines struct {
	machines.Machines
	cache       *Cache
	profilePath string
}

func (m cachingMachines) Network(ctx context.Context) (*container.Network, error) {
	ask := func() (*container.Network, error) { return m.Machines.Network(ctx) }
	return cached(m.cache, ask, "network", m.profilePath)
}

func (m cachingMachines) Shell(ctx context.Context, machine, script string, args ...string) (string, error) {
	ask := func() (string, error) { return m.Machines.Shell(ctx, machine, script, args...) }
	return cached(m.cache, ask, "shell", m.profilePath, machine, script, args)
}
