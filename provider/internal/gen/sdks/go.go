package main

import (
	"os"
	"path/filepath"

	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// goFolder is the root of the Go SDK's module. `pulumi package add` gives the SDK that it generates the module path of
// this folder. With any other path, a project that has both SDKs would find the package in two modules.
const goFolder = "sdk/go"

// generateGo returns the Go SDK, with the module's files as they are. `go mod tidy` keeps those up to date.
func generateGo(pkg *schema.Package) (files, error) {
	generated, err := gogen.GeneratePackage(generator, pkg, nil)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join(goFolder, name))
		if err != nil {
			return nil, err
		}
		generated[name] = content
	}
	return generated, nil
}
