//go:build e2e

package tests

import (
	"crypto/md5"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"
)

// mirror plays the servers that minikube downloads from, behind a proxy that reaches nothing else.
type mirror struct {
	// cache is a filled one, to serve from.
	cache string
	// caFile is the file that a client must trust, and upstream is the proxy's address.
	caFile, upstream string
	// slowness is how long each file takes, by the start of its name.
	slowness map[string]time.Duration
	// steady is set if no download is cut.
	steady bool
	// md5s holds each file's MD5 sum, so that only the first download waits for it.
	md5s sync.Map
	// cut holds each file whose first download was cut, and resumed those that went on from there.
	cut, resumed sync.Map
}

const mirrorHost = "mirror.example.test"

func (h *host) serveMirror(cache string, slowness map[string]time.Duration) *mirror {
	chain, key, err := cert.GenerateSelfSignedCertKey(mirrorHost, nil, []string{"storage.googleapis.com"})
	require.NoError(h.t, err)
	pair, err := tls.X509KeyPair(chain, key)
	require.NoError(h.t, err)
	m := &mirror{cache: cache, caFile: h.write("mirror.pem", string(chain)), slowness: slowness}
	server := httptest.NewUnstartedServer(m)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	h.t.Cleanup(server.Close)

	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if client, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(client, "HTTP/1.0 200 OK\r\n\r\n")
			relay(client, server.Listener.Addr())
		}
	}))
	h.t.Cleanup(upstream.Close)
	m.upstream = upstream.Listener.Addr().String()
	return m
}

// relay carries a connection to a server, until the server ends it.
func relay(client net.Conn, to net.Addr) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial(to.Network(), to.String())
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.(interface{ CloseWrite() error }).CloseWrite()
	}()
	_, _ = io.Copy(client, server)
}

func digestOf(digest hash.Hash, file *os.File) []byte {
	_, _ = io.Copy(digest, file)
	return digest.Sum(nil)
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, wantsDigest := strings.CutSuffix(path.Base(r.URL.Path), ".sha256")
	folder := filepath.Join("linux", "amd64", newRelease)
	if strings.HasPrefix(name, "preloaded") {
		folder = "preloaded-tarball"
	}
	file, err := os.Open(filepath.Join(m.cache, folder, name))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer func() { _ = file.Close() }()
	info, _ := file.Stat()
	switch {
	case wantsDigest:
		_, _ = fmt.Fprintf(w, "%x\n", digestOf(sha256.New(), file))
	case strings.HasPrefix(r.URL.Path, "/storage/v1/"):
		sum, known := m.md5s.Load(name)
		if !known {
			sum = digestOf(md5.New(), file)
			m.md5s.Store(name, sum)
		}
		_ = json.NewEncoder(w).Encode(object{"name": name, "md5Hash": sum})
	default:
		line := &poorLine{ResponseWriter: w, size: info.Size(), takes: m.slowness[name[:7]], began: time.Now()}
		if r.Method == http.MethodGet {
			_, again := m.cut.LoadOrStore(name, true)
			line.cuts = !again && !m.steady
		}
		if r.Header.Get("Range") != "" {
			m.resumed.Store(name, true)
		}
		http.ServeContent(line, r, name, time.Time{}, file)
	}
}

// poorLine is slow, and may break half-way.
type poorLine struct {
	http.ResponseWriter
	size, sent int64
	takes      time.Duration
	began      time.Time
	cuts       bool
}

func (l *poorLine) Write(data []byte) (int, error) {
	l.sent += int64(len(data))
	if l.cuts && l.sent > l.size/2 {
		panic(http.ErrAbortHandler)
	}
	time.Sleep(time.Until(l.began.Add(time.Duration(float64(l.takes) * float64(l.sent) / float64(l.size)))))
	return l.ResponseWriter.Write(data)
}

const proxyPassword = "pr0xy-passw0rd"

// serveProxy runs tinyproxy as a company would, with a password and for the port 443 alone, and returns its URL.
func (h *host) serveProxy(upstream string) string {
	const port = "3128"
	// The lab's own address. A node takes that of Docker's default network for its own Docker.
	const address = "192.0.2.53"
	proxy := h.command("tinyproxy", "-d", "-c", h.write("tinyproxy.conf", fmt.Sprintf(
		"Listen %s\nPort %s\nTimeout 600\nConnectPort 443\nBasicAuth me %s\nUpstream http %s\n",
		address,
		port,
		proxyPassword,
		upstream,
	)))
	require.NoError(h.t, proxy.Start())
	h.t.Cleanup(func() { _ = proxy.Process.Kill(); _ = proxy.Wait() })
	h.eventually("the proxy listens", func() bool {
		connection, err := net.Dial("tcp", net.JoinHostPort(address, port))
		return err == nil && connection.Close() == nil
	})
	return "http://me:" + proxyPassword + "@" + net.JoinHostPort(address, port)
}
