package options

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// choose returns the choice that the text names in any letter case, directly or by an alias. Its error continues a
// sentence that begins with the text.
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

// suggest returns the end of a sentence that proposes the nearest choice, or "" when no choice is near the text.
func suggest(text string, choices []string) string {
	const longestName = 64
	if len(text) > longestName {
		return ""
	}

	allowedEdits := max(2, len(text)/3)
	nearest := ""
	leastEdits := allowedEdits + 1
	for _, choice := range choices {
		edits := levenshtein.Distance(strings.ToLower(text), strings.ToLower(choice), nil)
		if edits < leastEdits {
			nearest = choice
			leastEdits = edits
		}
	}

	if nearest == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", nearest)
}

// unknownName returns an error that lists the valid names of a kind, such as "addon". It continues a sentence that
// begins with the given name.
func unknownName(kind, given string, valid []string) error {
	if len(valid) == 0 {
		return fmt.Errorf("is not known: this addon has no %s", kind)
	}
	sentenceEnd := cmp.Or(suggest(given, valid), ".")
	return fmt.Errorf("is not a known %s%s The valid names are %s", kind, sentenceEnd, strings.Join(valid, ", "))
}

// unknownField returns the error for a list's entry that has a field of a name that is not valid.
func unknownField(name string, valid []string) error {
	return fmt.Errorf("has %q, which %w", name, unknownName("field", name, valid))
}
