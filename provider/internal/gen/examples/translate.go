package examples

import (
	"context"
	"fmt"
	"strings"

	"github.com/blang/semver"
	"github.com/hashicorp/hcl/v2"
	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/hcl2/syntax"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/pcl"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// generators lists the generators behind `pulumi convert`, each with the file that it writes the program to.
var generators = []struct {
	language, file string
	generate       func(*pcl.Program) (map[string][]byte, hcl.Diagnostics, error)
}{
	{"typescript", "index.ts", nodejs.GenerateProgram},
	{"python", "__main__.py", python.GenerateProgram},
	{"go", "main.go", gogen.GenerateProgram},
}

// translator translates YAML programs that use only this provider. It is also the schema.Loader for them.
type translator struct {
	spec schema.PackageSpec
}

// translate returns the program in every language. It fails if the program does not fit the schema.
func (t *translator) translate(yamlCode string) ([]program, error) {
	pclCode, err := toPCL(yamlCode)
	if err != nil {
		return nil, err
	}

	var programs []program
	for _, generator := range generators {
		// Generators change the program that they are given, so each gets its own.
		bound, err := t.bind(pclCode)
		if err != nil {
			return nil, err
		}
		files, diagnostics, err := generator.generate(bound)
		if err != nil {
			return nil, err
		}
		if len(diagnostics) > 0 {
			return nil, diagnostics
		}
		code := string(files[generator.file])
		if generator.language == "go" {
			code = t.withLookupNames(code)
		}
		programs = append(programs, program{language: generator.language, code: code})
	}
	return append(programs, program{language: "yaml", code: yamlCode}), nil
}

// withLookupNames corrects the names of functions in a Go program. The SDK calls getCluster LookupCluster, because
// GetCluster reads the resource. Pulumi's program generator misses that in a package's top module.
func (t *translator) withLookupNames(goCode string) string {
	for token := range t.spec.Resources {
		name := strings.TrimPrefix(token, "minikube:index:")
		goCode = strings.ReplaceAll(goCode, "minikube.Get"+name+"Output", "minikube.Lookup"+name+"Output")
	}
	return goCode
}

// bind parses a program in PCL, and checks its names and types against the schema.
func (t *translator) bind(pclCode string) (*pcl.Program, error) {
	parser := syntax.NewParser()
	if err := parser.ParseFile(strings.NewReader(pclCode), "PCL"); err != nil {
		return nil, err
	}
	if len(parser.Diagnostics) > 0 {
		return nil, parser.Diagnostics
	}

	bound, diagnostics, err := pcl.BindProgram(parser.Files, t, pcl.PreferOutputVersionedInvokes)
	if err != nil {
		return nil, err
	}
	if len(diagnostics) > 0 {
		return nil, diagnostics
	}
	return bound, nil
}

// LoadPackage is part of schema.Loader.
func (t *translator) LoadPackage(name string, _ *semver.Version) (*schema.Package, error) {
	if name != t.spec.Name {
		return nil, fmt.Errorf("an example can use only the package %s, and not %s", t.spec.Name, name)
	}
	pkg, diagnostics, err := schema.BindSpec(t.spec, schema.NewNullLoader(), schema.ValidationOptions{})
	if err != nil {
		return nil, err
	}
	if diagnostics.HasErrors() {
		return nil, diagnostics
	}
	return pkg, nil
}

// LoadPackageV2 is part of schema.Loader.
func (t *translator) LoadPackageV2(_ context.Context, descriptor *schema.PackageDescriptor) (*schema.Package, error) {
	return t.LoadPackage(descriptor.Name, descriptor.Version)
}
