package options

// Coerce returns a valid input in the option's schema type: configuration often holds 2 as "2", and
// YAML reads "1000" as 1000. It reports false when the input has that type already.
func (l *Library) Coerce(o *Option, input any) (coerced any, changed bool) {
	if o.Syntax.whole != nil {
		return nil, false
	}
	if entries, isList := input.([]any); isList {
		texts := make([]any, len(entries))
		for i, entry := range entries {
			_, isText := entry.(string)
			changed = changed || !isText
			texts[i], _ = scalarText(entry)
		}
		return texts, changed
	}
	switch input.(type) {
	case nil:
		return nil, false
	case bool:
		changed = o.Syntax.Type != Bool
	case float64:
		changed = o.Syntax.Type == Bool || o.Syntax.Type == String
	case string:
		changed = o.Syntax.Type == Bool || o.Syntax.Type == Int
	}
	text, _ := scalarText(input)
	if value := l.Normalize(o, []string{text}); value != nil {
		return o.Input(value), changed
	}
	return nil, changed
}
