package options

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/mitchellh/go-homedir"
)

// Limits well above real use. Input past them is refused before it is looked at.
const (
	MaxNodes   = 100
	MaxEntries = 1000
	MaxText    = 4096
)

// NullEntry is the reason for refusing an entry of a list or a map that has no value.
const NullEntry = "is null; give it a value, or leave it out"

// Unknown stands for an input, or an entry of one, that a preview can't know yet.
type Unknown struct{}

// Problem is a failure or a warning about one property.
type Problem struct {
	Property string
	Reason   string
}

// Parsed is the meaning of a program's inputs.
type Parsed struct {
	// Values has deprecated options already mapped to their successors.
	Values Values
	// Unknown names the inputs whose meaning is open: not known yet, or refused.
	Unknown  map[string]bool
	Failures []Problem
	Warnings []Problem
	// Runtime is the one that the cluster has or will get, or "" while that is open. Only a check sets it.
	Runtime string
	// SnapshotMissing is set when an optional fromSnapshot was dropped.
	SnapshotMissing bool
}

func (p *Parsed) Fail(property, format string, args ...any) {
	p.Failures = append(p.Failures, Problem{property, fmt.Sprintf(format, args...)})
}

func (p *Parsed) Warn(property, format string, args ...any) {
	p.Warnings = append(p.Warnings, Problem{property, fmt.Sprintf(format, args...)})
}

// Parse reads inputs given as JSON-like values, each by itself. Check adds the rules between them.
func (l *Library) Parse(inputs map[string]any) *Parsed {
	parsed := &Parsed{Values: Values{}, Unknown: map[string]bool{}}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		if o := Named(name); o != nil {
			l.parseOption(parsed, o, inputs[name])
		} else if !strings.HasPrefix(name, "__") {
			parsed.Fail(name, "is not an input of a Cluster%s", suggest(name, names()))
		}
	}
	mapDeprecated(parsed)
	mapPrompted(parsed, l)
	implyLoadBalancer(parsed)
	dropMissingSnapshot(parsed)
	return parsed
}

func (l *Library) parseOption(parsed *Parsed, o *Option, input any) {
	entries, isList := input.([]any)
	switch {
	case input == nil:
		return
	case !isList && input == Unknown{}:
		parsed.Unknown[o.Name] = true
		return
	case o.Syntax.whole != nil:
		o.Syntax.whole(l, parsed, input)
		return
	case !isList && o.Syntax.Type != List:
		entries = []any{input}
	case isList != (o.Syntax.Type == List):
		parsed.refuse(o.Name, "must be %s", o.Syntax.Type)
		return
	case len(entries) > MaxEntries:
		parsed.refuse(o.Name, "has %d entries; the limit is %d", len(entries), MaxEntries)
		return
	}

	var texts []string
	for _, entry := range entries {
		text, err := scalarText(entry)
		if errors.Is(err, errUnknown) {
			parsed.Unknown[o.Name] = true
			continue
		}
		if err != nil {
			parsed.refuse(o.Name, "%v", err)
			continue
		}
		if texts = append(texts, o.Syntax.split(text)...); len(texts) > MaxEntries {
			parsed.refuse(o.Name, "has too many entries, counting those between commas; the limit is %d", MaxEntries)
			return
		}
	}
	var value Value
	for _, text := range texts {
		if canonical, err := o.Syntax.canonical(text, l); err != nil {
			parsed.refuse(o.Name, "%q %v", text, err)
		} else if canonical != "" {
			value = append(value, canonical)
		}
	}
	value = o.Syntax.arrange(value)
	if o.Syntax.keyed {
		if key := repeatedKey(value); key != "" {
			parsed.refuse(o.Name, "gives %q two different values; keep one", key)
		}
	}
	if value != nil && !parsed.Unknown[o.Name] {
		parsed.Values[o.Name] = value
	}
}

func (p *Parsed) refuse(name, format string, args ...any) {
	p.Fail(name, format, args...)
	p.Unknown[name] = true
}

