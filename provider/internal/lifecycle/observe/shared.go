package observe

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// lookLife bounds what a shared look can miss of another process's work.
const lookLife = 2 * time.Second

// Cache lets the diffs of many resources share one look at their cluster, until an operation ends.
type Cache struct {
	recent     *cache.Expiring
	operations atomic.Int64
}

// NewCache returns those of one run.
func NewCache() *Cache { return &Cache{recent: cache.NewExpiring()} }

// Invalidate ends the sharing of every look, also of one that is still being taken.
func (l *Cache) Invalidate() { l.operations.Add(1) }

// recall returns a recent answer to the question, or else asks. A failure is not kept.
func recall[T any](l *Cache, ask func() (T, error), question ...any) (T, error) {
	key := fmt.Sprintf("%d %q", l.operations.Load(), question)
	if answer, known := l.recent.Get(key); known {
		return answer.(T), nil
	}
	answer, err := ask()
	if err == nil {
		l.recent.Set(key, answer, lookLife)
	}
	return answer, err
}

// SharedObserve is Observe for a caller that changes nothing.
func (s *Site) SharedObserve(ctx context.Context, ref Ref) (*Cluster, error) {
	return s.share("all", ref, func() (*Cluster, error) { return s.Observe(ctx, ref) })
}

// SharedNodes is LocateNodes for a caller that changes nothing.
func (s *Site) SharedNodes(ctx context.Context, ref Ref) (*Cluster, error) {
	return s.share("nodes", ref, func() (*Cluster, error) { return s.LocateNodes(ctx, ref) })
}

// InContainerd is the engine's answer, which a run's Images share.
func (s *Site) InContainerd(ctx context.Context, host container.Images) (bool, error) {
	return recall(s.World.Cache, func() (bool, error) { return host.InContainerd(ctx) }, "image store", host.Program)
}

func (s *Site) share(depth string, ref Ref, look func() (*Cluster, error)) (*Cluster, error) {
	return recall(s.World.Cache, func() (*Cluster, error) {
		c, err := look()
		if err == nil {
			c.Machines = sharedMachines{c.Machines, s.World.Cache, c.Path()}
		}
		return c, err
	}, depth, s.Home.Dir, ref)
}

// sharedMachines answer each question once.
type sharedMachines struct {
	machines.Machines
	looks   *Cache
	profile string
}

func (m sharedMachines) Network(ctx context.Context) (*container.Network, error) {
	return recall(m.looks, func() (*container.Network, error) { return m.Machines.Network(ctx) }, "network", m.profile)
}

func (m sharedMachines) Shell(ctx context.Context, machine, script string, args ...string) (string, error) {
	return recall(m.looks, func() (string, error) { return m.Machines.Shell(ctx, machine, script, args...) }, "shell", m.profile, machine, script, args)
}
