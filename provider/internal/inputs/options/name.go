package options

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxName leaves room for a node's suffix within a Kubernetes label value.
const maxName = 58

var (
	validName   = regexp.MustCompile(`^` + dnsLabel + `(\.` + dnsLabel + `)*$`)
	nodeName    = regexp.MustCompile(`(^|-)m\d+$|-preload-sidecar$`)
	notNameRune = regexp.MustCompile(`[^a-z0-9]+`)

	// minikube's own commands, and the networks that every Docker engine has.
	reservedNames = []string{
		"addons", "cache", "config", "delete", "logs", "open", "profile", "start", "status", "stop", "bridge", "default", "host", "none",
	}
)

// CheckName refuses a name that is unsafe as a profile, a folder, a container and a node.
// Its error continues a sentence that begins with the name.
func CheckName(name string) error {
	switch {
	case len(name) < 2 || len(name) > maxName || !validName.MatchString(name):
		return fmt.Errorf("must be 2 to %d lower-case letters, digits, dashes and dots, with a letter or digit at each end", maxName)
	case slices.Contains(reservedNames, name):
		return errors.New("is reserved by minikube or Docker; choose another name")
	case nodeName.MatchString(name):
		return errors.New("is shaped like the name of another cluster's node; end it differently")
	}
	return nil
}

func clusterName(text string, _ *Library) (string, error) { return text, CheckName(text) }

// AutoName makes a valid name from a resource's name. It is the same for the same identity, so a
// create that was killed finds its own remains again.
func AutoName(resource, identity string) string {
	const maxStem = 32
	stem := NameFrom(resource)
	if stem = strings.Trim(stem[:min(len(stem), maxStem)], "-"); stem == "" {
		stem = "cluster"
	}
	sum := sha256.Sum256([]byte(identity))
	return fmt.Sprintf("%s-%x", stem, sum[:4])
}

// IsAutoName reports whether AutoName could have made the name for that resource.
func IsAutoName(resource, name string) bool {
	const digits = 8
	sample := AutoName(resource, "")
	suffix, fits := strings.CutPrefix(name, sample[:len(sample)-digits])
	return fits && len(suffix) == digits && strings.Trim(suffix, "0123456789abcdef") == ""
}

// NameFrom spells a text in the characters of a name.
func NameFrom(text string) string { return notNameRune.ReplaceAllString(strings.ToLower(text), "-") }

var containerName = matching(`[a-z0-9][a-z0-9_.-]{1,62}`, "2 to 63 letters, digits and _.- that start with a letter or digit")

// RegistryName returns the name of a registry's container as it is spelt. Its error continues a sentence
// that begins with the text.
func RegistryName(text string) (string, error) {
	return containerName(strings.ToLower(strings.TrimSpace(text)), nil)
}

func registryContainer(text string, _ *Library) (string, error) {
	if strings.Contains(text, ":") {
		return "", errors.New("is an address; give the Registry's name output")
	}
	return RegistryName(text)
}
