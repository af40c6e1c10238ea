package image

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAPodFindsAnImageUnderEverySpellingOfItsName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		registries := rapid.SampledFrom([]string{"", "library/", "docker.io/", "index.docker.io/library/"})
		repository := rapid.StringMatching(`[g-z]{1,8}`).Draw(t, "repository")
		tag := rapid.StringMatching(`(:[a-zA-Z0-9][a-z.-]{0,8})?`).Draw(t, "tag")
		pin := rapid.StringMatching(`(@sha256:[0-9a-f]{64})?`).Draw(t, "digest")
		name := registries.Draw(t, "declared") + repository + tag + pin
		image := newImage(Source{Name: name}, configHex, configHex, []string{name})

		inPod := registries.Draw(t, "in the pod") + repository
		require.Contains(t, image.Tags, runtimeName(inPod+tag+pin))
		if pin != "" {
			require.Contains(t, image.Tags, runtimeName(inPod+pin))
		}
		if tag != "" {
			require.Contains(t, image.Tags, runtimeName(inPod+tag))
		}
		require.False(t, image.Supersedes(image.Tags))
		require.False(t, image.Supersedes(image.Tags[:1]), "a name that is gained needs no replacement")
	})
}
