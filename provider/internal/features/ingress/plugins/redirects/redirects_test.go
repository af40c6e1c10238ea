package redirects

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

func answer(t *testing.T, config Config, handle http.HandlerFunc) *httptest.ResponseRecorder {
	middleware, err := New(t.Context(), handle, &config, "redirects")
	require.NoError(t, err)
	recorder := httptest.NewRecorder()
	middleware.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/", nil))
	return recorder
}

func TestARedirectUnderTheDomainGetsThePortOfItsScheme(t *testing.T) {
	redirect := func(config Config, location string) string {
		return answer(t, config, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", location)
			w.WriteHeader(http.StatusFound)
		}).Header().Get("Location")
	}
	config := Config{Domain: "shop.test", HTTPPort: "8080", HTTPSPort: "8443"}
	for location, want := range map[string]string{
		"https://shop.test":                            "https://shop.test:8443",
		"https://API.shop.test:443/a%2Fb":              "https://API.shop.test:8443/a%2Fb",
		"https://a.b.shop.test:8080/":                  "https://a.b.shop.test:8443/",
		"http://shop.test/?next=http://shop.test/&a=|": "http://shop.test:8080/?next=http://shop.test/&a=|",
	} {
		require.Equal(t, want, redirect(config, location))
	}
	for _, kept := range []string{
		"/login", "https://shop.test:3000/", "https://myshop.test/", "https://shop.test.invalid/",
		"app://shop.test", "%",
	} {
		require.Equal(t, kept, redirect(config, kept))
	}

	config.HTTPSPort = "443"
	require.Equal(t, "https://shop.test/", redirect(config, "https://shop.test:8080/"))
}

func TestOnlyAResponseOfUnknownLengthIsFlushed(t *testing.T) {
	for length, want := range map[string]bool{"": true, "2": false} {
		recorder := answer(t, Config{}, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", length)
			_, _ = w.Write([]byte("ok"))
		})
		require.Equal(t, want, recorder.Flushed)
	}
}
