package oplog

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	redacted = "[secret]"
	// shortestValue is the least that is hidden apart from its key. Hiding every "1" or "2h" would
	// leave nothing to read.
	shortestValue = 4
)

// credentials matches kubeadm's join tokens, which minikube logs and which never expire.
var credentials = regexp.MustCompile(`\b[a-z0-9]{6}\.[a-z0-9]{16}\b`)

// Redactor returns a function that takes the secrets, and join tokens, out of a text.
func Redactor(secrets []string) func(string) string {
	var forms []string
	for _, secret := range secrets {
		// minikube also prints the value of a KEY=VALUE entry by itself.
		_, value, _ := strings.Cut(secret, "=")
		if len(value) < shortestValue {
			value = ""
		}
		for _, form := range []string{strings.TrimSpace(secret), strings.TrimSpace(value)} {
			if quoted := strconv.Quote(form); form != "" {
				forms = append(forms, form, quoted[1:len(quoted)-1], strings.ReplaceAll(form, "%", "%%"))
			}
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, form := range forms {
		pairs = append(pairs, form, redacted)
	}
	replacer := strings.NewReplacer(pairs...)
	return func(text string) string { return credentials.ReplaceAllString(replacer.Replace(text), redacted) }
}

// WorthHiding returns those of the KEY=VALUE entries whose value could be a secret.
func WorthHiding(entries []string) []string {
	return slices.DeleteFunc(slices.Clone(entries), func(entry string) bool {
		_, value, _ := strings.Cut(entry, "=")
		return len(value) < shortestValue
	})
}
