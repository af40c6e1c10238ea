package options

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Type is an option's type in the schema.
type Type int

// The types of options.
const (
	String Type = iota
	Bool
	Int
	Amount   // An integer, or a string such as "8g" or "max".
	Duration // A number of minutes, or a string such as "90s".
	List     // A list of strings.
	ByAddon  // The nested maps of addonSettings.
	FileList
	MountList
)

// String describes the type for a message.
func (t Type) String() string {
	descriptions := [...]string{
		String:    "a string",
		Bool:      "a boolean",
		Int:       "an integer",
		Amount:    "an integer or a string",
		Duration:  "a number or a string",
		List:      "a list of strings",
		ByAddon:   "a map from an addon's name to its settings",
		FileList:  "a list of files",
		MountList: "a list of mounts",
	}
	return descriptions[t]
}

// parser turns a trimmed, non-empty text into its canonical form. Its error continues a sentence that begins with the
// text.
type parser func(text string, l *Library) (string, error)

// Syntax says how an option's value is parsed and compared.
type Syntax struct {
	Type Type
	// Repeated marks a list whose flag is given once for each entry, verbatim. Any other list is one line of CSV.
	Repeated bool

	// parse parses a scalar, or one entry of a list.
	parse parser
	// parseWhole takes the place of parse for an input whose entries are more than plain values.
	parseWhole func(l *Library, parsed *Parsed, input any)

	// ordered marks a list whose order matters. Any other list is a set.
	ordered bool
	// distinct marks an ordered list from which repeated entries are dropped.
	distinct bool
	// keyed marks a list of KEY=VALUE entries, in which a key may have only one value.
	keyed bool
	// splitsAtCommas marks a list in which one entry may hold several, with commas between them.
	splitsAtCommas bool
}

// MayHoldSecrets reports whether the input can hold a secret that the program did not mark as one.
func (s Syntax) MayHoldSecrets() bool { return s.parseWhole != nil }

// split returns the entries that one entry of the input stands for.
func (s Syntax) split(entry string) []string {
	if s.splitsAtCommas {
		return strings.Split(entry, ",")
	}
	return []string{entry}
}

// canonical returns the canonical form of a scalar or of one entry. It is "" for a blank text.
func (s Syntax) canonical(text string, l *Library) (string, error) {
	if s.parseWhole != nil {
		return text, nil
	}
	text = strings.TrimSpace(text)
	if text == "" {
		return "", nil
	}
	if strings.ContainsFunc(text, unicode.IsControl) {
		return "", errors.New("holds a line break or another control character; remove it")
	}
	return s.parse(text, l)
}

// arrange puts a value's entries in their canonical order, and drops the repeats that mean nothing.
func (s Syntax) arrange(value Value) Value {
	if !s.ordered {
		return sortedSet(value)
	}
	if !s.distinct {
		return value
	}

	var firsts Value
	for _, entry := range value {
		if !slices.Contains(firsts, entry) {
			firsts = append(firsts, entry)
		}
	}
	return firsts
}

// sortedSet sorts the entries in place, and drops repeats.
func sortedSet(value Value) Value {
	slices.Sort(value)
	return slices.Compact(value)
}

// text is the syntax of one string.
func text(parse parser) Syntax { return Syntax{Type: String, parse: parse} }

// setOf is the syntax of a list in which order and repeats mean nothing.
func setOf(parse parser) Syntax { return Syntax{Type: List, parse: parse} }

// commaSetOf is like setOf, and also splits each entry at its commas. It suits values that never hold a comma.
func commaSetOf(parse parser) Syntax { return Syntax{Type: List, parse: parse, splitsAtCommas: true} }

// listOf is the syntax of a list whose order matters.
func listOf(parse parser) Syntax { return Syntax{Type: List, parse: parse, ordered: true} }

var boolean = Syntax{Type: Bool, parse: parseBool}

func parseBool(text string, _ *Library) (string, error) {
	value, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return "", errors.New("must be true or false")
	}
	return strconv.FormatBool(value), nil
}

// anyText accepts every text as it is.
func anyText(text string, _ *Library) (string, error) { return text, nil }

// matching accepts a text that the regular expression matches whole. shape describes such a text for the error.
func matching(pattern, shape string) parser {
	whole := regexp.MustCompile(`^(?:` + pattern + `)$`)
	return func(text string, _ *Library) (string, error) {
		if !whole.MatchString(text) {
			return "", fmt.Errorf("must be %s", shape)
		}
		return text, nil
	}
}

// lowerCased converts the text to lower case before it is parsed.
func lowerCased(parse parser) parser {
	return func(text string, l *Library) (string, error) { return parse(strings.ToLower(text), l) }
}

// oneOf accepts each of the choices, in any letter case.
func oneOf(choices ...string) parser {
	return func(text string, _ *Library) (string, error) { return choose(text, choices, nil) }
}

// without refuses a text that holds any of the characters. Use it for a value that minikube pastes unescaped into some
// place, which the error names.
func without(characters, place string) parser {
	return func(text string, _ *Library) (string, error) {
		if i := strings.IndexAny(text, characters); i >= 0 {
			return "", fmt.Errorf("can't hold %q, because minikube puts it unescaped in %s", text[i], place)
		}
		return text, nil
	}
}

var (
	// shellWord accepts a text that is safe for minikube to paste into a shell command with no quotes.
	shellWord = matching(`[\w/.@+][\w/.@+=:,-]*`,
		"made of letters, digits and _/.@+=:,- and not start with a dash, because minikube puts it in a shell command")
	// shellQuoted accepts a text that is safe for minikube to paste into a shell command between double quotes.
	shellQuoted = without("$`\"\\", "a shell command")
)
