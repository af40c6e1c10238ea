package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
)

// These follow the real containers step by step, since the order of their calls and of their writes
// to the record is what a kill tests.

var hostSize = job.Size{CPUs: 8, Memory: 16384}

func (*fakeContainers) Capacity(context.Context) (job.Size, error) { return hostSize, nil }

func (c *fakeContainers) Limit(_ context.Context, machine string, size job.Size) error {
	switch has := c.found[machine].size; {
	case !c.has(machine):
		return errors.New("its container is gone")
	case has == size:
		return nil
	case size.CPUs == 0 && has.CPUs != 0 || size.Memory == 0 && has.Memory != 0:
		return errors.New("a limit can't be taken away")
	}
	return c.f.change("limit "+machine, func() error { c.f.nodes[machine].size = size; return nil })
}

// do is a change that can fail only by a fault.
func (c *fakeContainers) do(name string, effect func()) step {
	return local(func() error { return c.f.change(name, func() error { effect(); return nil }) })
}

func (c *fakeContainers) record(change func()) step {
	return local(func() error { change(); return c.SaveRecord() })
}

func (c *fakeContainers) Remake(ctx context.Context, n config.Node, size job.Size) error {
	f, machine := c.f, c.Machine(n)
	return inOrder(ctx,
		when(c.has(machine),
			local(func() error { return c.stop(machine) }),
			c.pack(machine),
			local(func() error { return c.rename(machine, f.nodes, f.spares) }),
		),
		c.record(func() {
			c.Record.Reapply = c.Record.Reapply || machine == c.Name && !c.has(machine)
			c.Record.Remaking, c.Record.Unstarted = machine, union(c.Record.Unstarted, []string{machine})
		}),
		func(ctx context.Context) error {
			return c.jobs.Do(ctx, job.Job{Kind: job.RemakeNode, Node: &n, Size: &size, LimitCPUs: true, Label: c.Record.ID}, nil)
		},
		c.do("unpack "+machine, func() {
			if packed := f.volumes[machine].packed; packed != nil {
				f.nodes[machine].files = *packed
			}
		}),
		c.record(func() { c.Record.Remaking = "" }),
	)
}

func (c *fakeContainers) rename(machine string, from, to map[string]*fakeNode) error {
	return c.f.change("rename "+machine, func() error {
		if from[machine] == nil || to[machine] != nil {
			return fmt.Errorf("the container %s is missing, or its new name is in use", machine)
		}
		to[machine] = from[machine]
		delete(from, machine)
		return nil
	})
}

func (c *fakeContainers) pack(machine string) step {
	return when(true,
		c.record(func() { c.Record.Packing = machine }),
		c.do("pack "+machine, func() { c.f.volumes[machine].packed = new(c.f.nodes[machine].files) }),
		c.record(func() { c.Record.Packing, c.Record.Packed = "", append(c.Record.Packed, machine) }),
	)
}

func (c *fakeContainers) Tidy(_ context.Context, machine string) error {
	return c.f.change("tidy "+machine, func() error {
		if c.f.state(machine) != job.Running {
			return fmt.Errorf("%s does not run", machine)
		}
		c.f.volumes[machine].packed = nil
		return nil
	})
}

func (c *fakeContainers) Unsettled() bool {
	return c.Record.Packing != "" || c.Record.Remaking != "" || len(c.spares) > 0
}

func (c *fakeContainers) hasSpare(machine string) bool { return c.spares[machine].id != "" }

func (c *fakeContainers) Keep(ctx context.Context) error {
	return c.settle(ctx, func(machine string) bool { return machine != c.Record.Remaking })
}

func (c *fakeContainers) PutBack(ctx context.Context) error {
	return c.settle(ctx, func(machine string) bool { return machine != c.Record.Remaking && !c.hasSpare(machine) })
}