// entriesOf returns the entries of a list that are there and known.
func (p *Parsed) entriesOf(name string, input any, limit int) iter.Seq2[int, any] {
	entries, isList := input.([]any)
	if !isList {
		p.refuse(name, "must be a list")
	} else if len(entries) > limit {
		p.refuse(name, "has %d entries; the limit is %d", len(entries), limit)
		entries = nil
	}
	return func(yield func(int, any) bool) {
		for i, entry := range entries {
			if _, isUnknown := entry.(Unknown); isUnknown {
				p.Unknown[name] = true
			} else if entry != nil && !yield(i, entry) {
				return
			}
		}
	}
}

// Err returns the first failure. Inputs that passed their check can still fail later, as a file can go.
func (p *Parsed) Err() error {
	if len(p.Failures) == 0 {
		return nil
	}
	return fmt.Errorf("%s: %s", p.Failures[0].Property, p.Failures[0].Reason)
}

var errUnknown = errors.New("not known yet")

func scalarText(entry any) (string, error) {
	switch entry := entry.(type) {
	case Unknown:
		return "", errUnknown
	case nil:
		return "", nil
	case bool:
		return strconv.FormatBool(entry), nil
	case float64:
		return strconv.FormatFloat(entry, 'f', -1, 64), nil
	case string:
		if len(entry) > MaxText {
			return "", fmt.Errorf("has a value of %d bytes; the limit is %d", len(entry), MaxText)
		}
		return entry, nil
	}
	return "", errors.New("holds a nested list or object where a plain value belongs")
}

// repeatedKey finds a key with two values among sorted, distinct KEY=VALUE entries.
func repeatedKey(entries []string) string {
	for i := 1; i < len(entries); i++ {
		if key, _, _ := strings.Cut(entries[i], "="); strings.HasPrefix(entries[i-1], key+"=") {
			return key
		}
	}
	return ""
}

func names() []string {
	all := make([]string, len(All))
	for i, o := range All {
		all[i] = o.Name
	}
	return all
}

// imply gives an option the value that another input stands for.
func (p *Parsed) imply(input, option string, value Value) {
	if given := p.Values[option]; given == nil && value != nil {
		p.Values[option] = value
	} else if value != nil && !given.Equal(value) {
		p.Fail(input, "contradicts %s: %q; remove %s", option, given, input)
	}
}

// mapDeprecated moves each deprecated input to its successor, or drops it with a warning.
func mapDeprecated(p *Parsed) {
	move := func(old, successor string, value Value) {
		if p.Unknown[old] {
			p.Unknown[successor] = true
		}
		p.imply(old, successor, value)
	}
	move(VmDriver, Driver, p.Values[VmDriver])
	var bridge Value
	if p.Values[EnableDefaultCni].Bool() {
		bridge = Value{"bridge"}
	}
	move(EnableDefaultCni, Cni, bridge)

	for _, o := range All {
		if o.Deprecated == "" {
			continue
		}
		if p.Values[o.Name] != nil {
			p.Warn(o.Name, "is deprecated. %s", o.Deprecated)
		}
		delete(p.Values, o.Name)
		delete(p.Unknown, o.Name)
	}
}

// dropMissingSnapshot has all that follows take the cluster for one that was never to be restored.
func dropMissingSnapshot(p *Parsed) {
	optional := p.Values[FromSnapshotOptional].Bool()
	if optional && p.Values[FromSnapshot] == nil && !p.Unknown[FromSnapshot] {
		p.Warn(FromSnapshotOptional, "has no effect without fromSnapshot")
	}
	path, _ := homedir.Expand(p.Values[FromSnapshot].String())
	if _, err := os.Lstat(path); (optional || p.Unknown[FromSnapshotOptional]) && path != "" && os.IsNotExist(err) {
		delete(p.Values, FromSnapshot)
		p.SnapshotMissing = true
	}
}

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
