package options

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/blang/semver"
)

// bareMinor matches a version that has no patch number, such as "v1.34".
var bareMinor = regexp.MustCompile(`^v[1-9]\d{0,3}\.(0|[1-9]\d{0,3})$`)

// kubernetesVersion parses the option of that name. The canonical form is "stable", "latest", or begins with "v".
func kubernetesVersion(text string, _ *Library) (string, error) {
	text = strings.ToLower(text)
	switch text {
	case "stable", "latest":
		return text, nil
	case "newest":
		return "latest", nil
	}

	number := strings.TrimPrefix(text, "v")
	release, err := semver.Parse(number)
	isRelease := err == nil && release.Major > 0
	if !isRelease && !bareMinor.MatchString("v"+number) {
		return "", errors.New(`must be a version such as "1.34.3" or "1.34", "stable" or "latest"`)
	}
	return "v" + number, nil
}

// Floating reports whether a kubernetesVersion leaves the choice of release to minikube: it is unset, "stable" or
// "latest".
func Floating(version Value) bool {
	return !strings.HasPrefix(version.String(), "v")
}

// Release returns the release that a version names: the version itself, or the newest patch of a bare minor. It returns
// "" for a minor that minikube does not know.
func (l *Library) Release(version string) string {
	if !bareMinor.MatchString(version) {
		return version
	}
	for _, release := range l.Versions {
		if strings.HasPrefix(release, version+".") {
			return release
		}
	}
	return ""
}

// CheckVersion refuses a release outside the supported range, unless force is set.
func (l *Library) CheckVersion(version Value, force bool) error {
	if Floating(version) {
		return nil
	}
	newest := l.Versions[0]
	oldest := l.Versions[len(l.Versions)-1]
	release := l.Release(version.String())
	if release == "" {
		return fmt.Errorf("%q has no release from %s to %s, the supported range; name one in it",
			version, oldest, newest)
	}
	if force {
		return nil
	}

	tooOld := l.Older(release, oldest)
	// A later patch of the newest minor is fine, since minikube looks it up.
	tooNew := minorsAhead(parseRelease(release), parseRelease(newest)) > 0
	if tooOld || tooNew {
		return fmt.Errorf("%q is outside the supported range, %s to %s; name one in it, or set force",
			version, oldest, newest)
	}
	return nil
}

// ErrDowngrade says that a cluster can't move to the version, because it runs a later one.
var ErrDowngrade = errors.New("an older version of Kubernetes needs a new cluster")

// Upgrade returns the release that a cluster must move to from its current one. That is current itself when it already
// satisfies the version.
func (l *Library) Upgrade(current string, version Value) (string, error) {
	isPatchOfMinor := strings.HasPrefix(current, version.String()+".")
	if Floating(version) || isPatchOfMinor {
		return current, nil
	}

	target := l.Release(version.String())
	from := parseRelease(current)
	to := parseRelease(target)
	if to.LT(from) {
		return "", ErrDowngrade
	}
	if minorsAhead(to, from) > 1 {
		return "", fmt.Errorf("the cluster runs %s, and Kubernetes can't skip a minor version on the way to %s; "+
			`go to "%d.%d" first`, current, target, from.Major, from.Minor+1)
	}
	return target, nil
}

// Older reports whether release comes before the release than.
func (l *Library) Older(release, than string) bool {
	return parseRelease(release).LT(parseRelease(than))
}

// parseRelease returns version 0.0.0 for a text that is not a release.
func parseRelease(release string) semver.Version {
	version, _ := semver.ParseTolerant(release)
	return version
}

// minorsAhead returns by how many minor versions a is later than b. A major version counts as very many.
func minorsAhead(a, b semver.Version) int {
	const minorsPerMajor = 10_000
	return (int(a.Major)-int(b.Major))*minorsPerMajor + int(a.Minor) - int(b.Minor)
}
