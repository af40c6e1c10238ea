package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

const (
	indexPage       = "docs/_index.md"
	descriptionFile = "provider/resources/cluster/example.md"
	// chooserStart begins the generated end of the index page. What comes before it is written by hand.
	chooserStart = "{{< chooser"
)

// examples lists the programs in the folder examples, which the tests run. Each language has its own folder.
var examples = []struct{ language, file string }{
	{"typescript", "index.ts"},
	{"python", "__main__.py"},
	{"go", "main.go"},
	{"yaml", "Pulumi.yaml"},
}

// writeExample copies the example programs into the Cluster's description, and to the end of the index page. Both use
// the markup of Pulumi's registry for a choice of language.
func writeExample() error {
	oldIndex, err := os.ReadFile(indexPage)
	if err != nil {
		return err
	}
	handWritten, _, _ := bytes.Cut(oldIndex, []byte(chooserStart))

	var index bytes.Buffer
	index.Write(handWritten)
	index.WriteString(chooserStart + ` language "typescript,python,go,yaml" >}}` + "\n")

	var description bytes.Buffer
	description.WriteString("{{% examples %}}\n## Example Usage\n\n")
	description.WriteString("{{% example %}}\n### A cluster with a web Deployment\n\n")

	for _, example := range examples {
		program, err := os.ReadFile(filepath.Join("examples", example.language, example.file))
		if err != nil {
			return err
		}
		codeBlock := fmt.Sprintf("```%s\n%s```\n", example.language, program)

		description.WriteString(codeBlock)
		index.WriteString("{{% choosable language " + example.language + " %}}\n\n")
		index.WriteString(codeBlock)
		index.WriteString("\n{{% /choosable %}}\n")
	}

	index.WriteString("{{< /chooser >}}\n")
	description.WriteString("{{% /example %}}\n{{% /examples %}}\n")

	if err := os.WriteFile(indexPage, index.Bytes(), 0o644); err != nil {
		return err
	}
	return os.WriteFile(descriptionFile, description.Bytes(), 0o644)
}
