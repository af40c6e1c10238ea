package linked

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/minikube/pkg/minikube/proxy"
)

func TestMinikubesClientPassesByTheProxy(t *testing.T) {
	answer := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }
	apiServer := httptest.NewTLSServer(http.HandlerFunc(answer))
	defer apiServer.Close()
	refusingProxy := httptest.NewServer(http.NotFoundHandler())
	defer refusingProxy.Close()

	// minikube names its CA by a file, which is what makes client-go watch for a rotation.
	caFile := filepath.Join(t.TempDir(), "ca.crt")
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: apiServer.Certificate().Raw})
	require.NoError(t, os.WriteFile(caFile, ca, 0o600))
	client, err := rest.HTTPClientFor(proxy.UpdateTransport(&rest.Config{
		CAFile: caFile,
		Proxy:  func(*http.Request) (*url.URL, error) { return url.Parse(refusingProxy.URL) },
	}))
	require.NoError(t, err)

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, apiServer.URL, nil)
	require.NoError(t, err)
	response, err := client.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusNoContent, response.StatusCode)
}
