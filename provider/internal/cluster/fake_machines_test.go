package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
)

// fakeContainers are the machines of containerDriver.
type fakeContainers struct {
	*home.Profile
	f *fake
	// found is a copy, so that it goes stale as a real listing does.
	found map[string]fakeNode
}

func (f *fake) findMachines(ctx context.Context, site machines.Site) (machines.Machines, error) {
	if cmp.Or(site.Driver, containerDriver) != containerDriver {
		return machines.Find(ctx, site)
	}
	c := &fakeContainers{Profile: site.Jobs.Profile, f: f, found: map[string]fakeNode{}}
	return c, f.ask("list containers", func() error {
		for machine, node := range f.nodes {
			if node.driver == containerDriver && c.Owns(machine) {
				c.found[machine] = *node
			}
		}
		return nil
	})
}

func (*fakeContainers) Traits() machines.Traits {
	return machines.Traits{Direct: true, Unlimited: true}
}
func (*fakeContainers) Survey(context.Context, func() bool) error { return nil }
func (*fakeContainers) EngineID(context.Context) string           { return "the engine" }
func (*fakeContainers) Watch(context.Context) error               { return nil }
func (*fakeContainers) Outage(context.Context) string             { return "" }
func (c *fakeContainers) Any() bool                               { return len(c.found) > 0 }
func (c *fakeContainers) State(machine string) job.State          { return c.found[machine].state }
func (c *fakeContainers) Booted(machine string) time.Time         { return c.found[machine].booted }
func (c *fakeContainers) Identity() string                        { return cmp.Or(c.found[c.Name].id, c.Record.ID) }

func (c *fakeContainers) Address(context.Context) (machines.Address, error) {
	return machines.Address{Of: func(port int) (string, string) { return c.Config.Nodes[0].IP, strconv.Itoa(port) }}, nil
}

func (c *fakeContainers) CheckFree(context.Context) error {
	return c.f.ask("list volumes", func() error {
		if volumes := c.volumes(); len(volumes) > 0 {
			return fmt.Errorf("%w: the volume %q exists", machines.ErrTaken, volumes[0])
		}
		return nil
	})
}

func (c *fakeContainers) volumes() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.f.volumes)), func(name string) bool { return !c.Owns(name) })
}

func (c *fakeContainers) Shell(_ context.Context, machine, script string, args ...string) (string, error) {
	return c.f.shell(machine, script, args)
}

func (*fakeContainers) Feed(context.Context, []string, string, func(io.Writer) error) error {
	return errors.ErrUnsupported
}

func (c *fakeContainers) Thaw(context.Context) error {
	for _, machine := range slices.Sorted(maps.Keys(c.found)) {
		if c.State(machine) != job.Frozen {
			continue
		}
		err := c.f.change("thaw "+machine, func() error {
			c.f.nodes[machine].state = job.Running
			c.found[machine] = *c.f.nodes[machine]
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *fakeContainers) Stop(context.Context) error { return c.f.stopNodes(c.Name) }

func (c *fakeContainers) Remove(_ context.Context, machine string) error {
	err := c.f.change("remove node "+machine, func() error { c.f.removeNode(machine); return nil })
	if err != nil {
		return err
	}
	delete(c.found, machine)
	return c.f.change("remove volume "+machine, func() error { delete(c.f.volumes, machine); return nil })
}

func (c *fakeContainers) Erase(ctx context.Context) error {
	for _, machine := range union(slices.Collect(maps.Keys(c.found)), c.volumes()) {
		if err := c.Remove(ctx, machine); err != nil {
			return err
		}
	}
	return nil
}

func (f *fake) stopNodes(cluster string) error {
	for _, machine := range slices.Backward(f.machinesOf(cluster)) {
		if f.state(machine) != job.Running {
			continue
		}
		if err := f.change("stop "+machine, func() error { f.halt(machine); return nil }); err != nil {
			return err
		}
	}
	return nil
}

// shell knows each script by a telling part of it.
func (f *fake) shell(machine, script string, args []string) (output string, err error) {
	restarts := strings.Contains(script, "restart kubelet")
	err = f.call("shell on "+machine, restarts, func() error {
		switch {
		case f.state(machine) != job.Running:
			return fmt.Errorf("%s does not run", machine)
		case restarts:
			f.startKubelet(machine)
		case strings.Contains(script, "/dev/tcp/$1/53"):
			output = "0" // DNS's code for success
		case slices.Contains(args, linked.PausedFile):
			if !f.nodes[machine].podsPaused {
				return errors.New("exit status 1")
			}
		case script == filledScript:
			if folder := f.volumes[machine].claimFolder; slices.Contains(args, folder) {
				output = folder
			}
		case strings.Contains(script, "iptables"): // a shortcut's rules
		default:
			f.must(fmt.Errorf("an unknown script: %s", script))
		}
		return nil
	})
	return output, err
}
