package ingress

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// probeHost is a name that Traefik answers by itself. So no workload gets the probe's request, and no certificate that
// an Ingress brings is served for it.
const probeHost = "probe.minikube.invalid"

// routersPath is the one path of Traefik's API that probeHost serves. The other paths would show users' passwords.
const routersPath = "/api/http/routers"

// reportHeader must carry the controller's reportKey for routersPath to answer. The list of routers shows every host
// name and rule, and a controller with a listenAddress is open to other machines.
const reportHeader = "X-Report-Key"

// reportKey can be derived only by those who have the stack's state. It changes only along with Traefik's pod.
func (c Controller) reportKey() string { return home.Digest("report" + c.CA.Key) }

const probeTimeout = 2 * time.Second

// readinessProblem says why a request can't pass through the controller yet, or returns "".
func (c Controller) readinessProblem(ctx context.Context, cluster *observe.Cluster) string {
	if problem := cluster.API.SystemDeploymentProblem(ctx, cluster.Health, c.Name()); problem != "" {
		return problem
	}
	if problem := cluster.Health.Unusable(nil, false); problem != "" {
		return problem
	}
	if err := cluster.API.Resolve(ctx, cluster.Machines.Shell, c.Domain, []string{cluster.Name}); err != nil {
		return "DNS can't resolve " + c.Domain + " " + err.Error()
	}
	return c.probeProblem(ctx)
}

// probeProblem sends a request to each of the controller's ports on this host. It says why one failed, or returns "".
func (c Controller) probeProblem(ctx context.Context) string {
	// The request is for probeHost, but the certificate must be valid for the domain, so we verify it ourselves.
	verifyForDomain := func(state tls.ConnectionState) error {
		leaf := state.PeerCertificates[0]
		if !slices.Equal(leaf.DNSNames, c.certifiedNames()) {
			return errors.New("its certificate is still for other names")
		}
		return c.CA.verify(leaf, c.Domain, time.Now())
	}
	transport := &http.Transport{
		DisableKeepAlives: true,
		TLSClientConfig: &tls.Config{
			ServerName:         probeHost,
			InsecureSkipVerify: true, //nolint:gosec // verifyForDomain does the check
			VerifyConnection:   verifyForDomain,
		},
	}

	for scheme, port := range map[string]int{"http": c.HTTPPort, "https": c.HTTPSPort} {
		url := scheme + "://" + container.JoinHostPort(c.Host, port)
		if _, err := c.askTraefik(ctx, transport, url); err != nil {
			return oplog.WithCause("the ingress controller does not answer on this machine", err)
		}
	}
	return ""
}

// askTraefik sends a request for probeHost to the URL, and returns the body. It fails unless the status is 200.
func (c Controller) askTraefik(ctx context.Context, transport http.RoundTripper, url string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Host = probeHost
	request.Header.Set(reportHeader, c.reportKey())
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s gives %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}
