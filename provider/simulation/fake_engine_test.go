package simulation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

const (
	spareSuffix = "_spare"
	byMinikube  = "created_by.minikube.sigs.k8s.io"
)

// engine is the docker program. line is its whole command line.
func (f *fake) engine(ctx context.Context, line []string, stdin io.Reader, stdout, stderr io.Writer) error {
	if script := slices.IndexFunc(line, isClaimsScript); script >= 0 {
		// The line ends in: MACHINE bash -c SCRIPT bash ARGS…
		machine, args := line[script-3], line[script+2:]
		if err := f.claims(machine, args, stdin, stdout); err != nil {
			return err
		}
		return ctx.Err()
	}
	var input []byte
	if stdin != nil {
		input, _ = io.ReadAll(stdin)
	}
	output, err := f.command(ctx, line[1:], input)
	if err == nil && output != "" {
		_, err = io.WriteString(stdout, output)
	}
	return cmp.Or(ctx.Err(), err)
}

// command runs a docker command, and returns what it prints. Add a new command here if it prints something, and
// otherwise to alter.
func (f *fake) command(ctx context.Context, args []string, input []byte) (output string, err error) {
	last := args[len(args)-1]
	ask := func(answer func() string) (string, error) {
		err := f.ask("list "+args[0], func() error { output = answer(); return nil })
		return output, err
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	switch verb := args[0]; verb {
	case "--version":
		return "Docker version 29.5.2", nil
	case "wait":
		<-ctx.Done()
	case "info":
		if f.lacksCPUCgroup && last == "{{.CPUCfsQuota}}" {
			return "false", nil
		}
		if f.rootless && strings.Contains(last, "SecurityOptions") {
			return "laptop|Debian|[name=rootless]", nil
		}
		return ask(func() string { return "the engine" + printIf(f.inContainerd, " io.containerd.snapshotter") })
	case "ps":
		return ask(func() string { return f.ps(args) })
	case "container":
		return ask(func() string {
			notAskedFor := func(c container.Container) bool { return !slices.Contains(args, c.ID) }
			return encode(slices.DeleteFunc(f.containers(), notAskedFor))
		})
	case "exec":
		if input != nil { // exec --interactive MACHINE bash -c SCRIPT bash ARGS…
			return "", f.feed(args[2], args[5], args[7:], input)
		}
		if args[2] == "timeout" { // A forward's relay tries a connection, which always succeeds.
			return ask(func() string { return "" })
		}
		if strings.Contains(args[1], "_hostservice_") { // Does the relay listen, or reach the host's process?
			return ask(func() string { return "yes" })
		}
		return f.shell(args[1], args[4], args[6:]) // exec MACHINE bash -c SCRIPT bash ARGS…
	case "run":
		return f.runContainer(args, input)
	case "volume", "network":
		return f.manage(verb, args[1], args[2:])
	case "images":
		return ask(func() string { return strings.Join(f.packingImages(last), "\n") })
	case "image":
		return f.inspectImage(args)
	case "pull":
		return f.pullImage(last)
	case "save":
		return ask(func() string { return imageArchive(last) })
	case "diff", "logs": // These print nothing.
	default:
		return "", f.alter(verb, args[1:])
	}
	return "", nil
}

func encode(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// ps is `docker ps`. It knows only the filter by network, because the client applies the others again by itself.
func (f *fake) ps(args []string) (listing string) {
	network, byNetwork := strings.CutPrefix(args[3], "network=")
	for _, c := range f.containers() {
		if !byNetwork {
			listing += c.ID + "\n"
		} else if c.IsOn(network) {
			listing += c.Name[1:] + "\n"
		}
	}
	return listing
}

// containers describes every container, as `docker container inspect` does.
func (f *fake) containers() []container.Container {
	var all []container.Container
	for suffix, nodes := range map[string]map[string]*fakeNode{"": f.nodes, spareSuffix: f.spares} {
		for machine, n := range nodes {
			if n.driver == containerDriver {
				all = append(all, n.inspect(machine+suffix, machine))
			}
		}
	}
	for name, s := range f.services {
		all = append(all, s.inspect(name))
	}
	return all
}

func (n *fakeNode) inspect(name, volume string) container.Container {
	c := newContainer(name, n.id, volume, map[string]string{cmp.Or(n.made.network, n.cluster): n.address})
	c.Config.Labels = map[string]string{byMinikube: "true", "minikube.pulumi.com/cluster-id": n.label}
	c.State.Running = n.state != job.Stopped
	c.State.Paused = n.state == job.Frozen
	c.State.StartedAt = n.booted
	c.HostConfig.NanoCpus = int64(n.size.CPUs) * 1e9
	c.HostConfig.Memory = int64(n.size.Memory) << 20
	n.describe(&c)
	return c
}

func (s *fakeService) inspect(name string) container.Container {
	c := newContainer(name, s.id, s.volume, s.addresses)
	c.Config.Labels = s.labels
	c.Config.Image = s.image
	c.State.Running = true
	if s.port != "" {
		published := strings.Split(s.port, ":")
		c.NetworkSettings.Ports = map[string][]container.PortBinding{published[2] + "/tcp": {{HostPort: published[1]}}}
	}
	c.HostConfig.PortBindings = c.NetworkSettings.Ports
	return c
}

// newContainer mounts every volume where a registry has its own, since only that mount point is ever looked for.
func newContainer(name, id, volume string, addresses map[string]string) container.Container {
	c := container.Container{ID: id, Name: "/" + name}
	c.Mounts = []container.Mount{{Name: volume, Destination: "/var/lib/registry"}}
	c.NetworkSettings.Networks = map[string]container.Endpoint{}
	for network, address := range addresses {
		c.NetworkSettings.Networks[network] = container.Endpoint{IPAddress: address}
	}
	return c
}

// packingImages is `docker images`, for the temporary images of nodes. An image's ID is its name.
func (f *fake) packingImages(filter string) []string {
	kind, wanted, _ := strings.Cut(filter, "=")
	return slices.DeleteFunc(slices.Collect(maps.Keys(f.packing)), func(image string) bool {
		_, cluster, _ := strings.Cut(wanted, "=")
		_, machine, _ := strings.Cut(image, ":")
		return kind != "label" || !(&home.Profile{Name: cluster}).Owns(machine)
	})
}

func withoutFlags(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

// alter runs a docker command that changes a container or an image, and prints nothing.
func (f *fake) alter(verb string, args []string) error {
	name := args[len(args)-1]
	onNode := func(call, machine string, effect func(*fakeNode)) error {
		return f.change(call+" "+machine, func() error {
			if f.nodes[machine] == nil {
				return fmt.Errorf("no such container: %s", machine)
			}
			effect(f.nodes[machine])
			return nil
		})
	}
	switch verb {
	case "unpause":
		return onNode("thaw", name, func(n *fakeNode) { n.state = job.Running })
	case "stop":
		return onNode("stop", name, func(*fakeNode) { f.halt(name) })
	case "update":
		return onNode("limit", name, func(n *fakeNode) {
			for _, arg := range args {
				_, _ = fmt.Sscanf(arg, "--cpus=%d", &n.size.CPUs)
				_, _ = fmt.Sscanf(arg, "--memory=%dmb", &n.size.Memory)
			}
		})
	case "commit":
		return onNode("commit", args[2], func(n *fakeNode) { f.packing[name] = n.files })
	case "rmi":
		return f.change("remove image", func() error {
			maps.DeleteFunc(f.packing, func(image string, _ fakeFiles) bool { return slices.Contains(args, image) })
			return nil
		})
	case "rename":
		machine, isSpare := strings.CutSuffix(args[0], spareSuffix)
		from, to := f.nodes, f.spares
		if isSpare {
			from, to = f.spares, f.nodes
		}
		return f.change("rename "+machine, func() error {
			if from[machine] == nil || to[machine] != nil {
				return fmt.Errorf("the container %s is missing, or its new name is in use", machine)
			}
			to[machine] = from[machine]
			delete(from, machine)
			return nil
		})
	case "rm":
		var failures error
		for _, one := range slices.Sorted(slices.Values(withoutFlags(args))) {
			err := f.change("remove node "+one, func() error { f.removeContainer(one); return nil })
			failures = errors.Join(failures, err)
		}
		return failures
	}
	f.must(fmt.Errorf("an unknown command: %s %v", verb, args))
	return errors.ErrUnsupported
}

func (f *fake) removeContainer(nameOrID string) {
	if machine, spare := strings.CutSuffix(nameOrID, spareSuffix); spare {
		delete(f.spares, machine)
	}
	f.removeNode(nameOrID)
	for name, s := range f.services {
		if name == nameOrID || s.id == nameOrID {
			s.close()
			delete(f.services, name)
		}
	}
}

// manage is `docker volume` and `docker network`.
func (f *fake) manage(kind, verb string, args []string) (output string, err error) {
	name := args[len(args)-1]
	call := verb + " " + kind + " " + strings.Join(withoutFlags(args), " ")
	changing := verb != "ls" && verb != "inspect"
	err = f.call(strings.Replace(call, "rm ", "remove ", 1), changing, func() error {
		switch kind + " " + verb {
		case "volume ls":
			for volume := range f.volumes {
				if node := f.nodes[volume]; node == nil || node.driver == containerDriver {
					output += fmt.Sprintf("%s %s=%t\n", volume, byMinikube, !strings.Contains(volume, "_"))
				}
			}
		case "volume create":
			f.volumes[name] = &fakeVolume{}
		case "volume inspect":
			output = "/volumes/" + name + "/_data"
		case "volume rm":
			for _, volume := range args {
				if f.nodes[volume] != nil || f.spares[volume] != nil {
					return fmt.Errorf("the volume %s is in use", volume)
				}
				delete(f.volumes, volume)
			}
		case "network ls":
			for network := range f.networks {
				output += network + " " + byMinikube + "=true\n"
			}
			for network := range f.usersNetworks {
				output += network + "\n"
			}
		case "network inspect":
			var networks []inputs
			for _, network := range args {
				networks = append(networks, f.describeNetwork(network))
			}
			output = encode(networks)
		case "network rm":
			maps.DeleteFunc(f.networks, func(network, _ string) bool { return slices.Contains(args, network) })
		case "network connect":
			if network := args[len(args)-2]; f.networks[network] != "" {
				f.services[name].addresses[network] = args[1]
			}
		case "network disconnect":
			delete(f.services[name].addresses, args[1])
		}
		return nil
	})
	return output, err
}

// flagValues returns what follows each occurrence of a flag.
func flagValues(args []string, flag string) (values []string) {
	for i := 1; i < len(args); i++ {
		if args[i-1] == flag {
			values = append(values, args[i])
		}
	}
	return values
}

// flagValue returns what follows the first occurrence of a flag, or "".
func flagValue(args []string, flag string) string { return firstOrEmpty(flagValues(args, flag)) }

// runContainer is `docker run`, for a task that ends or for a service.
func (f *fake) runContainer(args []string, input []byte) (string, error) {
	volume, _, _ := strings.Cut(flagValue(args, "--volume"), ":")
	if args[1] != "--detach" {
		return f.task(volume, args, input)
	}
	return "", f.change("serve "+flagValue(args, "--name"), func() error { return f.startService(volume, args) })
}
