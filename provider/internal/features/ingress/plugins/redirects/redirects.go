// Package redirects is a plugin for Traefik that gives redirects under the domain the controller's ports.
//
// A redirect to HTTPS, whether from an annotation, a Middleware, an HTTPRoute or the application, has no port or keeps
// the one for HTTP. Nothing answers there, and Traefik has no middleware that edits the header Location.
//
// Traefik interprets this file with Yaegi. So it may import only the standard library of Go 1.21, and use no generics.
// Any edit, even of a comment, restarts the Traefik of every user.
package redirects

import (
	"context"
	"net/http"
	"net/url"
	"strings"
)

// Config is the middleware's configuration.
type Config struct {
	Domain    string
	HTTPPort  string
	HTTPSPort string
}

// CreateConfig returns the defaults. Traefik calls it, as it does New.
func CreateConfig() *Config {
	return &Config{}
}

// New returns the middleware.
func New(_ context.Context, next http.Handler, config *Config, _ string) (http.Handler, error) {
	serve := func(w http.ResponseWriter, r *http.Request) {
		// These protocols follow no redirects, and need more of the writer than Yaegi lets a wrapper offer.
		if r.Header.Get("Upgrade") != "" || strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc") {
			next.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(&writer{inner: w, config: config}, r)
	}
	return http.HandlerFunc(serve), nil
}

// withPort returns the location with the controller's port for its scheme, if it is under the domain and has the
// scheme's default port or the controller's other port.
func (c *Config) withPort(location string) string {
	target, err := url.Parse(location)
	if err != nil {
		return location
	}
	host := target.Hostname()
	if !strings.HasSuffix("."+strings.ToLower(host), "."+c.Domain) {
		return location
	}

	var right, standard, other string
	switch target.Scheme {
	case "https":
		right, standard, other = c.HTTPSPort, "443", c.HTTPPort
	case "http":
		right, standard, other = c.HTTPPort, "80", c.HTTPSPort
	default:
		return location
	}
	port := target.Port()
	if port != "" && port != standard && port != other {
		return location
	}

	if right != standard {
		host += ":" + right
	}
	return strings.Replace(location, target.Host, host, 1)
}

// writer corrects the header Location. Yaegi hides every method that http.ResponseWriter lacks, so no handler can flush
// it. It therefore flushes a response of unknown length by itself, which keeps streams such as server-sent events live.
type writer struct {
	inner  http.ResponseWriter
	config *Config
}

func (w *writer) Header() http.Header {
	return w.inner.Header()
}

func (w *writer) WriteHeader(status int) {
	header := w.inner.Header()
	if location := header.Get("Location"); location != "" {
		header.Set("Location", w.config.withPort(location))
	}
	w.inner.WriteHeader(status)
	if status >= http.StatusOK {
		w.flushStream()
	}
}

func (w *writer) Write(data []byte) (int, error) {
	written, err := w.inner.Write(data)
	w.flushStream()
	return written, err
}

func (w *writer) flushStream() {
	if w.inner.Header().Get("Content-Length") == "" {
		_ = http.NewResponseController(w.inner).Flush() // The next write reports a client that has left.
	}
}
