// Package download carries minikube's downloads over the connections that users have: slow, cut or absent.
package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Transport reports each download's progress, and goes on where a connection was cut or fell silent.
type Transport struct {
	Next http.RoundTripper
	// Progress is called about once a second, while bytes arrive.
	Progress func(file string, fraction float64)
	// Silence is how long a connection may bring nothing before it counts as cut.
	Silence time.Duration
	// Retries paces the tries after a cut. They start again once bytes arrive.
	Retries wait.Backoff

	unreachable atomic.Pointer[Unreachable]
}

// Unreachable says that no connection to a server could be made.
type Unreachable struct {
	Host  string
	Cause *net.OpError
}

func (e *Unreachable) Unwrap() error { return e.Cause }

func (e *Unreachable) Error() string {
	if e.Cause.Op == "proxyconnect" {
		return fmt.Sprintf("the proxy for %s does not answer (%v); correct HTTPS_PROXY and HTTP_PROXY", e.Host, e.Cause.Err)
	}
	return fmt.Sprintf("there is no network connection to %s (%v); connect this machine, or set HTTPS_PROXY", e.Host, e.Cause.Err)
}

// Trouble returns the failure of the last request if that found no server, and otherwise nil.
func (t *Transport) Trouble() *Unreachable { return t.unreachable.Load() }

// smallFile is the size below which progress is not worth showing, as for a checksum.
const smallFile = 64 << 10

// RoundTrip sends a request.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.send(request)
	if err != nil || request.Method != http.MethodGet || response.ContentLength < smallFile {
		return response, err
	}
	// A redirect's target may have no name to show.
	first := request
	for first.Response != nil {
		first = first.Response.Request
	}
	b := &body{ReadCloser: response.Body, transport: t, request: request, file: path.Base(first.URL.Path), version: response.Header.Get("ETag")}
	b.position, b.size = span(response)
	if b.size > 0 {
		response.Body = b
	}
	return response, nil
}

func (t *Transport) send(request *http.Request) (*http.Response, error) {
	response, err := t.Next.RoundTrip(request)
	t.unreachable.Store(nil)
	if cause := new(net.OpError); errors.As(err, &cause) && (cause.Op == "dial" || cause.Op == "proxyconnect") {
		unreachable := &Unreachable{request.URL.Host, cause}
		t.unreachable.Store(unreachable)
		return nil, unreachable
	}
	return response, err
}

// span returns where in its file a response starts, and the file's size, which is 0 for any other answer.
func span(response *http.Response) (start, size int64) {
	if response.StatusCode == http.StatusOK {
		return 0, response.ContentLength
	}
	if _, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &start, new(int64), &size); err != nil {
		return 0, 0
	}
	return start, size
}

// body is a file's content, over as many connections as it takes.
type body struct {
	io.ReadCloser
	transport      *Transport
	request        *http.Request
	file, version  string
	position, size int64
	reported       time.Time
}

func (b *body) Read(into []byte) (n int, err error) {
	if n, err = b.readOrHangUp(into); n == 0 && err != nil && b.position < b.size {
		if n, err = b.resume(into, err); err != nil {
			return n, err
		}
	}
	if b.position += int64(n); n == 0 {
		return 0, err
	}
	if b.position == b.size || time.Since(b.reported) >= time.Second {
		b.reported = time.Now()
		b.transport.Progress(b.file, float64(b.position)/float64(b.size))
	}
	return n, nil
}

func (b *body) readOrHangUp(into []byte) (int, error) {
	connection := b.ReadCloser
	defer time.AfterFunc(b.transport.Silence, func() { _ = connection.Close() }).Stop()
	return connection.Read(into)
}

func (b *body) resume(into []byte, last error) (n int, err error) {
	err = wait.ExponentialBackoffWithContext(b.request.Context(), b.transport.Retries, func(context.Context) (bool, error) {
		if last = b.reconnect(); last == nil {
			n, last = b.readOrHangUp(into)
		}
		return n > 0, nil
	})
	if err != nil {
		return 0, fmt.Errorf("the download of %s broke off at %d%%: %w", b.file, 100*b.position/b.size, last)
	}
	return n, nil
}

func (b *body) reconnect() error {
	_ = b.Close()
	request := b.request.Clone(b.request.Context())
	request.Header.Set("Range", fmt.Sprintf("bytes=%d-", b.position))
	response, err := b.transport.send(request)
	if err != nil {
		return err
	}
	b.ReadCloser = response.Body
	start, size := span(response)
	if size != b.size || start > b.position || response.Header.Get("ETag") != b.version {
		return fmt.Errorf("the server answered %q, which is not the rest of that file", response.Status)
	}
	// A server that knows no ranges starts over.
	for skipped := make([]byte, 32<<10); start < b.position && err == nil; {
		var n int
		n, err = b.readOrHangUp(skipped[:min(int64(len(skipped)), b.position-start)])
		start += int64(n)
	}
	return err
}
