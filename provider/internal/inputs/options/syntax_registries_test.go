package options

import (
	"strings"
	"testing"

	"github.com/distribution/reference"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestLoginHost(t *testing.T) {
	for given, want := range map[string]string{
		"GHCR.io":                     "ghcr.io",
		"https://index.docker.io/v1/": "docker.io",
		"registry-1.docker.io":        "docker.io",
		"http://localhost:5000/v2/":   "localhost:5000",
		"[fd00::1]:5000":              "[fd00::1]:5000",
	} {
		got, err := loginHost(given, nil)
		require.NoError(t, err, given)
		require.Equal(t, want, got)
	}
	for _, given := range []string{"ghcr", "ghcr.io/team", "*.gcr.io", "me@ghcr.io", "ghcr.io:", "a..test"} {
		_, err := loginHost(given, nil)
		require.ErrorContains(t, err, "HOST or HOST:PORT", given)
	}
}

func TestEachSpellingOfALoginHostGivesTheRegistryOfItsImages(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		host := rapid.StringMatching(`[a-z]{1,5}(\.[a-z]{1,5}){1,2}(:[1-9]\d{0,3})?`).Draw(t, "host")
		scheme := rapid.SampledFrom([]string{"", "http://", "HTTPS://"}).Draw(t, "scheme")
		path := rapid.SampledFrom([]string{"", "/", "/v1/", "/v2"}).Draw(t, "path")
		got, err := loginHost(scheme+strings.ToUpper(host)+path, nil)
		require.NoError(t, err)

		image, err := reference.ParseNormalizedNamed(host + "/team/app")
		require.NoError(t, err)
		require.Equal(t, reference.Domain(image), got)
	})
}
