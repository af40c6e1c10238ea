//go:build e2e

package tests

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
)

// site is an Ingress with one path. Its host is NAME.shop.localhost, its path is / of the type ImplementationSpecific,
// and it leads to api:80, unless its fields say otherwise. The host anyHost gives a rule with no host.
type site struct {
	name, class, host, path, pathType, service string
	port                                       int
	// nginx has annotations without nginx's prefix, and other has whole ones.
	nginx, other map[string]string
	// tlsSecret adds a tls section.
	tlsSecret string
}

const anyHost = "any"

func (s site) object() object {
	if s.host == "" {
		s.host = s.name + ".shop.localhost"
	}
	if s.host == anyHost {
		s.host = ""
	}
	if s.pathType == "" {
		s.pathType = "ImplementationSpecific"
	}
	if s.path == "" {
		s.path = "/"
	}
	if s.service == "" {
		s.service = "api"
	}
	if s.port == 0 {
		s.port = 80
	}

	annotations := object{}
	for name, value := range s.nginx {
		annotations["nginx.ingress.kubernetes.io/"+name] = value
	}
	for name, value := range s.other {
		annotations[name] = value
	}
	backend := object{"service": object{"name": s.service, "port": object{"number": s.port}}}
	path := object{"path": s.path, "pathType": s.pathType, "backend": backend}
	spec := object{"rules": []object{{"host": s.host, "http": object{"paths": []object{path}}}}}
	if s.class != "" {
		spec["ingressClassName"] = s.class
	}
	if s.tlsSecret != "" {
		spec["tls"] = []object{{"hosts": []string{s.host}, "secretName": s.tlsSecret}}
	}
	metadata := object{"name": s.name, "annotations": annotations}
	return object{"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": metadata, "spec": spec}
}

// writeList writes the objects into a file for kubectl, and returns its path.
func (h *host) writeList(items []object) string {
	encoded, err := json.Marshal(object{"apiVersion": "v1", "kind": "List", "items": items})
	require.NoError(h.t, err)
	return h.write("list.json", string(encoded))
}

func (e edge) plainURL(prefix string) string {
	return fmt.Sprintf("http://%s%s:%v", prefix, e.text("domain"), e.Outputs["httpPort"])
}

// client reaches every name at the loopback, on the URL's own port. It follows no redirect.
func (e edge) client() *http.Client {
	config := e.tls("")
	config.ServerName = ""
	toLoopback := func(_ context.Context, _, address string) (net.Conn, error) {
		_, port, _ := net.SplitHostPort(address)
		return net.Dial("tcp", "127.0.0.1:"+port)
	}
	return &http.Client{
		Timeout:       scaled(10 * time.Second),
		Transport:     &http.Transport{DisableKeepAlives: true, TLSClientConfig: config, DialContext: toLoopback},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// reply is a response. After an error, its status is 0 and its body is the error's text.
type reply struct {
	status int
	header http.Header
	body   string
}

// send makes one request. The headers are names and values in turn.
func (e edge) send(method, url, body string, headers ...string) reply {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	require.NoError(e.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := e.client().Do(request)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return reply{body: err.Error()}
	}
	return reply{response.StatusCode, response.Header, strings.TrimSpace(string(content))}
}

func (e edge) get(url string, headers ...string) reply {
	return e.send(http.MethodGet, url, "", headers...)
}
