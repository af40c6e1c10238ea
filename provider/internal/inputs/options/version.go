package options

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/blang/semver"
)

var bareMinor = regexp.MustCompile(`^v[1-9]\d{0,3}\.(0|[1-9]\d{0,3})$`)

func kubernetesVersion(text string, _ *Library) (string, error) {
	switch text = strings.ToLower(text); text {
	case "stable", "latest":
		return text, nil
	case "newest":
		return "latest", nil
	}
	text = "v" + strings.TrimPrefix(text, "v")
	if version, err := semver.Parse(text[1:]); (err != nil || version.Major == 0) && !bareMinor.MatchString(text) {
		return "", errors.New(`must be a version such as "1.34.3" or "1.34", "stable" or "latest"`)
	}
	return text, nil
}

// Floating reports whether a kubernetesVersion leaves the choice of release to minikube.
func Floating(version Value) bool {
	return !strings.HasPrefix(version.String(), "v")
}

// Release returns the release that a version names: itself, or the newest patch of a bare minor.
// It is "" for a minor that minikube does not know.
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

// CheckVersion refuses a release outside the supported range, unless it is forced.
func (l *Library) CheckVersion(version Value, force bool) error {
	if Floating(version) {
		return nil
	}
	newest, oldest := l.Versions[0], l.Versions[len(l.Versions)-1]
	release := l.Release(version.String())
	if release == "" {
		return fmt.Errorf("%q has no release from %s to %s, the supported range; name one in it", version, oldest, newest)
	}
	// A later patch of the newest minor is fine: minikube looks it up.
	if wanted := parseRelease(release); !force && (wanted.LT(parseRelease(oldest)) || minorsAhead(wanted, parseRelease(newest)) > 0) {
		return fmt.Errorf("%q is outside the supported range, %s to %s; name one in it, or set force", version, oldest, newest)
	}
	return nil
}

// ErrDowngrade says that only a new cluster can have the version.
var ErrDowngrade = errors.New("an older version of Kubernetes needs a new cluster")

// Upgrade returns the release that a cluster at current must move to: current itself when that
// already satisfies the version.
func (l *Library) Upgrade(current string, version Value) (string, error) {
	if Floating(version) || strings.HasPrefix(current, version.String()+".") {
		return current, nil
	}
	target := l.Release(version.String())
	from, to := parseRelease(current), parseRelease(target)
	if to.LT(from) {
		return "", ErrDowngrade
	}
	if minorsAhead(to, from) > 1 {
		return "", fmt.Errorf("the cluster runs %s, and Kubernetes can't skip a minor version on the way to %s; go to \"%d.%d\" first",
			current, target, from.Major, from.Minor+1)
	}
	return target, nil
}

func parseRelease(release string) semver.Version {
	version, _ := semver.ParseTolerant(release)
	return version
}

func minorsAhead(a, b semver.Version) int {
	const minorsPerMajor = 10_000
	return (int(a.Major)-int(b.Major))*minorsPerMajor + int(a.Minor) - int(b.Minor)
}

// Older reports whether one release precedes another.
func (l *Library) Older(release, than string) bool {
	return parseRelease(release).LT(parseRelease(than))
}
