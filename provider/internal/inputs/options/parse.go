package options

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// These limits are well above real use. Input past them is refused before it is parsed.
const (
	MaxNodes = 100
	// MaxEntries limits the entries of a list or a map.
	MaxEntries = 1000
	// MaxText limits the bytes of one value.
	MaxText = 4096
)

// NullEntry is the reason for refusing an entry of a list or a map that has no value.
const NullEntry = "is null; give it a value, or leave it out"

// Unknown stands for an input, or an entry of one, whose value a preview does not know yet.
type Unknown struct{}

// errUnknown is what a parser returns when it meets an Unknown. It is no failure.
var errUnknown = errors.New("not known yet")

// Problem is a failure or a warning about one property.
type Problem struct {
	Property string
	// Reason continues a sentence that begins with the property.
	Reason string
}

// Parsed is the result of parsing a program's inputs.
type Parsed struct {
	// Values holds the inputs that are set and known. A deprecated input's value is under its successor's name.
	Values Values
	// Unknown names the inputs that have no usable value, because a preview does not know it yet or it was refused.
	Unknown  map[string]bool
	Failures []Problem
	Warnings []Problem
	// Runtime is the container runtime that the cluster has or will get, or "" while that is not known. Parse leaves it
	// empty, and the package rules sets it.
	Runtime string
	// SnapshotMissing is set when an optional fromSnapshot was dropped because its file does not exist.
	SnapshotMissing bool
}

// Fail adds a failure about a property.
func (p *Parsed) Fail(property, format string, args ...any) {
	p.Failures = append(p.Failures, Problem{Property: property, Reason: fmt.Sprintf(format, args...)})
}

// Warn adds a warning about a property.
func (p *Parsed) Warn(property, format string, args ...any) {
	p.Warnings = append(p.Warnings, Problem{Property: property, Reason: fmt.Sprintf(format, args...)})
}

// refuse adds a failure, and marks the input as unknown so that no rule reports further failures about it.
func (p *Parsed) refuse(name, format string, args ...any) {
	p.Fail(name, format, args...)
	p.Unknown[name] = true
}

// Err returns the first failure, or nil. Inputs that have passed their check can still fail when they are parsed
// again, for example because a source file was removed.
func (p *Parsed) Err() error {
	if len(p.Failures) == 0 {
		return nil
	}
	return fmt.Errorf("%s: %s", p.Failures[0].Property, p.Failures[0].Reason)
}

// setValue stores an input's value, unless it is empty or a part of the input was unknown or refused.
func (p *Parsed) setValue(name string, value Value) {
	if value != nil && !p.Unknown[name] {
		p.Values[name] = value
	}
}

// Parse reads a program's inputs, which are JSON-like values. It checks each input by itself. The package rules checks
// them against each other.
func (l *Library) Parse(inputs map[string]any) *Parsed {
	parsed := &Parsed{Values: Values{}, Unknown: map[string]bool{}}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		o := Named(name)
		isPulumis := strings.HasPrefix(name, "__")
		if o != nil {
			l.parseOption(parsed, o, inputs[name])
		} else if !isPulumis {
			parsed.Fail(name, "is not an input of a Cluster%s", suggest(name, allNames()))
		}
	}

	moveDeprecated(parsed)
	checkSettingGroups(parsed)
	moveAutoPauseInterval(parsed)
	moveBalancerRange(parsed, l)
	implyLoadBalancer(parsed)
	dropMissingSnapshot(parsed)
	awaitSnapshotPassphrase(parsed)
	return parsed
}

func (l *Library) parseOption(parsed *Parsed, o *Option, input any) {
	if input == nil {
		return
	}
	if isUnknown(input) {
		parsed.Unknown[o.Name] = true
		return
	}
	if o.Syntax.parseWhole != nil {
		o.Syntax.parseWhole(l, parsed, input)
		return
	}

	var value Value
	for _, text := range parsed.textsOf(o, input) {
		canonical, err := o.Syntax.canonical(text, l)
		if err != nil {
			parsed.refuse(o.Name, "%q %v", text, err)
			continue
		}
		if canonical != "" {
			value = append(value, canonical)
		}
	}
	value = o.Syntax.arrange(value)

	if o.Syntax.keyed {
		if key := repeatedKey(value); key != "" {
			parsed.refuse(o.Name, "gives %q two different values; keep one", key)
		}
	}
	parsed.setValue(o.Name, value)
}

