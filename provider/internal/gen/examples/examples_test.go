package examples

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// read returns the result for a source of the resource Forward.
func read(t *testing.T, text string) (source, error) {
	content, err := os.ReadFile("../../../../schema.json")
	require.NoError(t, err)
	translator := &translator{}
	require.NoError(t, json.Unmarshal(content, &translator.spec))

	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "Forward.md"), []byte(text), 0o600))
	return readSource(folder, "Forward", translator)
}

const forwardExample = "### A title\n\nSome text.\n\n```yaml" + `
config:
  hostPort: {type: integer, default: 8080}
resources:
  dev:
    type: minikube:Cluster
    properties: {kubernetesVersion: "1.34", ha: true}
  web:
    type: minikube:Forward
    properties: {clusterId: "${dev.clusterId}", service: web, port: 80, hostPort: "${hostPort}"}
    options: {dependsOn: ["${dev}"]}
outputs:
  page: ${web.url}/index.html
` + "```\n"

func TestATranslationKeepsEveryPartOfTheProgram(t *testing.T) {
	source, err := read(t, forwardExample+"\n"+forwardExample+"\n## Import\n\nBy name.\n")
	require.NoError(t, err)
	require.Len(t, source.examples, 2)
	require.True(t, strings.HasSuffix(source.render(), "{{% /examples %}}\n\n## Import\n\nBy name.\n"))

	example := source.examples[1]
	require.Equal(t, "### A title\n\nSome text.", example.introduction)
	require.Len(t, example.programs, 4)
	for _, part := range []string{
		`config.getNumber("hostPort") || 8080`, `kubernetesVersion: "1.34"`, "ha: true", "clusterId: dev.clusterId",
		"port: 80", "hostPort: hostPort", "dependsOn: [dev]", "page = pulumi.interpolate`${web.url}/index.html`",
	} {
		require.Contains(t, example.programs[0].code, part)
	}
}

func TestAMistakeInASourceIsRefused(t *testing.T) {
	for _, mistake := range []struct{ right, wrong, message string }{
		{"service: web", "service: web, colour: red", "colour"},
		{"service: web, ", "", "service"},
		{"${web.url}", "${web.link}", "link"},
		{"outputs:", "results:", `"results" can't be translated`},
		{"options:", "get:", `"get" can't be translated`},
		{"minikube:Forward", "minikube:Image", "does not use minikube:Forward"},
		{"minikube:Cluster", "kubernetes:core/v1:Pod", "kubernetes"},
		{"```yaml", "```typescript", "in one yaml block"},
	} {
		_, err := read(t, strings.Replace(forwardExample, mistake.right, mistake.wrong, 1))
		require.ErrorContains(t, err, "Forward.md: example 1: ", mistake.wrong)
		require.ErrorContains(t, err, mistake.message)
	}
}

func TestAResourceWithoutAnExampleIsRefused(t *testing.T) {
	_, err := readSource("sources", "Novelty", &translator{})
	require.ErrorContains(t, err, "Novelty has no example")
	require.ErrorContains(t, err, filepath.Join("sources", "Novelty.md"))
}
