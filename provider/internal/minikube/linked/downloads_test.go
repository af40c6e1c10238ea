package linked

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/hashicorp/go-getter"
	"github.com/stretchr/testify/require"
)

func TestGettersUseTheDownloader(t *testing.T) {
	// Only the server's own transport trusts it.
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	defer func(before http.RoundTripper) { Downloader.Transport = before }(Downloader.Transport)
	Downloader.Transport = server.Client().Transport
	client := getter.Client{
		Src:     server.URL,
		Dst:     filepath.Join(t.TempDir(), "file"),
		Mode:    getter.ClientModeFile,
		Getters: map[string]getter.Getter{"https": &getter.HttpGetter{}},
	}
	require.NoError(t, client.Get())
}