// textsOf returns a scalar input as one text, and a list as one text for each entry. It refuses an input of the wrong
// shape or size, and leaves out the entries that are unknown or refused.
func (p *Parsed) textsOf(o *Option, input any) []string {
	entries, isList := input.([]any)
	wantsList := o.Syntax.Type == List
	if isList != wantsList {
		p.refuse(o.Name, "must be %s", o.Syntax.Type)
		return nil
	}
	if !isList {
		entries = []any{input}
	}
	if len(entries) > MaxEntries {
		p.refuse(o.Name, "%v", tooManyEntries(len(entries), MaxEntries))
		return nil
	}

	var texts []string
	for _, entry := range entries {
		text, err := scalarText(entry)
		if errors.Is(err, errUnknown) {
			p.Unknown[o.Name] = true
			continue
		}
		if err != nil {
			p.refuse(o.Name, "%v", err)
			continue
		}

		texts = append(texts, o.Syntax.split(text)...)
		if len(texts) > MaxEntries {
			p.refuse(o.Name, "has too many entries, counting those between commas; the limit is %d", MaxEntries)
			return nil
		}
	}
	return texts
}

// listEntry is an entry of a list, with the position by which a message names it.
type listEntry struct {
	index int
	input any
}

// entriesOf returns the entries of a list that are neither null nor unknown. It refuses an input that is not a list, or
// is longer than the limit.
func (p *Parsed) entriesOf(name string, input any, limit int) []listEntry {
	all, isList := input.([]any)
	if !isList {
		p.refuse(name, "must be a list")
		return nil
	}
	if len(all) > limit {
		p.refuse(name, "%v", tooManyEntries(len(all), limit))
		return nil
	}

	var known []listEntry
	for i, entry := range all {
		if isUnknown(entry) {
			p.Unknown[name] = true
		} else if entry != nil {
			known = append(known, listEntry{index: i, input: entry})
		}
	}
	return known
}

// dropEntry records why a list's entry has no value: it is not known yet, or it is refused.
func (p *Parsed) dropEntry(name string, entry listEntry, err error) {
	if errors.Is(err, errUnknown) {
		p.Unknown[name] = true
		return
	}
	p.refuse(name, "entry %d %v", entry.index, err)
}

func tooManyEntries(count, limit int) error {
	return fmt.Errorf("has %d entries; the limit is %d", count, limit)
}

func isUnknown(input any) bool {
	_, unknown := input.(Unknown)
	return unknown
}

// scalarText returns a string, a number or a boolean as text, and null as "".
func scalarText(input any) (string, error) {
	switch input := input.(type) {
	case Unknown:
		return "", errUnknown
	case nil:
		return "", nil
	case bool:
		return strconv.FormatBool(input), nil
	case float64:
		return strconv.FormatFloat(input, 'f', -1, 64), nil
	case string:
		if len(input) > MaxText {
			return "", fmt.Errorf("has a value of %d bytes; the limit is %d", len(input), MaxText)
		}
		return input, nil
	}
	return "", errors.New("holds a nested list or object where a plain value belongs")
}

// repeatedKey returns a key that has two values among KEY=VALUE entries, or "". The entries must be sorted and
// distinct.
func repeatedKey(entries []string) string {
	for i := 1; i < len(entries); i++ {
		key, _, _ := strings.Cut(entries[i], "=")
		if strings.HasPrefix(entries[i-1], key+"=") {
			return key
		}
	}
	return ""
}

// Coerce converts a valid input to the option's type in the schema. Pulumi's configuration often holds 2 as "2", and
// YAML reads "1000" as 1000. changed is false when the input has the right type already.
func (l *Library) Coerce(o *Option, input any) (coerced any, changed bool) {
	if o.Syntax.parseWhole != nil || input == nil {
		return nil, false
	}
	if entries, isList := input.([]any); isList {
		return coerceList(entries)
	}

	schemaType := o.Syntax.Type
	switch input.(type) {
	case bool:
		changed = schemaType != Bool
	case float64:
		changed = schemaType == Bool || schemaType == String
	case string:
		changed = schemaType == Bool || schemaType == Int
	}

	text, _ := scalarText(input)
	value := l.Normalize(o, []string{text})
	if value == nil {
		return nil, changed
	}
	return o.Input(value), changed
}

// coerceList converts each entry to a string.
func coerceList(entries []any) (texts []any, changed bool) {
	texts = make([]any, len(entries))
	for i, entry := range entries {
		if _, isText := entry.(string); !isText {
			changed = true
		}
		texts[i], _ = scalarText(entry)
	}
	return texts, changed
}
