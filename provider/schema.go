package provider

import (
	"context"
	"encoding/json"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// EchoDescription is the description of each output that only repeats an input.
const EchoDescription = "The input of that name, as given."

type schemaFunc = func(context.Context, p.GetSchemaRequest) (p.GetSchemaResponse, error)

// withSchemaPatches returns a GetSchema method that adds to infer's schema what infer can't express.
func withSchemaPatches(inferSchema schemaFunc, resources []protocol.Definition) schemaFunc {
	return func(ctx context.Context, req p.GetSchemaRequest) (p.GetSchemaResponse, error) {
		resp, err := inferSchema(ctx, req)
		if err != nil {
			return p.GetSchemaResponse{}, err
		}
		var spec schema.PackageSpec
		if err := json.Unmarshal([]byte(resp.Schema), &spec); err != nil {
			return p.GetSchemaResponse{}, err
		}

		for _, resource := range resources {
			// The patch comes first, so that an echo gets the patched type of its input.
			if resource.PatchSchema != nil {
				resource.PatchSchema(&spec)
			}
			addEchoes(&spec, resource)
		}

		encoded, err := json.Marshal(spec)
		if err != nil {
			return p.GetSchemaResponse{}, err
		}
		return p.GetSchemaResponse{Schema: string(encoded)}, nil
	}
}

// addEchoes declares an output for each input of the resource that has no output of the same name.
func addEchoes(spec *schema.PackageSpec, resource protocol.Definition) {
	resourceSpec := spec.Resources[string(resource.Token)]
	for _, name := range resource.Shape.Echoed() {
		output := resourceSpec.InputProperties[name]
		output.Description = EchoDescription
		resourceSpec.Properties[name] = output
	}
}
