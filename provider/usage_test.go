package provider

import (
	"regexp"
	"strings"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// `pulumi package add` asks the plugin for the schema, and never sees schema.json.
func TestThePluginHasTheExamplesOfThePublishedSchema(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	served, err := p.GetSchema(t.Context(), Name, Version, plugin)
	require.NoError(t, err)

	published := publishedSchema(t)
	for token, resource := range published.Resources {
		assert.Equal(t, resource.Description, served.Resources[token].Description, token)
	}
	for token, function := range published.Functions {
		assert.Equal(t, function.Description, served.Functions[token].Description, token)
	}
}

var yamlExample = regexp.MustCompile("(?s)```yaml\n(.*?)```")

// withUnknowns returns a value of a YAML program as a first preview has it, with each reference unknown.
func withUnknowns(value any) any {
	switch value := value.(type) {
	case string:
		if strings.Contains(value, "${") {
			return unknown
		}
	case []any:
		for i := range value {
			value[i] = withUnknowns(value[i])
		}
	case inputs:
		for key := range value {
			value[key] = withUnknowns(value[key])
		}
	}
	return value
}

// `make lint` compiles the examples. This test holds their values against the provider's own rules.
func TestEveryExamplePassesTheCheck(t *testing.T) {
	for token, described := range publishedSchema(t).Resources {
		for _, match := range yamlExample.FindAllStringSubmatch(described.Description, -1) {
			var example struct {
				Resources map[string]struct {
					Type       string
					Properties inputs
				}
			}
			require.NoError(t, yaml.Unmarshal([]byte(match[1]), &example))
			require.NotEmpty(t, example.Resources, token)

			plugin, _ := newPlugin(t, "")
			for name, resource := range example.Resources {
				kind, isOurs := strings.CutPrefix(resource.Type, "minikube:")
				if !isOurs {
					continue
				}
				resp, err := plugin.Check(t.Context(), p.CheckRequest{
					Urn:    urn("dev", "minikube:index:"+kind, name),
					Inputs: properties(withUnknowns(resource.Properties).(inputs)),
				})
				require.NoError(t, err, token)
				assert.Empty(t, resp.Failures, "%s in the example of %s", name, token)
			}
		}
	}
}

func TestAResourceSaysHowToImportItUnlessItRefusesAnImport(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	for token, resource := range publishedSchema(t).Resources {
		_, err := plugin.Read(t.Context(), p.ReadRequest{Urn: urn("dev", token, "absent"), ID: "absent"})
		require.Error(t, err, token)
		canImport := !strings.Contains(err.Error(), "can't be imported")
		saysHow := strings.Contains(resource.Description, "\npulumi import "+token+" ")
		assert.Equal(t, canImport, saysHow, "%s: %v", token, err)
	}
}

func TestAClusterTakesEveryValueThatAnEditorOffers(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	spec := publishedSchema(t)
	for input, enum := range map[string]string{"addons": "Addon", "cni": "Cni", "gpus": "Gpus"} {
		members := spec.Types["minikube:index:"+enum].Enum
		require.NotEmpty(t, members, enum)
		for _, member := range members {
			given := inputs{"clusterName": "dev", input: member.Value}
			if input == "addons" {
				given[input] = list(member.Value)
			}
			resp, err := plugin.Check(t.Context(),
				p.CheckRequest{Urn: urn("dev", clusterToken, "dev"), Inputs: properties(given)})
			require.NoError(t, err)
			for _, failure := range resp.Failures {
				// Some addons need another input, or another driver.
				assert.NotRegexp(t, "is not (known|one of)", failure.Reason, member.Value)
			}
		}
	}
}
