package simulation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// fakeService is the container of a Forward or a Registry.
type fakeService struct {
	id, image, volume, port string
	labels                  map[string]string
	// addresses is by network.
	addresses map[string]string
	// listener is a registry's, since the provider asks that on the host.
	listener net.Listener
}

func (s *fakeService) close() {
	if s.listener != nil {
		_ = s.listener.Close()
	}
}

const (
	spareSuffix = "_spare"
	byMinikube  = "created_by.minikube.sigs.k8s.io"
)

// engine is the docker program. It ignores the filters of ps that the client applies again.
func (f *fake) engine(ctx context.Context, line []string, stdin io.Reader, stdout, stderr io.Writer) error {
	if script := slices.IndexFunc(line, isClaimsScript); script >= 0 {
		return cmp.Or(f.claims(line[script-3], line[script+2:], stdin, stdout), ctx.Err())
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
	case "wait":
		<-ctx.Done()
	case "info":
		if f.lacksCPUCgroup && last == "{{.CPUCfsQuota}}" {
			return "false", nil
		}
		return ask(func() string { return "the engine" })
	case "ps":
		return ask(func() string { return f.ps(args) })
	case "container":
		return ask(func() string {
			return encode(slices.DeleteFunc(f.containers(), func(c container.Container) bool { return !slices.Contains(args, c.ID) }))
		})
	case "exec":
		if input != nil {
			return "", f.feed(args[2], args[5], input)
		} else if args[2] == "timeout" { // a relay is asked whether it listens
			return ask(func() string { return "" })
		}
		return f.shell(args[1], args[4], args[6:])
	case "run":
		return f.runContainer(args)
	case "volume", "network":
		return f.manage(verb, args[1], args[2:])
	case "images":
		return ask(func() string { return strings.Join(f.packingImages(last), "\n") })
	case "image":
		return ask(func() string {
			return map[bool]string{true: f.hostImage, false: encode([]container.Image{{ID: f.hostImage}})}[args[2] == "--format"]
		})
	case "save":
		return ask(func() string { return imageArchive(last) })
	case "diff", "logs":
	default:
		return "", f.alter(verb, args[1:])
	}
	return "", nil
}

func encode(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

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

func (f *fake) containers() (all []container.Container) {
	add := func(name, id, volume string, labels, addresses map[string]string) *container.Container {
		c := container.Container{ID: id, Name: "/" + name, Mounts: []container.Mount{{Name: volume, Destination: "/var/lib/registry"}}}
		c.Config.Labels, c.NetworkSettings.Networks = labels, map[string]container.Endpoint{}
		for network, address := range addresses {
			c.NetworkSettings.Networks[network] = container.Endpoint{IPAddress: address}
		}
		all = append(all, c)
		return &all[len(all)-1]
	}
	for suffix, nodes := range map[string]map[string]*fakeNode{"": f.nodes, spareSuffix: f.spares} {
		for machine, n := range nodes {
			if n.driver == containerDriver {
				c := add(machine+suffix, n.id, machine, map[string]string{byMinikube: "true", "minikube.pulumi.com/cluster-id": n.label}, map[string]string{cmp.Or(n.made.network, n.cluster): n.address})
				c.State.Running, c.State.Paused, c.State.StartedAt = n.state != job.Stopped, n.state == job.Frozen, n.booted
				c.HostConfig.NanoCpus, c.HostConfig.Memory = int64(n.size.CPUs)*1e9, int64(n.size.Memory)<<20
				n.describe(c)
			}
		}
	}
	for name, s := range f.services {
		c := add(name, s.id, s.volume, s.labels, s.addresses)
		published := strings.Split(s.port, ":")
		c.NetworkSettings.Ports = map[string][]container.PortBinding{published[2] + "/tcp": {{HostPort: published[1]}}}
		c.State.Running, c.Config.Image, c.HostConfig.PortBindings = true, s.image, c.NetworkSettings.Ports
	}
	return all
}

// packingImages has each image's name as its ID.
func (f *fake) packingImages(filter string) []string {
	kind, wanted, _ := strings.Cut(filter, "=")
	return slices.DeleteFunc(slices.Collect(maps.Keys(f.packing)), func(image string) bool {
		_, cluster, _ := strings.Cut(wanted, "=")
		_, machine, _ := strings.Cut(image, ":")
		return kind != "label" || !(&home.Profile{Name: cluster}).Owns(machine)
	})
}

func names(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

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
		machine, back := strings.CutSuffix(args[0], spareSuffix)
		from, to := map[bool]map[string]*fakeNode{false: f.nodes, true: f.spares}[back], map[bool]map[string]*fakeNode{true: f.nodes, false: f.spares}[back]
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
		for _, one := range slices.Sorted(slices.Values(names(args))) {
			failures = errors.Join(failures, f.change("remove node "+one, func() error { f.removeContainer(one); return nil }))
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
	name, call := args[len(args)-1], verb+" "+kind+" "+strings.Join(names(args), " ")
	err = f.call(strings.Replace(call, "rm ", "remove ", 1), verb != "ls" && verb != "inspect", func() error {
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

func flagValue(args []string, flag string) string { return append(flagValues(args, flag), "")[0] }

func (f *fake) runContainer(args []string) (string, error) {
	volume, _, _ := strings.Cut(flagValue(args, "--volume"), ":")
	if args[1] != "--detach" {
		return f.task(volume, args)
	}
	name := flagValue(args, "--name")
	return "", f.change("serve "+name, func() error {
		if f.services[name] != nil {
			return fmt.Errorf("the name %s is in use", name)
		}
		s := &fakeService{
			id: f.unique(name), image: args[len(args)-1], volume: volume, port: flagValue(args, "--publish"),
			labels: map[string]string{}, addresses: map[string]string{flagValue(args, "--network"): flagValue(args, "--ip")},
		}
		for _, label := range flagValues(args, "--label") {
			key, value, _ := strings.Cut(label, "=")
			s.labels[key] = value
		}
		if f.services[name] = s; volume == "" {
			return nil
		}
		f.volumes[volume] = cmp.Or(f.volumes[volume], &fakeVolume{})
		return s.listen()
	})
}

// listening is made outside the tests' clocks, since both sides use it.
var listening = make(chan error)

func (s *fakeService) listen() error {
	outside <- func() {
		var err error
		if s.listener, err = net.Listen("tcp", s.port[:strings.LastIndex(s.port, ":")]); err == nil {
			go http.Serve(s.listener, http.NotFoundHandler()) //nolint:errcheck // it ends with its listener
		}
		listening <- err
	}
	return <-listening
}
