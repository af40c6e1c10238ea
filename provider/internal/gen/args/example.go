package main

import (
	"bytes"
	"fmt"
	"os"
)

const (
	indexPage   = "docs/_index.md"
	chooserTag  = "{{< chooser"
	chooserEnds = "{{< /chooser >}}\n"
)

// writeExample puts the programs that the tests run into the Cluster's description, and at the end of the index page.
func writeExample() error {
	description := bytes.NewBufferString("{{% examples %}}\n## Example Usage\n\n{{% example %}}\n### A cluster with a web Deployment\n\n")
	written, err := os.ReadFile(indexPage)
	if err != nil {
		return err
	}
	written, _, _ = bytes.Cut(written, []byte(chooserTag))
	index := bytes.NewBuffer(append(written, chooserTag+` language "typescript,python,go,yaml" >}}`+"\n"...))
	for _, example := range [][2]string{{"typescript", "index.ts"}, {"python", "__main__.py"}, {"go", "main.go"}, {"yaml", "Pulumi.yaml"}} {
		program, err := os.ReadFile("examples/" + example[0] + "/" + example[1])
		if err != nil {
			return err
		}
		block := fmt.Sprintf("```%s\n%s```\n", example[0], program)
		description.WriteString(block)
		index.WriteString("{{% choosable language " + example[0] + " %}}\n\n" + block + "\n{{% /choosable %}}\n")
	}
	description.WriteString("{{% /example %}}\n{{% /examples %}}\n")
	index.WriteString(chooserEnds)
	if err := os.WriteFile(indexPage, index.Bytes(), 0o644); err != nil {
		return err
	}
	return os.WriteFile("provider/resources/cluster/example.md", description.Bytes(), 0o644)
}
