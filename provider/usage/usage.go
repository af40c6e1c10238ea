// Package usage adds the sections "Example Usage" and "Import" to the descriptions in the schema, from where they reach
// editors and Pulumi's registry. `make schema` writes them from the files in internal/gen/examples/sources.
package usage

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// Start is Pulumi's markup for the beginning of the examples, which come before "Import".
const Start = "{{% examples %}}"

//go:embed generated
var generated embed.FS

type schemaFunc = func(context.Context, p.GetSchemaRequest) (p.GetSchemaResponse, error)

// With returns a GetSchema method that adds the generated sections to the schema of getSchema.
func With(getSchema schemaFunc) schemaFunc {
	return func(ctx context.Context, req p.GetSchemaRequest) (p.GetSchemaResponse, error) {
		resp, err := getSchema(ctx, req)
		if err != nil {
			return p.GetSchemaResponse{}, err
		}
		var spec schema.PackageSpec
		if err := json.Unmarshal([]byte(resp.Schema), &spec); err != nil {
			return p.GetSchemaResponse{}, err
		}
		if err := Set(&spec, readGenerated); err != nil {
			return p.GetSchemaResponse{}, err
		}

		encoded, err := json.Marshal(spec)
		if err != nil {
			return p.GetSchemaResponse{}, err
		}
		return p.GetSchemaResponse{Schema: string(encoded)}, nil
	}
}

// readGenerated returns the embedded sections of a resource or function. A new one has none yet when the generator asks
// for the schema.
func readGenerated(name string) (string, error) {
	sections, err := generated.ReadFile("generated/" + name + ".md")
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(sections), err
}

// Set gives each resource and function the sections that sectionsOf returns for its name, such as "Cluster", in place
// of those that it has. An empty result leaves the description as it is.
func Set(spec *schema.PackageSpec, sectionsOf func(name string) (string, error)) error {
	var failures []error
	describe := func(token, description string) string {
		_, name, _ := strings.CutLast(token, ":")
		sections, err := sectionsOf(name)
		failures = append(failures, err)
		if sections == "" {
			return description
		}
		return Strip(description) + "\n\n" + sections
	}

	for token, resource := range spec.Resources {
		resource.Description = describe(token, resource.Description)
		spec.Resources[token] = resource
	}
	for token, function := range spec.Functions {
		function.Description = describe(token, function.Description)
		spec.Functions[token] = function
	}
	return errors.Join(failures...)
}

// Strip returns a description without the sections.
func Strip(description string) string {
	before, _, _ := strings.Cut(description, Start)
	return strings.TrimSpace(before)
}
