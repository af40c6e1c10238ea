package image

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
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

// CheckPullable refuses a name that no registry can serve. Its error continues a sentence that begins with "pull".
func CheckPullable(name string) error {
	if looksLikeID(name) {
		return errors.New(
			`needs a name such as "postgres:18", and name is an image's ID; give its name, or remove pull`,
		)
	}
	return nil
}

// nodeNames returns the names, spelt in full, under which a node's runtime looks an image up. NAME:TAG@DIGEST gives
// NAME:TAG and NAME@DIGEST, in that order. An invalid name gives none.
func nodeNames(name string) []string {
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return nil
	}
	var names []string
	if tagged, hasTag := reference.TagNameOnly(named).(reference.Tagged); hasTag {
		names = append(names, named.Name()+":"+tagged.Tag())
	}
	if digested, isDigested := named.(reference.Digested); isDigested {
		names = append(names, named.Name()+"@"+digested.Digest().String())
	}
	return names
}

// runtimeName returns the one name by which a runtime finds a pod's image. A digest wins over a tag.
func runtimeName(name string) string {
	names := nodeNames(name)
	if len(names) == 0 {
		return name
	}
	return names[len(names)-1]
}

func hasDigest(name string) bool { return strings.Contains(name, "@") }

func withoutDigests(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), hasDigest)
}

// inRepositoryOf returns those of the candidates that differ from the name only in their tag or digest.
func inRepositoryOf(name string, candidates []string) []string {
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return nil
	}
	isElsewhere := func(candidate string) bool {
		other, err := reference.ParseNormalizedNamed(candidate)
		return err != nil || other.Name() != named.Name()
	}
	return slices.DeleteFunc(slices.Clone(candidates), isElsewhere)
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
	digested, isDigested := named.(reference.Digested)
	if !isDigested {
		return name
	}
	return reference.FamiliarName(named) + "@" + digested.Digest().String()
}
