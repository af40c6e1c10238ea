package main

import (
	"bytes"

	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// TypeScript reduces `string | Enum` to `string`, and an editor then has no values to offer. `string & {}` takes every
// string too, and is not reduced. Outputs need no completion, and keep their types.
var (
	reducedInput   = []byte("pulumi.Input<string | enums.")
	completedInput = []byte("pulumi.Input<(string & {}) | enums.")
)

// The generator has no setting for the release of Node.js, so the engines go into its package.json, before the scripts.
var (
	scripts           = []byte(`    "scripts": {`)
	enginesAndScripts = []byte(`    "engines": {
        "node": ">=26"
    },
    "scripts": {`)
)

// generateNodeJS returns the Node.js SDK, in which an editor completes the values of open enums inside quotes.
func generateNodeJS(pkg *schema.Package) (files, error) {
	if err := chooseCompiler(pkg); err != nil {
		return nil, err
	}
	generated, err := nodejs.GeneratePackage(generator, pkg, nil, nil, false, nil)
	if err != nil {
		return nil, err
	}
	for name, content := range generated {
		generated[name] = bytes.ReplaceAll(content, reducedInput, completedInput)
	}
	generated["package.json"] = bytes.Replace(generated["package.json"], scripts, enginesAndScripts, 1)
	return generated, nil
}

// chooseCompiler sets the releases of TypeScript and of Node.js's types that compile the npm package. They stay out of
// the schema, because each release of Pulumi writes a tsconfig.json that suits its own choice of compiler.
func chooseCompiler(pkg *schema.Package) error {
	if err := pkg.ImportLanguages(map[string]schema.Language{"nodejs": nodejs.Importer}); err != nil {
		return err
	}
	info := pkg.Language["nodejs"].(nodejs.NodePackageInfo)
	// @pulumi/pulumi does not accept TypeScript 7.
	info.TypeScriptVersion = "^6.0.3"
	info.DevDependencies = map[string]string{"@types/node": "^26.6.13"}
	pkg.Language["nodejs"] = info
	return nil
}
