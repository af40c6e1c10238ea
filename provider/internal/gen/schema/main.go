// Command schema writes the examples, schema.json and the reference page. Run it from the repository's root.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/pulumi-minikube/pulumi-minikube/provider"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/gen/examples"
)

func main() {
	if err := generate(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func generate() error {
	plugin, err := provider.New()
	if err != nil {
		return err
	}
	spec, err := p.GetSchema(context.Background(), provider.Name, provider.Version, plugin)
	if err != nil {
		return err
	}
	spec.PluginDownloadURL = provider.ReleaseURL
	if err := examples.Generate(&spec); err != nil {
		return err
	}

	encoded, err := json.MarshalIndent(spec, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile("schema.json", append(encoded, '\n'), 0o644); err != nil {
		return err
	}
	return os.WriteFile("docs/reference.md", reference(spec), 0o644)
}
