package options

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxName is the longest name of a cluster. It leaves room for a node's suffix within a Kubernetes label value.
const maxName = 58

var (
	validName = regexp.MustCompile(`^` + dnsName + `$`)
	// nodeLikeName matches the names that minikube gives a cluster's further nodes and its helper containers.
	nodeLikeName       = regexp.MustCompile(`(^|-)m\d+$|-preload-sidecar$`)
	notLettersOrDigits = regexp.MustCompile(`[^a-z0-9]+`)

	reservedNames = []string{
		// minikube reserves the names of these commands.
		"addons", "cache", "config", "delete", "logs", "open", "profile", "start", "status", "stop",
		// Every Docker engine has networks of these names.
		"bridge", "default", "host", "none",
	}
)

// CheckName refuses a cluster's name that is unsafe as the name of a profile, a folder, a container or a node. Its
// error continues a sentence that begins with the name.
func CheckName(name string) error {
	hasValidLength := len(name) >= 2 && len(name) <= maxName
	switch {
	case !hasValidLength || !validName.MatchString(name):
		return fmt.Errorf(
			"must be 2 to %d lower-case letters, digits, dashes and dots, with a letter or digit at each end", maxName)
	case slices.Contains(reservedNames, name):
		return errors.New("is reserved by minikube or Docker; choose another name")
	case nodeLikeName.MatchString(name):
		return errors.New("is shaped like the name of another cluster's node; end it differently")
	}
	return nil
}

func clusterName(text string, _ *Library) (string, error) { return text, CheckName(text) }

// autoNameDigits is the number of hexadecimal digits that end an automatic name.
const autoNameDigits = 8

// AutoName returns a valid cluster name made from a resource's name and a hash of identity. The same identity always
// gives the same name, so the next run finds what a killed create has left.
func AutoName(resource, identity string) string {
	sum := sha256.Sum256([]byte(identity))
	return fmt.Sprintf("%s%x", autoNamePrefix(resource), sum[:autoNameDigits/2])
}

// IsAutoName reports whether AutoName could have made the name for that resource.
func IsAutoName(resource, name string) bool {
	suffix, hasPrefix := strings.CutPrefix(name, autoNamePrefix(resource))
	isHex := strings.Trim(suffix, "0123456789abcdef") == ""
	return hasPrefix && len(suffix) == autoNameDigits && isHex
}

// autoNamePrefix returns the part of a resource's automatic names that comes before the hash.
func autoNamePrefix(resource string) string {
	const maxStem = 32
	stem := NameFrom(resource)
	stem = strings.Trim(stem[:min(len(stem), maxStem)], "-")
	if stem == "" {
		stem = "cluster"
	}
	return stem + "-"
}

// NameFrom converts a text to lower case, and replaces each run of characters but letters and digits with one dash.
func NameFrom(text string) string {
	return notLettersOrDigits.ReplaceAllString(strings.ToLower(text), "-")
}
