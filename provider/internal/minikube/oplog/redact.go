package oplog

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	redacted = "[secret]"
	// ShortestValue is the length from which a part of a secret, such as the VALUE of KEY=VALUE, is hidden by itself.
	// Hiding every "1" or "2h" would leave nothing to read.
	ShortestValue = 4
	// longestParsedInput is the length up to which an input is parsed, and so may be quoted in parts. Anything longer
	// is a file's content, which is only ever quoted whole.
	longestParsedInput = 4096
)

// joinToken matches kubeadm's join tokens, which minikube logs and which never expire.
var joinToken = regexp.MustCompile(`\b[a-z0-9]{6}\.[a-z0-9]{16}\b`)

// Redactor returns a function that takes the secrets, join tokens and ingress domains out of a text.
func Redactor(secrets []string) func(string) string {
	var forms []string
	for _, secret := range secrets {
		for _, spelling := range spellings(secret) {
			if spelling != "" {
				forms = append(forms, printedForms(spelling)...)
			}
		}
	}

	// The replacer tries the forms in order. The longest go first, so that none is replaced only in part.
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, form := range forms {
		pairs = append(pairs, form, redacted)
	}
	replacer := strings.NewReplacer(pairs...)

	return func(text string) string {
		text = replacer.Replace(text)
		text = joinToken.ReplaceAllString(text, redacted)
		return withoutIngressDomains(text)
	}
}

// printedForms returns a text as it is, as it stands between Go's quotes, and as it stands in a format string.
func printedForms(text string) []string {
	quoted := strconv.Quote(text)
	return []string{text, quoted[1 : len(quoted)-1], strings.ReplaceAll(text, "%", "%%")}
}

// leadingParents matches the "~/" and "../" at the start of a path.
var leadingParents = regexp.MustCompile(`^((~|\.\.)/)+`)

// spellings returns a secret, with its parts and the canonical forms that parsing makes of them.
func spellings(secret string) []string {
	secret = strings.TrimSpace(secret)
	all := []string{secret}
	for _, part := range partsOf(secret) {
		part = strings.TrimSpace(part)
		if len(part) < ShortestValue {
			continue
		}
		all = append(all, part, strings.ToLower(part))

		// A relative path is printed as the end of an absolute one.
		pathEnd := leadingParents.ReplaceAllString(path.Clean(part), "")
		if len(pathEnd) >= ShortestValue {
			all = append(all, pathEnd)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// partsOf returns the parts of a secret that a message may quote by themselves.
func partsOf(secret string) []string {
	// minikube prints the value of a KEY=VALUE entry by itself.
	_, value, _ := strings.Cut(secret, "=")
	parts := []string{value}

	isFileContent := len(secret) > longestParsedInput || strings.Contains(secret, "\n")
	if isFileContent {
		return parts
	}

	parts = append(parts, secret)
	parts = append(parts, strings.Split(secret, ",")...)
	parts = append(parts, strings.Split(value, ",")...)
	if path.IsAbs(secret) {
		parts = append(parts, strings.Split(secret, ":")...)
	}
	// A file's name also appears without its folder, for example in the name of a temporary file beside it.
	if name := path.Base(secret); path.Ext(name) != "" {
		parts = append(parts, name)
	}
	return parts
}

// WorthHiding returns the KEY=VALUE entries whose value is long enough to be a secret.
func WorthHiding(entries []string) []string {
	return slices.DeleteFunc(slices.Clone(entries), func(entry string) bool {
		_, value, _ := strings.Cut(entry, "=")
		return len(value) < ShortestValue
	})
}

// An ingress controller's objects are named after its domain.
var (
	// ingressObject matches the name of a controller's Service or Deployment.
	ingressObject = regexp.MustCompile(`kube-system/ingress-[a-z0-9-]+`)
	// ingressPod matches the name of a controller's pod, which ends in the two suffixes that a Deployment adds.
	ingressPod = regexp.MustCompile(`("|pod )ingress-[a-z0-9-]{13,}([a-z0-9]{5})\b`)
	// addonPod matches the pods of minikube's ingress addon, whose names hold no domain.
	addonPod = regexp.MustCompile(`ingress-nginx-(controller|admission)-`)
)

// withoutIngressDomains takes the domain out of the names of ingress controllers' objects, whether or not it is secret.
// A cluster's start lists those names, and at that point we can't know which domains are secret: Pulumi updates a
// cluster before it tells the provider of the controllers on it.
func withoutIngressDomains(text string) string {
	text = ingressObject.ReplaceAllString(text, "kube-system/ingress-*")
	return ingressPod.ReplaceAllStringFunc(text, func(name string) string {
		if addonPod.MatchString(name) {
			return name
		}
		return ingressPod.ReplaceAllString(name, "${1}ingress-*-${2}")
	})
}
