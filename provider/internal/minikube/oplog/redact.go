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
	// ShortestValue is the least that is hidden apart from its key. Hiding every "1" or "2h" would
	// leave nothing to read.
	ShortestValue = 4
)

// credentials matches kubeadm's join tokens, which minikube logs and which never expire.
var credentials = regexp.MustCompile(`\b[a-z0-9]{6}\.[a-z0-9]{16}\b`)

// An ingress controller's objects are named after its domain. These match its Service or Deployment, and its pod,
// whose name has a Deployment's two suffixes.
var (
	ingressObject = regexp.MustCompile(`kube-system/ingress-[a-z0-9-]+`)
	ingressPod    = regexp.MustCompile(`("|pod )ingress-[a-z0-9-]{13,}([a-z0-9]{5})\b`)
	// addonPod matches the pods of minikube's ingress addon, which hold no domain.
	addonPod = regexp.MustCompile(`ingress-nginx-(controller|admission)-`)
)

// withoutIngressDomains takes the domain out of those names, secret or not. A cluster's start lists them, and Pulumi
// updates a cluster before it tells the provider of the controllers on it.
func withoutIngressDomains(text string) string {
	text = ingressObject.ReplaceAllString(text, "kube-system/ingress-*")
	return ingressPod.ReplaceAllStringFunc(text, func(name string) string {
		if addonPod.MatchString(name) {
			return name
		}
		return ingressPod.ReplaceAllString(name, "${1}ingress-*-${2}")
	})
}

// Redactor returns a function that takes the secrets, join tokens and ingress domains out of a text.
func Redactor(secrets []string) func(string) string {
	var forms []string
	for _, secret := range secrets {
		for _, form := range spellings(secret) {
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
	return func(text string) string {
		return withoutIngressDomains(credentials.ReplaceAllString(replacer.Replace(text), redacted))
	}
}

// longestInput is that of a value which is parsed. A file's content is never quoted in parts.
const longestInput = 4096

// spellings returns a secret, with the pieces and the forms that parsing makes of it.
func spellings(secret string) []string {
	secret = strings.TrimSpace(secret)
	// minikube also prints the value of a KEY=VALUE entry by itself.
	_, value, _ := strings.Cut(secret, "=")
	forms, parts := []string{secret}, []string{value}
	if len(secret) <= longestInput && !strings.Contains(secret, "\n") {
		parts = slices.Concat(parts, []string{secret}, strings.Split(secret, ","), strings.Split(value, ","))
		if path.IsAbs(secret) {
			parts = append(parts, strings.Split(secret, ":")...)
		}
		// A file's name also shows without its folder, as in that of a temporary file beside it.
		if name := path.Base(secret); path.Ext(name) != "" {
			parts = append(parts, name)
		}
	}
	for _, part := range parts {
		if part = strings.TrimSpace(part); len(part) < ShortestValue {
			continue
		}
		forms = append(forms, part, strings.ToLower(part))
		// A relative path shows as the end of an absolute one.
		if cleaned := upward.ReplaceAllString(path.Clean(part), ""); len(cleaned) >= ShortestValue {
			forms = append(forms, cleaned)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(forms)))
}

var upward = regexp.MustCompile(`^((~|\.\.)/)+`)

// WorthHiding returns those of the KEY=VALUE entries whose value could be a secret.
func WorthHiding(entries []string) []string {
	return slices.DeleteFunc(slices.Clone(entries), func(entry string) bool {
		_, value, _ := strings.Cut(entry, "=")
		return len(value) < ShortestValue
	})
}
