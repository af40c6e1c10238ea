package nodefiles

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// remoteName is the remote's name in images' names.
func remoteName(remote string) string {
	if parsed, err := url.Parse(remote); err == nil && remote != options.DockerHub {
		return parsed.Host
	}
	return "docker.io"
}

// checkMirror fails when the runtime can't use a registry as the mirror of that remote, which may be "".
func checkMirror(runtime, remote string, hasMirrors bool) error {
	switch {
	case runtime != constants.Docker || remote == "":
		return nil
	case remote != options.DockerHub:
		return fmt.Errorf(`mirrors %s, but the docker runtime takes mirrors of Docker Hub alone; set containerRuntime to "containerd" or "crio"`, remoteName(remote))
	case hasMirrors:
		return fmt.Errorf("mirrors Docker Hub, which the docker runtime can't take beside %s; remove one of them", options.RegistryMirror)
	}
	return nil
}

func (b *Bundle) add(name, text string, then ...string) {
	file := options.File{Path: name, Mode: 0o644, Content: append(b.items[name].Content, text...)}
	b.items[name] = item{file, then}
}

func (b *Bundle) wire(registries []home.RegistryAccess) {
	registries = slices.DeleteFunc(slices.Clone(registries), func(w home.RegistryAccess) bool { return !w.Address.IsValid() })
	switch b.runtime {
	case constants.Containerd:
		b.wireContainerd(registries)
	case constants.Docker:
		b.wireDocker(registries)
	default:
		b.wireCRIO(registries)
	}
}

// containerd reads these files at each pull.
func (b *Bundle) wireContainerd(registries []home.RegistryAccess) {
	hosts := func(name string) string { return path.Join(linked.RegistryFolder, name, "hosts.toml") }
	for _, w := range registries {
		for _, name := range w.Names() {
			b.add(hosts(name), fmt.Sprintf("server = %q\n\n[host.%[1]q]\n", "http://"+w.Endpoint()))
		}
		if w.Remote == "" {
			continue
		}
		mirrored := hosts(remoteName(w.Remote))
		if b.items[mirrored].Content == nil {
			b.add(mirrored, fmt.Sprintf("server = %q\n", w.Remote))
		}
		b.add(mirrored, fmt.Sprintf("\n[host.%q]\ncapabilities = [\"pull\", \"resolve\"]\n", "http://"+w.Endpoint()))
	}
}

func (b *Bundle) wireCRIO(registries []home.RegistryAccess) {
	const settings = "/etc/containers/registries.conf.d/pulumi-minikube.conf"
	var mirrored []string
	for _, w := range registries {
		for _, name := range w.Names() {
			b.add(settings, fmt.Sprintf("[[registry]]\nprefix = %q\nlocation = %q\ninsecure = true\n\n", name, w.Endpoint()), "reload")
		}
		if w.Remote == "" || slices.Contains(mirrored, w.Remote) {
			continue
		}
		mirrored = append(mirrored, w.Remote)
		b.add(settings, fmt.Sprintf("[[registry]]\nlocation = %q\ninsecure = %t\n\n", remoteName(w.Remote), strings.HasPrefix(w.Remote, "http:")), "reload")
		for _, mirror := range registries {
			if mirror.Remote == w.Remote {
				b.add(settings, fmt.Sprintf("[[registry.mirror]]\nlocation = %q\ninsecure = true\n\n", mirror.Endpoint()), "reload")
			}
		}
	}
}

// Docker can't be told that a name lives elsewhere, so the node's own loopback leads to the registry.
const relayUnit = `[Unit]
Description=The host's registry %s

[Service]
ExecStart=/usr/bin/socat -b 65536 -t 3600 TCP4-LISTEN:%d,bind=127.0.0.1,fork,reuseaddr,backlog=128 TCP4:%s
Restart=always
`

func (b *Bundle) wireDocker(registries []home.RegistryAccess) {
	var mirrors []string
	for _, w := range registries {
		unit := fmt.Sprintf("pulumi-minikube-registry-%d.service", w.HostPort)
		b.add("/etc/systemd/system/"+unit, fmt.Sprintf(relayUnit, w.Name, w.HostPort, w.Endpoint()), "units")
		b.add("/etc/systemd/system/docker.service.d/"+unit+".conf", "[Unit]\nWants="+unit+"\n")
		if w.Remote == options.DockerHub {
			mirrors = append(mirrors, "http://"+w.HostName())
		}
	}
	if mirrors != nil {
		encoded, _ := json.Marshal(mirrors) // strings always encode
		b.mirrors = string(encoded)
	}
}
