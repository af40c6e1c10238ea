// Package examples generates the examples of each resource and function in TypeScript, Python, Go and YAML.
//
// Their one source is the file sources/NAME.md. It has one or more examples, and each is a "### " heading, some text
// and a program in a yaml block. If the resource can be imported, the file ends with a section "## Import".
package examples

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/pulumi-minikube/pulumi-minikube/provider/usage"
)

// These paths are relative to the repository's root.
const (
	sourceFolder    = "provider/internal/gen/examples/sources"
	generatedFolder = "provider/usage/generated"
	// clusterFile takes the Cluster's sections, which its own package embeds.
	clusterFile = "provider/resources/cluster/example.md"
)

// Generate puts the sections "Example Usage" and "Import" into the spec's descriptions, and writes them to the files
// that the plugin embeds. It also copies the templates to the index page.
func Generate(spec *schema.PackageSpec) error {
	templates, err := readTemplates()
	if err != nil {
		return err
	}
	if err := writeIndex(templates); err != nil {
		return err
	}

	translator := &translator{spec: *spec}
	return usage.Set(spec, func(name string) (string, error) {
		source, err := readSource(sourceFolder, name, translator)
		if err != nil {
			return "", err
		}

		destination := filepath.Join(generatedFolder, name+".md")
		if name == "Cluster" {
			destination = clusterFile
			source.examples = append(source.examples, example{
				introduction: "### A cluster with a web Deployment",
				programs:     templates,
			})
		}
		sections := source.render()
		return sections, os.WriteFile(destination, []byte(sections), 0o644)
	})
}

// source is what one file of the folder sources has.
type source struct {
	examples []example
	// importSection starts with its heading. It is empty for what can't be imported.
	importSection string
}

// example is one task, with its program in each language.
type example struct {
	// introduction is the heading and the text.
	introduction string
	programs     []program
}

type program struct{ language, code string }

func (p program) codeBlock() string {
	return "```" + p.language + "\n" + strings.TrimSpace(p.code) + "\n```\n"
}

// readSource reads and translates the examples of the resource or function with that name.
func readSource(folder, name string, translator *translator) (source, error) {
	path := filepath.Join(folder, name+".md")
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return source{}, fmt.Errorf("%s has no example. Write one in YAML in %s, as Forward.md there does", name, path)
	}
	if err != nil {
		return source{}, err
	}

	const importHeading = "## Import\n"
	var result source
	text, importText, canImport := strings.Cut(string(content), "\n"+importHeading)
	if canImport {
		result.importSection = importHeading + importText
	}

	for section := range strings.SplitSeq(text, "\n### ") {
		example, err := parseExample("### "+strings.TrimPrefix(section, "### "), name, translator)
		if err != nil {
			return source{}, fmt.Errorf("%s: example %d: %w", path, len(result.examples)+1, err)
		}
		result.examples = append(result.examples, example)
	}
	return result, nil
}

// parseExample translates one section of a source. Its program must use the resource or function with that name.
func parseExample(section, name string, translator *translator) (example, error) {
	introduction, rest, _ := strings.Cut(section, "```yaml\n")
	code, after, hasBlock := strings.Cut(rest, "```")
	if !hasBlock || strings.TrimSpace(after) != "" {
		return example{}, errors.New("it must end with its program, in one yaml block")
	}
	if !strings.Contains(code, ": minikube:"+name+"\n") {
		return example{}, fmt.Errorf("its program does not use minikube:%s", name)
	}

	programs, err := translator.translate(code)
	if err != nil {
		return example{}, err
	}
	return example{introduction: strings.TrimSpace(introduction), programs: programs}, nil
}

// render returns the sections in Pulumi's markup, from which each SDK takes the programs in its own language.
func (s source) render() string {
	var text strings.Builder
	text.WriteString(usage.Start + "\n## Example Usage\n\n")
	for _, example := range s.examples {
		text.WriteString("{{% example %}}\n" + example.introduction + "\n\n")
		for _, program := range example.programs {
			text.WriteString(program.codeBlock())
		}
		text.WriteString("{{% /example %}}\n")
	}
	text.WriteString("{{% /examples %}}\n")
	if s.importSection != "" {
		text.WriteString("\n" + s.importSection)
	}
	return text.String()
}
