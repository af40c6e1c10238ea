package provider

import (
	"encoding/json"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func publishedSchema(t *testing.T) schema.PackageSpec {
	content, err := os.ReadFile("../schema.json")
	require.NoError(t, err)
	var spec schema.PackageSpec
	require.NoError(t, json.Unmarshal(content, &spec))
	return spec
}

// leastInputs returns the fewest inputs that pass a resource's check.
func leastInputs(token string) inputs {
	given := inputs{"clusterName": "dev"}
	maps.Copy(given, map[string]inputs{
		imageToken:       {"name": "app:dev"},
		forwardToken:     {"service": "web", "port": 80},
		hostServiceToken: {"service": "web", "port": 80},
		snapshotToken:    {"path": "dev.snapshot"},
		restoreToken:     {"path": "dev.snapshot"},
	}[token])
	if token == registryToken {
		delete(given, "clusterName")
	}
	return given
}

// badValue is a value with one mistake at any depth. reason is a pattern that its refusal must match.
type badValue struct {
	value  any
	reason string
}

// badValues returns a value for each place in the type where a null or a number that is no integer can stand.
func badValues(spec schema.PackageSpec, kind schema.TypeSpec) []badValue {
	var all []badValue
	nest := func(inner schema.TypeSpec, wrap func(any) any) {
		for _, bad := range badValues(spec, inner) {
			all = append(all, badValue{wrap(bad.value), bad.reason})
		}
	}
	objectOf := func(kind schema.TypeSpec) map[string]schema.PropertySpec {
		return spec.Types[strings.TrimPrefix(kind.Ref, "#/types/")].Properties
	}
	isInteger := func(kind schema.TypeSpec) bool { return kind.Type == "integer" }
	switch {
	case isInteger(kind) || slices.ContainsFunc(kind.OneOf, isInteger):
		for _, number := range []float64{1.5, 4096.5, 1<<32 + 80, 1<<64 + 1<<12, -1e300, math.Inf(1), math.NaN()} {
			all = append(all, badValue{number, "whole number|number of a TCP port"})
		}
	case kind.Items != nil && kind.Items.Ref != "pulumi.json#/Any":
		all = append(all, badValue{list(nil), "entry 0 is null"}, badValue{list(unknown, nil), "entry 1 is null"})
		nest(*kind.Items, func(value any) any { return list(value) })
	case kind.AdditionalProperties != nil:
		// The key is an addon's name, because addonSettings is the only map whose keys are checked.
		// A null in place of an object is one with no field set.
		const key = "metallb"
		if objectOf(*kind.AdditionalProperties) == nil {
			all = append(all, badValue{inputs{key: nil}, key + `"? is null`})
		}
		nest(*kind.AdditionalProperties, func(value any) any { return inputs{key: value} })
	default:
		for name, field := range objectOf(kind) {
			nest(field.TypeSpec, func(value any) any { return inputs{name: value} })
		}
	}
	return all
}

func TestNoInputTakesANullEntryOrANumberThatIsNoInteger(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	spec := publishedSchema(t)
	tried := 0
	for token, resource := range spec.Resources {
		require.Empty(t, failures(t, plugin, token, leastInputs(token)), token)
		for name, input := range resource.InputProperties {
			for _, bad := range badValues(spec, input.TypeSpec) {
				tried++
				for _, secret := range []bool{false, true} {
					given := leastInputs(token)
					given[name] = propertyOf(bad.value).WithSecret(secret)
					want := "(?m)^(: )?" + name + ": "
					if secret {
						want = "(?m)^: " + name + ": " // Pulumi prints the value of a property that a failure names
					}
					refusal := failures(t, plugin, token, given)
					assert.Regexp(t, want+".*("+bad.reason+")", refusal, "%s: %v", token, given)
				}
			}
		}
	}
	require.Greater(t, tried, 100)
}

func TestEveryOptionalInputMayBeNullAndEveryInputUnknown(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	for token, resource := range publishedSchema(t).Resources {
		for name := range resource.InputProperties {
			given := leastInputs(token)
			if given[name] == nil {
				given[name] = nil
				assert.Empty(t, failures(t, plugin, token, given), "%s: %v", token, given)
			}
			given[name] = unknown
			assert.Empty(t, failures(t, plugin, token, given), "%s: %v", token, given)
		}
	}
}

func TestATriggerMayBeNull(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	for _, token := range []string{snapshotToken, restoreToken} {
		given := leastInputs(token)
		given["triggers"] = list(nil, 1.5, inputs{"a": nil}, list(nil))
		require.Empty(t, failures(t, plugin, token, given))
	}
}

func TestAnIntegerMayComeAsText(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	given := properties(inputs{"clusterName": "dev", "nodeCount": property.New(" 2\n").WithSecret(true)})
	resp, err := plugin.Check(t.Context(), p.CheckRequest{Urn: urn("dev", nodePoolToken, "dev"), Inputs: given})
	require.NoError(t, err)
	require.Empty(t, resp.Failures)
	require.Equal(t, property.New(2.0).WithSecret(true), resp.Inputs.Get("nodeCount"))

	refused := failures(t, plugin, nodePoolToken, inputs{"clusterName": "dev", "nodeCount": "two"})
	require.Equal(t, "nodeCount: must be a whole number\n", refused)
}
