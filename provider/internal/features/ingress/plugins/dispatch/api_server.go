package dispatch

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

const (
	requestTimeout = 15 * time.Second
	// watchTimeout ends a watch whose connection has died without a sign.
	watchTimeout = 5 * time.Minute
)

// apiServer is a client of the cluster's real API server.
type apiServer struct {
	address   *url.URL
	transport *http.Transport
	tokenFile string
}

// newAPIServer returns a client that acts as the pod's ServiceAccount, whose files are in the folder.
func newAPIServer(accountFolder string) (*apiServer, error) {
	caCertificate, err := os.ReadFile(accountFolder + "/ca.crt")
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(caCertificate)

	host := net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT"))
	return &apiServer{
		address:   &url.URL{Scheme: "https", Host: host},
		transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}},
		tokenFile: accountFolder + "/token",
	}, nil
}

// send returns a response whose status is 200 or 404.
func (a *apiServer) send(ctx context.Context, method, path, accept, body string) (*http.Response, error) {
	token, err := os.ReadFile(a.tokenFile) // The kubelet renews it.
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, a.address.String()+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	request.Header.Set("Accept", accept)
	request.Header.Set("Content-Type", "application/merge-patch+json")

	response, err := a.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNotFound {
		response.Body.Close()
		return nil, fmt.Errorf("%s %s: %s", method, path, response.Status)
	}
	return response, nil
}

// call sends a GET or a merge patch. It returns the answer's JSON, or nil if nothing is at the path.
func (a *apiServer) call(method, path, body string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	response, err := a.send(ctx, method, path, "application/json", body)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	if response.StatusCode == http.StatusNotFound {
		return nil, nil
	}
	return io.ReadAll(response.Body)
}

// watch calls onChange whenever an object at the path may have changed, until the connection ends. It returns at
// once if the cluster lacks the objects' CRD.
func (a *apiServer) watch(ctx context.Context, path string, onChange func()) error {
	ctx, cancel := context.WithTimeout(ctx, watchTimeout)
	defer cancel()
	const onlyMetadata = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
	response, err := a.send(ctx, http.MethodGet, path+"?watch=true&resourceVersion=0", onlyMetadata, "")
	if err != nil {
		return err
	}
	defer response.Body.Close()

	if response.StatusCode == http.StatusNotFound {
		return nil
	}
	events := make([]byte, 64<<10)
	for {
		onChange()
		if _, err := response.Body.Read(events); err != nil {
			return nil
		}
	}
}
