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

// prepareInputs makes a program's inputs safe for infer's decoder. That panics on a null in a list or a map, and
// truncates any number to fit an int, so such values are refused here. An integer that comes as text, as it does from
// a stack's configuration, is converted to a number.
func (s Shape) prepareInputs(inputs property.Map) (property.Map, []p.CheckFailure) {
	var failures []p.CheckFailure
	for name, value := range inputs.AllStable {
		field, known := s.inputs[name]
		if !known {
			continue
		}
		walker := inputWalker{input: name}
		prepared := walker.walk(value, field.Type, "")
		inputs = inputs.Set(name, prepared)
		failures = append(failures, walker.failures...)
	}
	return inputs, failures
}

// inputWalker visits every value nested in one input, and collects the failures.
type inputWalker struct {
	input    string
	failures []p.CheckFailure
}

var (
	// anyType is the type of an input that a resource parses by itself.
	anyType = reflect.TypeFor[any]()
	// anyListType is the type of a list of arbitrary values, such as triggers. Such a list may hold nulls.
	anyListType = reflect.TypeFor[[]any]()
)

func (w *inputWalker) refuse(path, reason string) {
	w.failures = append(w.failures, p.CheckFailure{Property: w.input, Reason: strings.TrimSpace(path + " " + reason)})
}

// walk returns the value as the decoder needs it for goType. path says where the value is within the input.
func (w *inputWalker) walk(value property.Value, goType reflect.Type, path string) property.Value {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}

	switch {
	case value.IsNull(), value.IsComputed(), goType == anyListType:
		return value
	case goType.Kind() == reflect.Int:
		return w.walkInteger(value, path)
	case value.IsArray():
		return w.walkList(value, goType, path)
	case value.IsMap():
		return w.walkObject(value, goType, path)
	default:
		return value
	}
}

func (w *inputWalker) walkList(value property.Value, goType reflect.Type, path string) property.Value {
	entryType := anyType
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

// walkObject visits a value that is decoded into a map or a struct. A struct may have nulls: those fields are not set.
func (w *inputWalker) walkObject(value property.Value, goType reflect.Type, path string) property.Value {
	entries := value.AsMap().AsMap()
	for key, entry := range value.AsMap().AllStable {
		entryPath := fmt.Sprintf("%s %q", path, key)
		entryType := anyType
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

func (w *inputWalker) walkInteger(value property.Value, path string) property.Value {
	if value.IsString() {
		text := strings.TrimSpace(value.AsString())
		if text == "" {
			return property.Value{} // an empty text means that the input is not set
		}
		if number, err := strconv.Atoi(text); err == nil {
			value = property.WithGoValue(value, float64(number))
		}
	}

	isWhole := value.IsNumber() && value.AsNumber() == math.Trunc(value.AsNumber())
	switch {
	case !isWhole:
		w.refuse(path, "must be a whole number")
	case math.Abs(value.AsNumber()) > math.MaxInt32:
		w.refuse(path, fmt.Sprintf("must be a whole number of at most %d; give a smaller one", math.MaxInt32))
	}
	return value
}
