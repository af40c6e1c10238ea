package ingress

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"time"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// probeHost is answered by Traefik itself, so no workload gets the request, and no Ingress's own certificate covers it.
const probeHost = "probe.minikube.invalid"

// silence says which of the ports does not answer from this host, or "".
func (c Controller) silence(ctx context.Context) string {
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{
		ServerName: probeHost, InsecureSkipVerify: true, //nolint:gosec // it is verified for the domain, below
		VerifyConnection: func(state tls.ConnectionState) error {
			return c.CA.verify(state.PeerCertificates[0], c.Domain, time.Now())
		},
	}}
	for scheme, port := range map[string]int{"http": c.HTTPPort, "https": c.HTTPSPort} {
		if err := ask(ctx, transport, fmt.Sprintf("%s://%s:%d", scheme, container.Loopback, port)); err != nil {
			return oplog.WithCause("the ingress controller does not answer on this machine", err)
		}
	}
	return ""
}

func ask(ctx context.Context, transport http.RoundTripper, url string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Host = probeHost
	answer, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return fmt.Errorf("%s gives %s", url, answer.Status)
	}
	return nil
}
