//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"path"
	"time"
)

const (
	// publishInterval is how often Lima looks for new ports, and so how late a port can appear or go.
	publishInterval = 3 * time.Second
	// memoryBytes is what is left to an engine whose virtual machine has 2 GB.
	memoryBytes = 1985 << 20
)

// engine is a client of the real daemon.
type engine struct{ transport *http.Transport }

func newEngine(socket string) engine {
	dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) }
	return engine{transport: &http.Transport{DialContext: dial}}
}

// serve passes on every request, and changes only the daemon's description of itself.
func (e engine) serve(socket string) error {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	proxy := &httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(&url.URL{Scheme: "http", Host: "docker"})
		},
		Transport:      e.transport,
		FlushInterval:  -1,
		ModifyResponse: describeAsDesktop,
	}
	return http.Serve(listener, proxy)
}

func describeAsDesktop(response *http.Response) error {
	if path.Base(response.Request.URL.Path) != "info" || response.StatusCode != http.StatusOK {
		return nil
	}
	defer response.Body.Close()

	var info map[string]any
	if err := json.NewDecoder(response.Body).Decode(&info); err != nil {
		return err
	}
	info["OperatingSystem"] = "Docker Desktop"
	info["Name"] = "docker-desktop"
	info["MemTotal"] = memoryBytes

	body, err := json.Marshal(info)
	if err != nil {
		return err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	response.Header.Del("Content-Length")
	return nil
}

// routes returns a route for each TCP port that a running container publishes.
func (e engine) routes() ([]route, error) {
	response, err := (&http.Client{Transport: e.transport}).Get("http://docker/containers/json")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	var containers []struct {
		Ports []struct {
			IP         netip.Addr
			PublicPort uint16
			Type       string
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&containers); err != nil {
		return nil, err
	}

	var routes []route
	for _, container := range containers {
		for _, port := range container.Ports {
			if port.Type == "tcp" && port.PublicPort != 0 {
				published := netip.AddrPortFrom(port.IP, port.PublicPort)
				routes = append(routes, route{listen: published, dial: published})
			}
		}
	}
	return routes, nil
}
