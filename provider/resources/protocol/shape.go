package protocol

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// providerPrefix marks a source of an output that is a setting of the provider, and no input of the resource.
const providerPrefix = "provider."

// Shape describes the inputs and outputs of a resource or a function. It is read from the tags of their structs.
//
// Each output says what it can give away. With `provider:"secret"` it is always secret. With `from:"a,b"` it is
// secret when the input a or b is, and `from:"provider.a"` names a setting of the provider. `from:"-"` is for an
// output that tells nothing of any input.
type Shape struct {
	inputs  map[string]reflect.StructField
	outputs map[string]reflect.StructField
}

// ShapeOf returns the shape that has those inputs and outputs.
func ShapeOf[Args, State any]() Shape {
	return Shape{inputs: propertiesOf(reflect.TypeFor[Args]()), outputs: propertiesOf(reflect.TypeFor[State]())}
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

// Echoed returns the inputs that have no output of the same name in the state's struct.
func (s Shape) Echoed() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.inputs)), func(name string) bool {
		_, isOutput := s.outputs[name]
		return isOutput
	})
}

func (s Shape) alwaysSecret(output string) bool {
	return slices.Contains(strings.Split(s.outputs[output].Tag.Get("provider"), ","), "secret")
}

// sources returns the inputs and settings from which an output is derived.
func (s Shape) sources(output string) []string {
	tag := s.outputs[output].Tag.Get("from")
	if tag == "" || tag == "-" {
		return nil
	}
	return strings.Split(tag, ",")
}

// Mistakes lists the outputs whose tags are missing or wrong. Config is the struct of the provider's settings.
func Mistakes[Config any](s Shape) []string {
	settings := propertiesOf(reflect.TypeFor[Config]())
	var mistakes []string
	for _, output := range slices.Sorted(maps.Keys(s.outputs)) {
		if s.alwaysSecret(output) {
			continue
		}
		_, isInput := s.inputs[output]
		if s.outputs[output].Tag.Get("from") == "" {
			mistakes = append(mistakes, fmt.Sprintf(`%s needs a tag from:"INPUT,INPUT", or from:"-"`, output))
		} else if isInput && !slices.Contains(s.sources(output), output) {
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
