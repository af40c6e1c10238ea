package image

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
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

// tagBesideDigest returns NAME:TAG, spelt in full, for NAME:TAG@DIGEST. It returns "" for any other name.
func tagBesideDigest(name string) string {
	names := nodeNames(name)
	if len(names) < 2 {
		return ""
	}
	return names[0]
}

// Spellings returns the forms and parts of a name that Docker and registries print, as in "dev: Pulling from
// library/app". It leaves out Docker Hub's host and the tag latest, which tell nothing of an image.
func Spellings(name string) []string {
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return nil
	}
	path := reference.Path(named)
	spellings := []string{
		named.Name(), reference.FamiliarName(named), reference.Domain(named), path, url.QueryEscape(path),
	}
	if tagged, hasTag := named.(reference.Tagged); hasTag {
		spellings = append(spellings, tagged.Tag())
	}
	if digested, isDigested := named.(reference.Digested); isDigested {
		spellings = append(spellings, digested.Digest().String())
	}
	return set.Without(spellings, "docker.io", "latest")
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
