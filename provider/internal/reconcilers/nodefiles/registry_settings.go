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

// remoteName returns the name by which images name a remote registry, given its URL.
func remoteName(remote string) string {
	if parsed, err := url.Parse(remote); err == nil && remote != options.DockerHub {
		return parsed.Host
	}
	return "docker.io"
}

// addRegistries adds the settings that let the runtime pull from the registries. It skips those that have no address
// on the cluster's network yet.
func (b *bundle) addRegistries(registries []home.RegistryAccess) {
	var connected []home.RegistryAccess
	for _, access := range registries {
		if access.Address.IsValid() {
			connected = append(connected, access)
		}
	}

	switch b.runtime {
	case constants.Containerd:
		b.addContainerdRegistries(connected)
	case constants.Docker:
		b.addDockerRegistries(connected)
	default:
		b.addCRIORegistries(connected)
	}
}

// addContainerdRegistries adds a hosts.toml for each name. containerd reads those at each pull, and needs no reload.
func (b *bundle) addContainerdRegistries(registries []home.RegistryAccess) {
	hostsFile := func(name string) string { return path.Join(linked.RegistryFolder, name, "hosts.toml") }
	for _, access := range registries {
		endpoint := "http://" + access.Endpoint()
		for _, name := range access.Names() {
			b.appendText(hostsFile(name), fmt.Sprintf("server = %q\n\n[host.%[1]q]\n", endpoint))
		}
		if access.Remote == "" {
			continue
		}

		// All mirrors of one remote share its file.
		remoteFile := hostsFile(remoteName(access.Remote))
		if b.files[remoteFile].Content == nil {
			b.appendText(remoteFile, fmt.Sprintf("server = %q\n", access.Remote))
		}
		b.appendText(remoteFile, fmt.Sprintf("\n[host.%q]\ncapabilities = [\"pull\", \"resolve\"]\n", endpoint))
	}
}

func (b *bundle) addCRIORegistries(registries []home.RegistryAccess) {
	const settingsFile = "/etc/containers/registries.conf.d/pulumi-minikube.conf"
	addTable := func(format string, args ...any) {
		b.appendText(settingsFile, fmt.Sprintf(format, args...), reloadRuntime)
	}

	var remotesAdded []string
	for _, access := range registries {
		for _, name := range access.Names() {
			addTable("[[registry]]\nprefix = %q\nlocation = %q\ninsecure = true\n\n", name, access.Endpoint())
		}
		if access.Remote == "" || slices.Contains(remotesAdded, access.Remote) {
			continue
		}

		// A remote gets one table, which the tables of all its mirrors must follow.
		remotesAdded = append(remotesAdded, access.Remote)
		insecure := strings.HasPrefix(access.Remote, "http:")
		addTable("[[registry]]\nlocation = %q\ninsecure = %t\n\n", remoteName(access.Remote), insecure)
		for _, mirror := range registries {
			if mirror.Remote == access.Remote {
				addTable("[[registry.mirror]]\nlocation = %q\ninsecure = true\n\n", mirror.Endpoint())
			}
		}
	}
}

// relayUnit is a systemd unit that forwards a port of the node's loopback to a registry.
const relayUnit = `[Unit]
Description=The host's registry %s

[Service]
ExecStart=/usr/bin/socat -b 65536 -t 3600 TCP4-LISTEN:%d,bind=127.0.0.1,fork,reuseaddr,backlog=128 TCP4:%s
Restart=always
`

// addDockerRegistries adds a relay for each registry. Docker has no setting that sends a registry's name to another
// address, so localhost:PORT must really lead to the registry.
func (b *bundle) addDockerRegistries(registries []home.RegistryAccess) {
	var mirrors []string
	for _, access := range registries {
		unit := fmt.Sprintf("pulumi-minikube-registry-%d.service", access.HostPort)
		relay := fmt.Sprintf(relayUnit, access.Name, access.HostPort, access.Endpoint())
		b.appendText("/etc/systemd/system/"+unit, relay, reloadUnits)
		b.appendText("/etc/systemd/system/docker.service.d/"+unit+".conf", "[Unit]\nWants="+unit+"\n")
		if access.Remote == options.DockerHub {
			mirrors = append(mirrors, "http://"+access.HostName())
		}
	}
	if len(mirrors) > 0 {
		encoded, _ := json.Marshal(mirrors) // A list of strings always encodes.
		b.dockerMirrors = string(encoded)
	}
}
