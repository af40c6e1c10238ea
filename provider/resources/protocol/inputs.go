package protocol

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// prepareInputs readies a program's inputs for infer's decoder, which panics on a null in a list or a map, and cuts
// any number down to an integer. It refuses those, and reads an integer that configuration has given as text.
func (s Shape) prepareInputs(inputs property.Map) (property.Map, []p.CheckFailure) {
	var failures []p.CheckFailure
	for name, value := range inputs.AllStable {
		field, known := s.inputs[name]
		if !known {
			continue
		}
		walker := inputWalker{input: name}
		inputs = inputs.Set(name, walker.walk(value, field.Type, ""))
		failures = append(failures, walker.failures...)
	}
	return inputs, failures
}

// inputWalker goes through one input.
type inputWalker struct {
	input    string
	failures []p.CheckFailure
}

var (
	// untyped is the type of an input that a resource parses by itself.
	untyped = reflect.TypeFor[any]()
	// freeList is the type of a list such as triggers, in which a null is a value like any other.
	freeList = reflect.TypeFor[[]any]()
)

func (w *inputWalker) refuse(path, reason string) {
	w.failures = append(w.failures, p.CheckFailure{Property: w.input, Reason: strings.TrimSpace(path + " " + reason)})
}

// walk returns the value as the decoder needs it. path says where it is within the input, for messages.
func (w *inputWalker) walk(value property.Value, goType reflect.Type, path string) property.Value {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	switch {
	case value.IsNull() || value.IsComputed() || goType == freeList:
		return value
	case goType.Kind() == reflect.Int:
		return w.integer(value, path)
	case value.IsArray():
		return w.list(value, goType, path)
	case value.IsMap():
		return w.object(value, goType, path)
	}
	return value
}

func (w *inputWalker) list(value property.Value, goType reflect.Type, path string) property.Value {
	entryType := untyped
	if goType.Kind() == reflect.Slice {
		entryType = goType.Elem()
	}
	entries := value.AsArray().AsSlice()
	for i, entry := range entries {
		entryPath := fmt.Sprintf("%s entry %d", path, i)
		if entry.IsNull() {
			w.refuse(entryPath, options.NullEntry)
		}
		entries[i] = w.walk(entry, entryType, entryPath)
	}
	return property.WithGoValue(value, property.NewArray(entries))
}

// object takes a map or a struct. A null in a struct is a field that is not set.
func (w *inputWalker) object(value property.Value, goType reflect.Type, path string) property.Value {
	entries := value.AsMap().AsMap()
	for key, entry := range value.AsMap().AllStable {
		entryPath := fmt.Sprintf("%s %q", path, key)
		entryType := untyped
		switch goType.Kind() {
		case reflect.Map:
			entryType = goType.Elem()
			if entry.IsNull() {
				w.refuse(entryPath, options.NullEntry)
			}
		case reflect.Struct:
			if field, known := propertiesOf(goType)[key]; known {
				entryType = field.Type
			}
		}
		entries[key] = w.walk(entry, entryType, entryPath)
	}
	return property.WithGoValue(value, property.NewMap(entries))
}

func (w *inputWalker) integer(value property.Value, path string) property.Value {
	if value.IsString() {
		text := strings.TrimSpace(value.AsString())
		if text == "" {
			return property.Value{}
		}
		if number, err := strconv.Atoi(text); err == nil {
			value = property.WithGoValue(value, float64(number))
		}
	}
	switch {
	case !value.IsNumber() || value.AsNumber() != math.Trunc(value.AsNumber()):
		w.refuse(path, "must be a whole number")
	case math.Abs(value.AsNumber()) > math.MaxInt32:
		w.refuse(path, fmt.Sprintf("must be a whole number of at most %d; give a smaller one", math.MaxInt32))
	}
	return value
}