func (c *fakeContainers) settle(ctx context.Context, keep func(machine string) bool) error {
	if err := c.f.ask("list containers", func() error { c.list(); return nil }); err != nil {
		return err
	}
	for _, n := range c.Config.Nodes {
		machine := c.Machine(n)
		next := c.fallBack(machine)
		if c.has(machine) && keep(machine) {
			next = when(c.hasSpare(machine), c.do("remove spare "+machine, func() { delete(c.f.spares, machine) }))
		}
		if err := next(ctx); err != nil {
			return err
		}
	}
	if c.Record.Packing != "" {
		c.Record.Packing, c.Record.Packed = "", append(c.Record.Packed, c.Record.Packing)
	}
	return c.SaveRecord()
}

func (c *fakeContainers) fallBack(machine string) step {
	return when(true,
		when(c.has(machine), c.do("remove node "+machine, func() { c.f.removeNode(machine) })),
		c.record(func() {
			if c.Record.Remaking == machine {
				c.Record.Remaking = ""
			}
		}),
		when(c.hasSpare(machine), local(func() error { return c.rename(machine, c.f.spares, c.f.nodes) })),
	)
}

func (c *fakeContainers) SetAside(ctx context.Context, tag string) error {
	f, steps := c.f, []step{c.Keep}
	for _, n := range c.Config.Nodes {
		machine := c.Machine(n)
		kept := machines.KeptVolume(machine, tag)
		steps = append(steps,
			provided(func() bool { return f.nodes[machine] != nil },
				c.pack(machine),
				c.do("remove node "+machine, func() { f.removeNode(machine) }),
			),
			provided(func() bool { return f.volumes[machine] != nil },
				// A kept volume that exists is whole, and what has the node's name is then only a shell.
				c.do("move away "+machine, func() {
					if f.volumes[kept] == nil {
						f.volumes[kept], f.volumes[machine] = f.volumes[machine], &fakeVolume{}
					}
				}),
				c.do("remove volume "+machine, func() { delete(f.volumes, machine) }),
			),
		)
	}
	return inOrder(ctx, steps...)
}

// eachKept runs a step for each volume that is kept under the tag.
func (c *fakeContainers) eachKept(ctx context.Context, tag string, work func(machine, kept string) step) error {
	var steps []step
	for _, kept := range slices.Backward(c.f.kept()) {
		if machine, tagged := strings.CutSuffix(kept, machines.KeptVolume("", tag)); tagged && c.Owns(machine) {
			steps = append(steps, work(machine, kept))
		}
	}
	return inOrder(ctx, steps...)
}

// BringBack overwrites whatever volume has the node's name, as the real one does.
func (c *fakeContainers) BringBack(ctx context.Context, tag string) error {
	return c.eachKept(ctx, tag, func(machine, kept string) step {
		return c.do("move back "+machine, func() {
			c.f.volumes[machine] = c.f.volumes[kept]
			delete(c.f.volumes, kept)
		})
	})
}

func (c *fakeContainers) EraseAside(ctx context.Context, tag string) error {
	return c.eachKept(ctx, tag, func(_, kept string) step {
		return c.do("remove volume "+kept, func() { delete(c.f.volumes, kept) })
	})
}

func (c *fakeContainers) Rest(context.Context) error {
	return c.f.change("rest", func() error {
		c.f.nodes[c.Name].kubelet, c.f.nodes[c.Name].kubeletStopped = kubeSettings{}, true
		return nil
	})
}

func (c *fakeContainers) Wake(context.Context) (time.Time, error) {
	return time.Now(), c.f.change("wake", func() error { c.f.startKubelet(c.Name); return nil })
}

func (c *fakeContainers) Export(_ context.Context, _ string, to io.Writer) error {
	return c.f.change("export", func() error {
		if c.f.answers(c.Name) {
			return errors.New("the data is in use")
		}
		_, err := io.WriteString(to, c.f.volumes[c.Name].data)
		return err
	})
}

var errNoRestore = errors.New("only a real cluster is restored")

func (*fakeContainers) Stage(context.Context, func(io.Writer) error) error { return errNoRestore }
func (*fakeContainers) StageFile(context.Context, string) error            { return errNoRestore }
func (*fakeContainers) Adopt(context.Context) error                        { return errNoRestore }
