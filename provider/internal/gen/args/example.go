package main

import (
	"bytes"
	"fmt"
	"os"
)

// writeExample puts the programs that the tests run into the Cluster's description.
func writeExample() error {
	page := bytes.NewBufferString("{{% examples %}}\n## Example Usage\n\n{{% example %}}\n### A cluster with a web Deployment\n\n")
	for _, example := range [][2]string{{"typescript", "index.ts"}, {"python", "__main__.py"}, {"go", "main.go"}, {"yaml", "Pulumi.yaml"}} {
		program, err := os.ReadFile("examples/" + example[0] + "/" + example[1])
		if err != nil {
			return err
		}
		fmt.Fprintf(page, "```%s\n%s```\n", example[0], program)
	}
	page.WriteString("{{% /example %}}\n{{% /examples %}}\n")
	return os.WriteFile("provider/cluster_example.md", page.Bytes(), 0o644)
}
