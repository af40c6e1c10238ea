package logins

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

var (
	//go:embed install.sh
	installScript string
	//go:embed digests.sh
	digestsScript string
	//go:embed provider.sh
	providerScript string
	//go:embed generator.sh
	generatorScript string
)

const (
	// nodeFolder holds the logins on a node. Snapshots leave out all of linked.NodeStore.
	nodeFolder = linked.NodeStore + "/logins"
	// generatorPath is where systemd finds generator.sh.
	generatorPath = "/etc/systemd/system-generators/pulumi-minikube-logins"
	// providerAPI is the API that the kubelet and a credential provider speak.
	providerAPI = "credentialprovider.kubelet.k8s.io/v1"
)

// withPaths puts the variables $logins and $generator before a script.
func withPaths(script string) string {
	return fmt.Sprintf("logins=%s\ngenerator=%s\n%s", nodeFolder, generatorPath, script)
}

// bundle has the contents of the files that a node gets. The zero bundle removes them all.
type bundle struct {
	// config, provider and generator are the set-up, which the kubelet reads when it starts.
	config, provider, generator string
	// response has the logins. The provider prints it at each pull.
	response string
}

// newBundle returns the bundle for the logins, which are given by registry.
func newBundle(logins map[string]login) (bundle, error) {
	if len(logins) == 0 {
		return bundle{}, nil
	}
	byHost := maps.Clone(logins)
	if hub, found := logins[options.DockerHubHost]; found {
		for _, host := range options.DockerHubHosts {
			byHost[host] = hub
		}
	}

	config, err := json.Marshal(map[string]any{
		"apiVersion": "kubelet.config.k8s.io/v1",
		"kind":       "CredentialProviderConfig",
		"providers": []map[string]any{{
			"name":                 "provider",
			"apiVersion":           providerAPI,
			"matchImages":          slices.Sorted(maps.Keys(byHost)),
			"defaultCacheDuration": "0s",
		}},
	})
	if err != nil {
		return bundle{}, err
	}
	response, err := json.Marshal(map[string]any{
		"apiVersion":   providerAPI,
		"kind":         "CredentialProviderResponse",
		"cacheKeyType": "Registry",
		"auth":         byHost,
	})
	if err != nil {
		return bundle{}, err
	}

	const interpreter = "#!/bin/bash\n"
	return bundle{
		config:    string(config),
		provider:  interpreter + withPaths(providerScript),
		generator: interpreter + withPaths(generatorScript),
		response:  string(response),
	}, nil
}

// digests identifies the two parts of a bundle. Both are "" for the zero bundle.
type digests struct{ setup, response string }

func (b bundle) digests() digests {
	if b == (bundle{}) {
		return digests{}
	}
	return digests{setup: digestOf(b.config + b.provider + b.generator), response: digestOf(b.response)}
}

func digestOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// digestsOn returns the digests of what a node has. The node prints them, so that nothing that is derived from a
// password goes onto a command line.
func digestsOn(ctx context.Context, nodes machines.Machines, machine string) (digests, error) {
	output, err := nodes.Shell(ctx, machine, withPaths(digestsScript))
	if err != nil {
		return digests{}, fmt.Errorf("looking for registry logins on the node %s: %w", machine, err)
	}
	setup, response, _ := strings.Cut(output, " ")
	return digests{setup: setup, response: response}, nil
}

// install puts the bundle on a node that lacks it. It reports whether the set-up has changed, for which a running
// kubelet is restarted.
func (b bundle) install(ctx context.Context, nodes machines.Machines, machine string) (restarted bool, err error) {
	found, err := digestsOn(ctx, nodes, machine)
	if err != nil || found == b.digests() {
		return false, err
	}
	if err := nodes.Feed(ctx, []string{machine}, withPaths(installScript), b.writeArchive); err != nil {
		return false, fmt.Errorf("updating the registry logins on the node %s: %w", machine, err)
	}
	return found.setup != b.digests().setup, nil
}

// writeArchive writes the bundle as a tar archive.
func (b bundle) writeArchive(to io.Writer) error {
	files := []struct {
		name, content string
		mode          int64
	}{
		{"config.json", b.config, 0o600},
		{"provider", b.provider, 0o700},
		{"generator", b.generator, 0o755},
		{"response.json", b.response, 0o600},
	}

	archive := tar.NewWriter(to)
	for _, file := range files {
		header := &tar.Header{Name: file.name, Mode: file.mode, Size: int64(len(file.content))}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := io.WriteString(archive, file.content); err != nil {
			return err
		}
	}
	return archive.Close()
}
