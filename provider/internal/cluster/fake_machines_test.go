package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
)

// fakeContainers are the machines of containerDriver.
type fakeContainers struct {
	*home.Profile
	f    *fake
	jobs job.Client
	// found, spares and lone are copies, so that they go stale as a real listing does. lone holds
	// the volumes, which are listed only when a node lacks its container.
	found, spares map[string]fakeNode
	lone          []string
	// namesake is set when the first node's lone volume was made in another home.
	namesake bool
	// local has the lifecycle try the ports and the folders of this host.
	local bool
}

func (f *fake) findMachines(ctx context.Context, site machines.Site) (machines.Machines, error) {
	if cmp.Or(site.Driver, containerDriver) != containerDriver {
		return machines.Find(ctx, site)
	}
	c := &fakeContainers{Profile: site.Jobs.Profile, f: f, jobs: site.Jobs}
	if site.Away {
		return c, nil
	}
	return c, f.ask("list containers", func() error {
		c.list()
		if c.Config != nil && slices.ContainsFunc(c.Config.Nodes, func(n config.Node) bool { return f.nodes[c.Machine(n)] == nil }) {
			c.lone = c.volumes()
			c.namesake = c.State(c.Name) == job.Removed && !c.HalfBuilt() && !c.Unsettled() &&
				cmp.Or(f.volumes[c.Name].home, c.Home.Dir) != c.Home.Dir
		}
		return nil
	})
}

func (c *fakeContainers) list() { c.found, c.spares = c.ours(c.f.nodes), c.ours(c.f.spares) }

func (c *fakeContainers) ours(all map[string]*fakeNode) map[string]fakeNode {
	found := map[string]fakeNode{}
	for machine, node := range all {
		if node.driver == containerDriver && c.Owns(machine) {
			found[machine] = *node
		}
	}
	return found
}

func (*fakeContainers) Engine() *container.Client { return nil }

func (c *fakeContainers) Network(context.Context) (network *container.Network, err error) {
	err = c.f.ask("inspect network", func() error {
		network = &container.Network{Name: c.Name, Subnet: netip.MustParsePrefix("192.168.49.0/24"), Gateway: netip.MustParseAddr("192.168.49.1")}
		return nil
	})
	return network, err
}

func (c *fakeContainers) Traits() machines.Traits {
	return machines.Traits{Direct: true, Unlimited: true, LiveLimits: true, IgnoresCPUs: c.f.ignoresCPUs, Local: c.local}
}
func (c *fakeContainers) Volumes() machines.Volumes               { return c }
func (*fakeContainers) Survey(context.Context, func() bool) error { return nil }
func (*fakeContainers) EngineID(context.Context) string           { return "the engine" }
func (*fakeContainers) Watch(context.Context) error               { return nil }
func (*fakeContainers) Outage(context.Context) string             { return "" }
func (c *fakeContainers) Any() bool                               { return len(c.found)+len(c.spares)+len(c.lone) > 0 }
func (c *fakeContainers) Booted(machine string) time.Time         { return c.found[machine].booted }

func (c *fakeContainers) State(machine string) job.State {
	if !c.has(machine) && slices.Contains(c.lone, machine) {
		return job.Removed
	}
	return c.found[machine].state
}

func (c *fakeContainers) has(machine string) bool { return c.found[machine].id != "" }

func (c *fakeContainers) Identity() string {
	for _, first := range []fakeNode{c.found[c.Name], c.spares[c.Name]} {
		if first.id != "" {
			return cmp.Or(first.label, home.Digest(first.id))
		}
	}
	if c.namesake {
		return "a namesake's"
	}
	return c.Record.ID
}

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

func (c *fakeContainers) Feed(_ context.Context, nodes []string, _ string, write func(io.Writer) error) error {
	var input bytes.Buffer
	err := write(&input)
	for i := 0; i < len(nodes) && err == nil; i++ {
		err = c.f.feed(nodes[i], input.Bytes())
	}
	return err
}

func (c *fakeContainers) Prepare(_ context.Context, machine string) error {
	return c.f.ask("prepare "+machine, func() error { return nil })
}

func (*fakeContainers) GuardHostPaths(context.Context, string) error { return nil }

func (c *fakeContainers) Joined(_ context.Context, machine string) (joined bool, err error) {
	err = c.f.ask("read volume", func() error { joined = c.f.joined(machine); return nil })
	return joined, err
}

func (f *fake) joined(machine string) bool {
	return f.volumes[machine] != nil && f.volumes[machine].kubelet != kubeSettings{}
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

func (c *fakeContainers) Stop(context.Context) error {
	for _, n := range slices.Backward(c.Config.Nodes) {
		if err := c.stop(c.Machine(n)); err != nil {
			return err
		}
	}
	return nil
}

func (c *fakeContainers) stop(machine string) error {
	if c.State(machine) != job.Running {
		return nil
	}
	_ = c.f.change("stop the kubelet of "+machine, func() error { // the real stop goes on after a failure too
		if node := c.f.nodes[machine]; node != nil {
			node.kubeletStopped = true
		}
		return nil
	})
	return c.f.change("stop "+machine, func() error {
		if c.f.nodes[machine] == nil {
			return fmt.Errorf("no such container: %s", machine)
		}
		c.f.halt(machine)
		return nil
	})
}

func (c *fakeContainers) Remove(_ context.Context, machine string) error {
	err := c.f.change("remove node "+machine, func() error {
		c.f.removeNode(machine)
		delete(c.f.spares, machine)
		return nil
	})
	if err != nil {
		return err
	}
	delete(c.found, machine)
	c.lone = without(c.lone, machine)
	return c.f.change("remove volume "+machine, func() error { delete(c.f.volumes, machine); return nil })
}

func (c *fakeContainers) Erase(ctx context.Context) error {
	for _, machine := range union(slices.Collect(maps.Keys(c.ours(c.f.nodes))), c.volumes()) {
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
	restarts := strings.Contains(script, "&& systemctl restart kubelet")
	err = f.call("shell on "+machine, restarts || script == retireScript, func() error {
		switch {
		case f.state(machine) != job.Running:
			return fmt.Errorf("%s does not run", machine)
		case strings.Contains(script, "echo whole"):
			if f.nodes[machine].bundle["digest"] == args[0] {
				output = "whole"
			}
		case script == readerScript:
		case strings.Contains(script, "echo joined"):
			output = map[bool]string{true: "joined"}[f.joined(machine)]
		case script == kubeletStateScript:
			output = map[bool]string{false: "active", true: "inactive"}[f.nodes[machine].kubeletStopped]
		case restarts:
			f.startKubelet(machine)
		case strings.Contains(script, "/dev/tcp/$1/53"):
			if f.nodes[machine].size.Memory != starvingMemory {
				output = "0" // DNS's code for success
			}
		case script == retireScript:
			f.nodes[machine].files.registries = without(f.nodes[machine].files.registries, args[1:]...)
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
