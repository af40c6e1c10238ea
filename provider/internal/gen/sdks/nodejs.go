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

// generateNodeJS returns the Node.js SDK, in which an editor completes the values of open enums inside quotes.
func generateNodeJS(pkg *schema.Package) (files, error) {
	generated, err := nodejs.GeneratePackage(generator, pkg, nil, nil, false, nil)
	if err != nil {
		return nil, err
	}
	for name, content := range generated {
		generated[name] = bytes.ReplaceAll(content, reducedInput, completedInput)
	}
	return generated, nil
}
