package dispatch

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
)

const middlewaresPath = "/apis/traefik.io/v1alpha1/middlewares"

// serveMiddlewares passes on a list or a watch of Middlewares, with httpsPort in each redirect to HTTPS. Without its
// port, such a Middleware would redirect a request that is already at the right URL, and so for ever.
func (p *Plugin) serveMiddlewares(w http.ResponseWriter, r *http.Request) {
	response, err := p.api.send(r.Context(), http.MethodGet, r.URL.RequestURI(), "application/json", "")
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer response.Body.Close()
	w.Header().Set("Content-Type", response.Header.Get("Content-Type"))
	w.WriteHeader(response.StatusCode)

	// The API server writes a list, or one event, on each line.
	lines := bufio.NewReader(response.Body)
	for http.NewResponseController(w).Flush() == nil {
		line, err := lines.ReadString('\n')
		_, _ = io.WriteString(w, withRedirectPorts(line, p.httpsPort)) // The next flush reports a client that has left.
		if err != nil {
			return
		}
	}
}

const redirectSchemeKey = `"redirectScheme":`

// redirectScheme matches that field in compact JSON. It can't match inside a string, where quotes are escaped.
var redirectScheme = regexp.MustCompile(redirectSchemeKey + `\{[^{}]*\}`)

// withRedirectPorts sets the port of each redirectScheme in the JSON that leads to the default port of HTTPS.
func withRedirectPorts(compact, httpsPort string) string {
	return redirectScheme.ReplaceAllStringFunc(compact, func(field string) string {
		settings := map[string]any{}
		if err := json.Unmarshal([]byte(field[len(redirectSchemeKey):]), &settings); err != nil {
			return field
		}
		scheme, _ := settings["scheme"].(string)
		port, _ := settings["port"].(string)
		if scheme != "https" || (port != "" && port != "443") {
			return field
		}

		settings["port"] = httpsPort
		encoded, _ := json.Marshal(settings) // It has just been decoded.
		return redirectSchemeKey + string(encoded)
	})
}
