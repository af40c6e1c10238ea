package protocol

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// Plain returns a value as JSON would hold it, with options.Unknown for what is not known yet.
func Plain(value property.Value) any {
	switch {
	case value.IsComputed():
		return options.Unknown{}
	case value.IsNull():
		return nil
	case value.IsBool():
		return value.AsBool()
	case value.IsNumber():
		return value.AsNumber()
	case value.IsString():
		return value.AsString()
	case value.IsArray():
		entries := make([]any, value.AsArray().Len())
		for i, entry := range value.AsArray().All {
			entries[i] = Plain(entry)
		}
		return entries
	case value.IsMap():
		return PlainMap(value.AsMap())
	}
	return value
}

func PlainMap(values property.Map) map[string]any {
	fields := make(map[string]any, values.Len())
	for name, value := range values.All {
		fields[name] = Plain(value)
	}
	return fields
}

func FromPlain(value any) property.Value {
	return resource.FromResourcePropertyValue(resource.NewPropertyValue(value))
}

func Text(optional *string) string {
	if optional == nil {
		return ""
	}
	return strings.TrimSpace(*optional)
}

func OldText(c *Call, name string) string {
	text, _ := Plain(c.OldInputs.Get(name)).(string)
	return text
}
