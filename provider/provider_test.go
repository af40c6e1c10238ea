package provider

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

type inputs = map[string]any

func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "MINIKUBE_") {
			_ = os.Unsetenv(name)
		}
	}
	os.Exit(m.Run())
}

// engineInfo is the same for every test, since minikube's library asks once in a process.
const engineInfo = `[ "$1" != system ] || exec echo '{"NCPU": 4, "MemTotal": 8589934592}'` + "\n"

// newPlugin returns the provider on an empty home, with a script in Docker's place.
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

func properties(given inputs) (all property.Map) {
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

func TestNoConfigurationReplacesTheProvider(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	old := properties(inputs{"version": "0.1.0", "__internal": inputs{}, "kubernetesVersion": "1.33"})
	resp, err := plugin.DiffConfig(t.Context(), p.DiffRequest{State: old, Inputs: old.Set("version", property.New("0.2.0"))})
	require.NoError(t, err)
	require.False(t, resp.HasChanges)
	resp, err = plugin.DiffConfig(t.Context(), p.DiffRequest{State: old, Inputs: properties(inputs{"minikubeHome": "/elsewhere"})})
	require.NoError(t, err)
	require.True(t, resp.HasChanges)
	require.False(t, protocol.ChangeSet(resp.DetailedDiff).Replaces())
}

func TestTheTemplatesNameThisVersion(t *testing.T) {
	for _, example := range []string{"ci", "go", "python", "typescript"} {
		project, err := os.ReadFile("../examples/" + example + "/Pulumi.yaml")
		require.NoError(t, err)
		require.Contains(t, string(project), "minikube: minikube@"+Version+"\n")
	}
}
