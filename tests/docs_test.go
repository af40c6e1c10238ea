//go:build e2e

package tests

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

var (
	yamlSnippet = regexp.MustCompile("(?s)```yaml\n(.*?)```")
	reference   = regexp.MustCompile(`\$\{(\w+)`)
)

var gigabytesOfMemory = regexp.MustCompile(`memory: \dg`)

type program struct{ Resources, Config, Variables, Outputs object }

// A snippet is a program, some of its resources, a cluster's properties, or steps of a workflow. The shop has what it
// refers to.
func TestE2ECoreSnippetsInTheDocs(t *testing.T) {
	h := newHost(t)
	shopFolder := filepath.Join(root, "examples", "shop")
	require.NoError(t, os.CopyFS(filepath.Join(h.folder, "docs"), os.DirFS(shopFolder)))
	server := httptest.NewTLSServer(nil)
	server.Close()
	files := map[string]string{
		"web/src/a":         "",
		"api/src/a":         "",
		"audit-policy.yaml": "{}",
		"company-ca.pem":    certificateOf(server),
	}
	for name, content := range files {
		h.write("docs/"+name, content)
	}
	var shop program
	require.NoError(t, yaml.Unmarshal([]byte(h.read(filepath.Join(shopFolder, "Pulumi.yaml"))), &shop))
	shop.Resources["service"] = shop.Resources["webService"]
	shop.Resources["reset"] = shop.Resources["dbService"]
	for _, name := range []string{"encryption", "password", "token"} {
		shop.Config[name] = object{"type": "string", "default": "any"}
	}
	s := h.newStack("docs")
	s.config, s.variables = shop.Config, shop.Variables

	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	previewed := 0
	for _, page := range append(pages, filepath.Join(root, "README.md")) {
		for i, match := range yamlSnippet.FindAllStringSubmatch(h.read(page), -1) {
			t.Run(fmt.Sprint(filepath.Base(page), " ", i+1), func(t *testing.T) {
				h.t = t
				if strings.HasPrefix(match[1], "- ") {
					h.requireWorkflowSteps(match[1])
					return
				}
				s.resources, s.outputs = complete(t, match[1], shop.Resources)
				// A pool's size is checked only once its cluster exists.
				sizesCluster := gigabytesOfMemory.MatchString(match[1]) && !strings.Contains(match[1], "NodePool")
				if shape == desktopShape && sizesCluster {
					require.Regexp(t, "memory: .*1985", s.fails("preview"), "the desktop's engine has 2 GB")
					return
				}
				require.Contains(t, s.pulumi("preview"), "to create")
				previewed++
			})
		}
	}
	h.t = t
	require.Greater(t, previewed, 20)
}

// complete returns a snippet's resources, with those of others that they need, and its outputs.
func complete(t *testing.T, snippet string, others object) (resources, outputs object) {
	var whole program
	require.NoError(t, yaml.Unmarshal([]byte(snippet), &whole))
	require.NoError(t, yaml.Unmarshal([]byte(snippet), &resources))
	if whole.Resources != nil {
		resources = whole.Resources
	} else if properties := resources["properties"]; properties != nil {
		resources = object{"dev": object{"type": "minikube:Cluster", "properties": properties}}
	}
	for count := 0; count != len(resources); {
		count = len(resources)
		text, err := json.Marshal(resources)
		require.NoError(t, err)
		// Without it, a workload would go to the current context.
		matches := reference.FindAllStringSubmatch(strings.ReplaceAll(string(text), `"kubernetes:`, "${k8s}"), -1)
		for _, match := range matches {
			if name := match[1]; resources[name] == nil && others[name] != nil {
				resources[name] = others[name]
			}
		}
	}
	return resources, maps.Collect(maps.All(whole.Outputs))
}

// requireWorkflowSteps holds the uses of our action against its inputs.
func (h *host) requireWorkflowSteps(snippet string) {
	var action struct{ Inputs object }
	var steps []struct {
		Uses string
		With object
	}
	require.NoError(h.t, yaml.Unmarshal([]byte(h.read(filepath.Join(root, "action.yml"))), &action))
	require.NoError(h.t, yaml.Unmarshal([]byte(snippet), &steps))
	for _, step := range steps {
		for input := range step.With {
			if strings.HasPrefix(step.Uses, "pulumi-minikube/") {
				require.Contains(h.t, action.Inputs, input)
			}
		}
	}
}
