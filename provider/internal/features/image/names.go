package image

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/distribution/reference"
)

var idPattern = regexp.MustCompile(`^(sha256:)?[0-9a-f]{12,64}$`)

// looksLikeID reports whether the text could be an image's ID, or the start of one.
func looksLikeID(text string) bool { return idPattern.MatchString(text) }

// CheckName refuses text that is neither an image's name nor its ID. Its error continues a sentence that begins with
// the input's name.
func CheckName(name string) error {
	if looksLikeID(name) {
		return nil
	}
	if _, err := reference.ParseNormalizedNamed(name); err != nil {
		return fmt.Errorf(`is not an image name or ID such as "app:dev": %w`, err)
	}
	return nil
}

// fullTag returns a name as nodes list it, such as docker.io/library/app:latest for app. It drops any digest, and
// returns an invalid name unchanged.
func fullTag(name string) string {
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return name
	}
	tag, _, _ := strings.Cut(reference.TagNameOnly(named).String(), "@")
	return tag
}

// lookupName returns the name by which Docker finds an image. It drops a tag beside a digest, which Docker refuses.
func lookupName(name string) string {
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return name
	}
	digested, hasDigest := named.(reference.Digested)
	if !hasDigest {
		return name
	}
	return reference.FamiliarName(named) + "@" + digested.Digest().String()
}
