package protocol

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// providerPrefix starts a name in a `from` tag that means a setting of the provider, and not an input.
const providerPrefix = "provider."

// Shape describes the inputs and outputs of a resource or a function. It is read from the tags of their structs.
//
// Each output needs one of these tags, which says when it is secret:
//
//	provider:"secret"    always
//	from:"a,b"           when the input a or b is secret
//	from:"provider.a"    when the provider's setting a is secret
//	from:"-"             never, because it reveals nothing of any input
//
// An output that can repeat the input of another resource also has the tag quotes:"others". It is then secret when it
// repeats a secret that the provider has seen.
type Shape struct {
	inputs  map[string]reflect.StructField
	outputs map[string]reflect.StructField
}

// ShapeOf returns the shape whose inputs are the fields of Args, and whose outputs are the fields of State.
func ShapeOf[Args, State any]() Shape {
	return Shape{
		inputs:  propertiesOf(reflect.TypeFor[Args]()),
		outputs: propertiesOf(reflect.TypeFor[State]()),
	}
}

// propertiesOf returns a struct's fields by their names in Pulumi.
func propertiesOf(structType reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(structType) {
		name, _, _ := strings.Cut(field.Tag.Get("pulumi"), ",")
		if name != "" {
			fields[name] = field
		}
	}
	return fields
}

// Echoed returns the sorted names of the inputs that have no output of the same name in the state's struct.
func (s Shape) Echoed() []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(s.inputs)) {
		if _, isOutput := s.outputs[name]; !isOutput {
			names = append(names, name)
		}
	}
	return names
}

func (s Shape) alwaysSecret(output string) bool {
	tag := s.outputs[output].Tag.Get("provider")
	return slices.Contains(strings.Split(tag, ","), "secret")
}

func (s Shape) quotesOthers(output string) bool {
	return s.outputs[output].Tag.Get("quotes") == "others"
}

// sources returns the inputs and settings from which an output is derived.
func (s Shape) sources(output string) []string {
	tag := s.outputs[output].Tag.Get("from")
	if tag == "" || tag == "-" {
		return nil
	}
	return strings.Split(tag, ",")
}

// TagMistakes describes each output whose `from` tag is missing or wrong. A test calls it for every resource. Config is
// the struct of the provider's settings.
func TagMistakes[Config any](s Shape) []string {
	settings := propertiesOf(reflect.TypeFor[Config]())

	var mistakes []string
	for _, output := range slices.Sorted(maps.Keys(s.outputs)) {
		if s.alwaysSecret(output) {
			continue
		}

		_, isInput := s.inputs[output]
		switch {
		case s.outputs[output].Tag.Get("from") == "":
			mistakes = append(mistakes, fmt.Sprintf(`%s needs a tag from:"INPUT,INPUT", or from:"-"`, output))
		case isInput && !slices.Contains(s.sources(output), output):
			mistakes = append(mistakes, fmt.Sprintf("%s does not name the input of the same name", output))
		}

		for _, source := range s.sources(output) {
			name, isSetting := strings.CutPrefix(source, providerPrefix)
			known := s.inputs
			if isSetting {
				known = settings
			}
			if _, found := known[name]; !found {
				mistakes = append(mistakes, fmt.Sprintf("%s names %s, which does not exist", output, source))
			}
		}
	}
	return mistakes
}
