package provider

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// The tokens are spelt out here, because users' stacks store them, and they must never change.
const (
	clusterToken     = "minikube:index:Cluster"
	nodePoolToken    = "minikube:index:NodePool"
	imageToken       = "minikube:index:Image"
	forwardToken     = "minikube:index:Forward"
	hostServiceToken = "minikube:index:HostService"
	ingressToken     = "minikube:index:IngressController"
	registryToken    = "minikube:index:Registry"
	restoreToken     = "minikube:index:Restore"
	snapshotToken    = "minikube:index:Snapshot"
)

type inputs = map[string]any

func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "MINIKUBE_") {
			_ = os.Unsetenv(name)
		}
	}
	os.Exit(m.Run())
}

// engineInfo answers `docker system info`. It is the same for every test, since minikube's library asks only once in
// a process.
const engineInfo = `[ "$1" != system ] || exec echo '{"NCPU": 4, "MemTotal": 8589934592}'` + "\n"

// newPlugin returns the provider on an empty minikube home. The shell script docker takes the place of that program.
func newPlugin(t *testing.T, docker string) (plugin p.Provider, home string) {
	folder := t.TempDir()
	home = filepath.Join(folder, ".minikube")
	t.Setenv("MINIKUBE_HOME", home)
	t.Setenv("KUBECONFIG", filepath.Join(folder, "kubeconfig"))
	t.Setenv("PATH", folder+string(filepath.ListSeparator)+os.Getenv("PATH"))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "docker"), []byte("#!/bin/sh\n"+engineInfo+docker), 0o755))
	plugin, err := New()
	require.NoError(t, err)
	return plugin, home
}

func urn(stack, token, name string) resource.URN {
	return resource.URN("urn:pulumi:" + stack + "::project::" + token + "::" + name)
}

var unknown = property.New(property.Computed)

func properties(given inputs) property.Map {
	var all property.Map
	for name, value := range given {
		all = all.Set(name, propertyOf(value))
	}
	return all
}

func propertyOf(given any) property.Value {
	switch given := given.(type) {
	case property.Value:
		return given
	case inputs:
		return property.New(properties(given))
	case []any:
		entries := make([]property.Value, len(given))
		for i, entry := range given {
			entries[i] = propertyOf(entry)
		}
		return property.New(entries)
	}
	return protocol.FromPlain(given)
}

// failures returns what Check refuses, as "property: reason" lines.
func failures(t *testing.T, plugin p.Provider, token string, given inputs) string {
	resp, err := plugin.Check(t.Context(), p.CheckRequest{Urn: urn("dev", token, "dev"), Inputs: properties(given)})
	require.NoError(t, err)
	var lines strings.Builder
	for _, failure := range resp.Failures {
		lines.WriteString(failure.Property + ": " + failure.Reason + "\n")
	}
	return lines.String()
}

// previewCreate previews the create of the resource with that type and name, and returns its outputs.
func previewCreate(t *testing.T, plugin p.Provider, token, name string, given inputs) (property.Map, error) {
	request := p.CreateRequest{Urn: urn("dev", token, name), Properties: properties(given), DryRun: true}
	resp, err := plugin.Create(t.Context(), request)
	return resp.Properties, err
}

// previewOnDev previews a create with the clusterName "dev", and returns only its error.
func previewOnDev(t *testing.T, plugin p.Provider, token string, given inputs) error {
	given["clusterName"] = "dev"
	_, err := previewCreate(t, plugin, token, "dev", given)
	return err
}

// stored is a resource as a stack's state has it. Its methods return the requests that Pulumi would send for it.
type stored struct {
	urn     resource.URN
	id      string
	inputs  property.Map
	outputs property.Map
}

func (s stored) diff(next property.Map) p.DiffRequest {
	return p.DiffRequest{Urn: s.urn, ID: s.id, State: s.outputs, OldInputs: s.inputs, Inputs: next}
}

func (s stored) update(next property.Map) p.UpdateRequest {
	return p.UpdateRequest{Urn: s.urn, ID: s.id, State: s.outputs, OldInputs: s.inputs, Inputs: next}
}

func (s stored) previewUpdate(next property.Map) p.UpdateRequest {
	request := s.update(next)
	request.DryRun = true
	return request
}

func (s stored) refresh() p.ReadRequest {
	return p.ReadRequest{Urn: s.urn, ID: s.id, Properties: s.outputs, Inputs: s.inputs}
}

func TestEachDefinitionHasTheTokenThatTheSchemaHas(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	spec, err := p.GetSchema(t.Context(), Name, Version, plugin)
	require.NoError(t, err)

	var resources, functions []string
	for _, definition := range allResources(nil) {
		resources = append(resources, string(definition.Token))
		for _, function := range definition.Functions {
			functions = append(functions, string(function.Token))
		}
	}
	require.ElementsMatch(t, resources, slices.Collect(maps.Keys(spec.Resources)))
	require.ElementsMatch(t, functions, slices.Collect(maps.Keys(spec.Functions)))
	for token := range spec.Types {
		require.Regexp(t, "^minikube:index:", token, "a Go package must not become a module of the SDKs")
	}
}

func TestNoConfigurationReplacesTheProvider(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	old := properties(inputs{"version": "0.1.0", "__internal": inputs{}, "kubernetesVersion": "1.33"})

	upgraded := old.Set("version", property.New("0.2.0"))
	resp, err := plugin.DiffConfig(t.Context(), p.DiffRequest{State: old, Inputs: upgraded})
	require.NoError(t, err)
	require.False(t, resp.HasChanges)

	moved := properties(inputs{"minikubeHome": "/elsewhere"})
	resp, err = plugin.DiffConfig(t.Context(), p.DiffRequest{State: old, Inputs: moved})
	require.NoError(t, err)
	require.True(t, resp.HasChanges)
	require.False(t, protocol.ChangeSet(resp.DetailedDiff).Replaces())
}

func TestTheTemplatesNameThisVersion(t *testing.T) {
	for _, example := range []string{"app", "ci", "go", "python", "typescript"} {
		project, err := os.ReadFile("../examples/" + example + "/Pulumi.yaml")
		require.NoError(t, err)
		require.Contains(t, string(project), "minikube: minikube@"+Version+"\n")
	}
}
