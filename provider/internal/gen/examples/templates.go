package examples

import (
	"os"
	"path/filepath"
	"strings"
)

const (
	indexPage = "docs/_index.md"
	// chooserStart begins the generated end of the index page. What comes before it is written by hand.
	chooserStart = "{{< chooser"
)

// templateFiles lists the programs of the templates, which the tests run. Each language has its own folder in examples.
var templateFiles = []struct{ language, file string }{
	{"typescript", "index.ts"},
	{"python", "__main__.py"},
	{"go", "main.go"},
	{"yaml", "Pulumi.yaml"},
}

// readTemplates returns the templates' program in each language.
func readTemplates() ([]program, error) {
	var programs []program
	for _, template := range templateFiles {
		code, err := os.ReadFile(filepath.Join("examples", template.language, template.file))
		if err != nil {
			return nil, err
		}
		programs = append(programs, program{language: template.language, code: string(code)})
	}
	return programs, nil
}

// writeIndex copies the programs to the end of the index page, with the markup of Pulumi's registry for a choice of
// language.
func writeIndex(programs []program) error {
	oldIndex, err := os.ReadFile(indexPage)
	if err != nil {
		return err
	}
	handWritten, _, _ := strings.Cut(string(oldIndex), chooserStart)

	var index strings.Builder
	index.WriteString(handWritten)
	index.WriteString(chooserStart + ` language "typescript,python,go,yaml" >}}` + "\n")
	for _, program := range programs {
		index.WriteString("{{% choosable language " + program.language + " %}}\n\n")
		index.WriteString(program.codeBlock())
		index.WriteString("\n{{% /choosable %}}\n")
	}
	index.WriteString("{{< /chooser >}}\n")
	return os.WriteFile(indexPage, []byte(index.String()), 0o644)
}
