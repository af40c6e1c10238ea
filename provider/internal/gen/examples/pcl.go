package examples

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// This file rewrites a Pulumi YAML program in PCL, the language that Pulumi's program generators read. It knows only
// the part of Pulumi YAML that examples need. Pulumi's own converter does not compile with the release of Pulumi's
// library that the provider links.

// declarations maps each section of a YAML program to the function that writes one of its entries in PCL.
var declarations = map[string]func(name string, value *yaml.Node) (string, error){
	"config":    configBlock,
	"variables": invocation,
	"resources": resourceBlock,
	"outputs":   outputBlock,
}

// toPCL returns the program in PCL.
func toPCL(yamlCode string) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(yamlCode), &document); err != nil {
		return "", err
	}
	sections, err := fields(document.Content[0], "config", "variables", "resources", "outputs")
	if err != nil {
		return "", err
	}

	var code strings.Builder
	for section := range entries(document.Content[0]) {
		for name, value := range entries(sections[section]) {
			declaration, err := declarations[section](name, value)
			if err != nil {
				return "", err
			}
			code.WriteString(declaration + "\n")
		}
	}
	return code.String(), nil
}

func configBlock(name string, config *yaml.Node) (string, error) {
	field, err := fields(config, "type", "default", "secret")
	if err != nil {
		return "", err
	}
	var body strings.Builder
	for key, value := range entries(config) {
		if key != "type" {
			body.WriteString(key + " = " + expression(value) + "\n")
		}
	}
	kind := strings.Replace(field["type"].Value, "integer", "int", 1)
	return fmt.Sprintf("config %q %q {\n%s}", name, kind, body.String()), nil
}

// invocation writes a variable, which must be the call of a function.
func invocation(name string, variable *yaml.Node) (string, error) {
	field, err := fields(variable, "fn::invoke")
	if err != nil {
		return "", err
	}
	call, err := fields(field["fn::invoke"], "function", "arguments")
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s = invoke(%q, {\n%s})", name, token(call["function"]), attributes(call["arguments"])), nil
}

func resourceBlock(name string, resource *yaml.Node) (string, error) {
	field, err := fields(resource, "type", "properties", "options")
	if err != nil {
		return "", err
	}
	body := attributes(field["properties"])
	if !field["options"].IsZero() {
		body += "options {\n" + attributes(field["options"]) + "}\n"
	}
	return fmt.Sprintf("resource %q %q {\n%s}", name, token(field["type"]), body), nil
}

func outputBlock(name string, value *yaml.Node) (string, error) {
	return fmt.Sprintf("output %q {\nvalue = %s\n}", name, expression(value)), nil
}

// token spells out a type as YAML shortens it, such as "minikube:Cluster".
func token(shortType *yaml.Node) string {
	return strings.Replace(shortType.Value, "minikube:", "minikube:index:", 1)
}

// attributes writes a line for each entry of a mapping.
func attributes(mapping *yaml.Node) string {
	var lines strings.Builder
	for key, value := range entries(mapping) {
		if !identifier.MatchString(key) {
			key = strconv.Quote(key)
		}
		lines.WriteString(key + " = " + expression(value) + "\n")
	}
	return lines.String()
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z]\w*$`)
	// wholeReference matches a string that is only a reference. Inside a longer string, PCL has YAML's syntax for one.
	wholeReference = regexp.MustCompile(`^\$\{([^}]+)\}$`)
)

func expression(value *yaml.Node) string {
	switch {
	case value.Kind == yaml.MappingNode:
		return "{\n" + attributes(value) + "}"
	case value.Kind == yaml.SequenceNode:
		var items []string
		for _, item := range value.Content {
			items = append(items, expression(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case value.ShortTag() != "!!str":
		return value.Value
	case wholeReference.MatchString(value.Value):
		return wholeReference.FindStringSubmatch(value.Value)[1]
	}
	return strconv.Quote(value.Value)
}

// entries yields the keys and values of a mapping in their order.
func entries(mapping *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			if !yield(mapping.Content[i].Value, mapping.Content[i+1]) {
				return
			}
		}
	}
}

// fields returns a mapping's value for each known key, which is an empty node if the key is absent. It refuses other
// keys, since the translations would silently lack them.
func fields(mapping *yaml.Node, known ...string) (map[string]*yaml.Node, error) {
	values := map[string]*yaml.Node{}
	for _, key := range known {
		values[key] = &yaml.Node{}
	}
	for key, value := range entries(mapping) {
		if !slices.Contains(known, key) {
			return nil, fmt.Errorf("line %d: %q can't be translated; use only %s",
				value.Line, key, strings.Join(known, ", "))
		}
		values[key] = value
	}
	return values, nil
}
