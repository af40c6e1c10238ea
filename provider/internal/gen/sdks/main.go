// Command sdks writes the Go, Node.js and Python SDKs from schema.json. Run it from the
// repository's root.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

const generator = "pulumi-minikube's generator"

// files holds each file's content by its path in an SDK's folder.
type files = map[string][]byte

// languages maps each SDK's folder to the function that returns all its files.
var languages = map[string]func(*schema.Package) (files, error){
	goFolder:     generateGo,
	"sdk/nodejs": generateNodeJS,
	"sdk/python": func(pkg *schema.Package) (files, error) { return python.GeneratePackage(generator, pkg, nil, nil) },
}

// copiedFiles maps each file that every SDK gets to its source in the repository.
var copiedFiles = map[string]string{"README.md": "sdk/README.md", "LICENSE": "LICENSE"}

func main() {
	for folder := range languages {
		if err := generate(folder); err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", folder, err)
			os.Exit(1)
		}
	}
}

// generate replaces the folder with a newly generated SDK.
func generate(folder string) error {
	// Generators change the package that they are given, so each gets its own.
	pkg, err := bindSchema()
	if err != nil {
		return err
	}
	generated, err := languages[folder](pkg)
	if err != nil {
		return err
	}
	for name, source := range copiedFiles {
		content, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		generated[name] = content
	}
	return replaceFolder(folder, generated)
}

// replaceFolder removes the folder, and writes it again with just those files.
func replaceFolder(folder string, contents files) error {
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	for name, content := range contents {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// bindSchema reads schema.json into the form that Pulumi's generators take.
func bindSchema() (*schema.Package, error) {
	data, err := os.ReadFile("schema.json")
	if err != nil {
		return nil, err
	}
	var spec schema.PackageSpec
	if err := json.Unmarshal(data, &spec); err != nil {
		return nil, err
	}
	// Only a release has a plugin to download, so the URL is empty unless the release's build sets it.
	spec.PluginDownloadURL = os.Getenv("PLUGIN_DOWNLOAD_URL")

	pkg, diagnostics, err := schema.BindSpec(spec, schema.NewNullLoader(), schema.ValidationOptions{})
	if err != nil {
		return nil, err
	}
	if diagnostics.HasErrors() {
		return nil, diagnostics
	}
	return pkg, nil
}
