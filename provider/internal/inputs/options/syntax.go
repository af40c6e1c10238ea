package options

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/agext/levenshtein"
)

// Type is an option's type in the schema.
type Type int

// Amount and Duration take a number or a string.
const (
	String Type = iota
	Bool
	Int
	Amount
	Duration
	List
	ByAddon
	FileList
	MountList
)

func (t Type) String() string {
	return [...]string{
		"a string", "a boolean", "an integer", "an integer or a string", "a number or a string", "a list of strings",
		"a map from an addon's name to its settings", "a list of files", "a list of mounts",
	}[t]
}

// parser turns trimmed, non-empty text into its canonical form. Its error continues a sentence
// that begins with the text.
type parser func(text string, l *Library) (string, error)

// Syntax says how an option's value is read and compared.
type Syntax struct {
	Type Type
	// Enum names the schema type that lists the usual values.
	Enum  string
	parse parser
	// whole reads an input that is more than plain values, in place of parse.
	whole    func(l *Library, parsed *Parsed, input any)
	ordered  bool // the order of a list matters
	distinct bool // an ordered list's repeats mean nothing
	keyed    bool // a list of KEY=VALUE, one value a key
	commas   bool // an entry may be several, since none has a comma
	Repeated bool // the flag takes one verbatim entry per occurrence
}

// MayHoldSecrets reports whether the input can have a secret that the program did not mark as one.
func (s Syntax) MayHoldSecrets() bool { return s.whole != nil }

func (s Syntax) split(entry string) []string {
	if s.commas {
		return strings.Split(entry, ",")
	}
	return []string{entry}
}

func (s Syntax) canonical(text string, l *Library) (string, error) {
	if s.whole != nil {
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

func (s Syntax) arrange(value Value) Value {
	if s.ordered {
		seen := map[string]int{}
		return slices.DeleteFunc(value, func(entry string) bool { seen[entry]++; return s.distinct && seen[entry] > 1 })
	}
	slices.Sort(value)
	return slices.Compact(value)
}

func text(parse parser) Syntax     { return Syntax{Type: String, parse: parse} }
func set(parse parser) Syntax      { return Syntax{Type: List, parse: parse} }
func nameSet(parse parser) Syntax  { return Syntax{Type: List, parse: parse, commas: true} }
func sequence(parse parser) Syntax { return Syntax{Type: List, parse: parse, ordered: true} }

var boolean = Syntax{Type: Bool, parse: func(text string, _ *Library) (string, error) {
	value, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return "", errors.New("must be true or false")
	}
	return strconv.FormatBool(value), nil
}}

func integer(low, high int) Syntax { return Syntax{Type: Int, parse: between(low, high)} }

func between(low, high int) parser {
	return func(text string, _ *Library) (string, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < low || n > high {
			return "", fmt.Errorf("must be a whole number from %d to %d", low, high)
		}
		return strconv.Itoa(n), nil
	}
}

func anyText(text string, _ *Library) (string, error) { return text, nil }

// matching accepts text that fits the pattern whole; shape says what fits.
func matching(pattern, shape string) parser {
	whole := regexp.MustCompile(`^(?:` + pattern + `)$`)
	return func(text string, _ *Library) (string, error) {
		if !whole.MatchString(text) {
			return "", fmt.Errorf("must be %s", shape)
		}
		return text, nil
	}
}

func lowered(parse parser) parser {
	return func(text string, l *Library) (string, error) { return parse(strings.ToLower(text), l) }
}

// word is for text that minikube pastes, unquoted, into a command line.
var word = matching(`[\w/.@+][\w/.@+=:,-]*`,
	"made of letters, digits and _/.@+=:,- and not start with a dash, because minikube puts it in a shell command")

// without is for text that minikube pastes between quotes.
func without(characters, place string) parser {
	return func(text string, _ *Library) (string, error) {
		if i := strings.IndexAny(text, characters); i >= 0 {
			return "", fmt.Errorf("can't hold %q, because minikube puts it unescaped in %s", text[i], place)
		}
		return text, nil
	}
}

var shellQuoted = without("$`\"\\", "a shell command")

func oneOf(choices ...string) parser {
	return func(text string, _ *Library) (string, error) { return choose(text, choices, nil) }
}

// choose finds text among the choices or their aliases, in any letter case.
func choose(text string, choices []string, aliases map[string]string) (string, error) {
	if choice, found := aliases[strings.ToLower(text)]; found {
		return choice, nil
	}
	for _, choice := range choices {
		if strings.EqualFold(text, choice) {
			return choice, nil
		}
	}
	if hint := suggest(text, choices); hint != "" {
		return "", fmt.Errorf("is not known%s", hint)
	}
	return "", fmt.Errorf("is not one of %s", strings.Join(choices, ", "))
}

// suggest returns a clause that names the nearest choice, or "" when none is near.
func suggest(text string, choices []string) string {
	const longestName = 64
	if len(text) > longestName {
		return ""
	}
	nearest, least := "", max(2, len(text)/3)+1
	for _, choice := range choices {
		if distance := levenshtein.Distance(strings.ToLower(text), strings.ToLower(choice), nil); distance < least {
			nearest, least = choice, distance
		}
	}
	if nearest == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", nearest)
}

var unlimitedWords = []string{"max", "no-limit"}

var cpuCount = Syntax{Type: Amount, parse: lowered(func(text string, l *Library) (string, error) {
	if slices.Contains(unlimitedWords, text) {
		return text, nil
	}
	count, err := between(1, 4096)(text, l)
	if err != nil {
		return "", fmt.Errorf(`%w, "max" or "no-limit"`, err)
	}
	return count, nil
})}

func size(words ...string) Syntax {
	const petabyte = 1 << 30
	return Syntax{Type: Amount, parse: lowered(func(text string, l *Library) (string, error) {
		if slices.Contains(words, text) {
			return text, nil
		}
		text = strings.Join(strings.Fields(text), " ")
		if strings.HasSuffix(text, "i") { // Kubernetes' spelling, as in 8Gi
			text += "b"
		}
		megabytes, err := l.SizeInMB(text)
		if err != nil || megabytes < 1 || megabytes > petabyte || overflows(text, petabyte) {
			return "", errors.New(strings.Join(append([]string{`must be a whole number of megabytes or a size such as "8g"`}, words...), ", or "))
		}
		return strconv.Itoa(megabytes) + "mb", nil
	})}
}

// overflows catches a bare number so large that its count of bytes would wrap around.
func overflows(text string, limit float64) bool {
	number, err := strconv.ParseFloat(text, 64)
	return err == nil && number > limit
}

var duration = Syntax{Type: Duration, parse: lowered(func(text string, _ *Library) (string, error) {
	text = strings.ReplaceAll(text, " ", "")
	if minutes, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(minutes, 0) {
		text = strconv.FormatFloat(minutes, 'f', -1, 64) + "m"
	}
	span, err := time.ParseDuration(text)
	if err != nil || span <= 0 {
		return "", errors.New(`must be a positive number of minutes or a duration in h, m and s, such as "90s"`)
	}
	return span.String(), nil
})}

// Duration returns a canonical duration, and 0 for anything else.
func (v Value) Duration() time.Duration {
	span, _ := time.ParseDuration(v.String())
	return span
}
