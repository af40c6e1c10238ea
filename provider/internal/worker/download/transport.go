// Package download makes minikube's downloads cope with bad connections. It reports their progress, resumes them where
// a connection was cut, and explains a server that can't be reached.
package download

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"path"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Transport is an http.RoundTripper that reports each download's progress, and resumes a download whose connection was
// cut or fell silent.
type Transport struct {
	// Next sends the requests.
	Next http.RoundTripper
	// Progress is called about once a second, while bytes arrive.
	Progress func(file string, fraction float64)
	// Silence is how long a connection may deliver nothing before it counts as cut.
	Silence time.Duration
	// Retries paces the tries to resume after a cut. The count starts again once bytes arrive.
	Retries wait.Backoff

	unreachable atomic.Pointer[UnreachableError]
}

// UnreachableError says that no connection to a server could be made.
type UnreachableError struct {
	Host  string
	Cause *net.OpError
}

func (e *UnreachableError) Unwrap() error { return e.Cause }

func (e *UnreachableError) Error() string {
	if e.Cause.Op == "proxyconnect" {
		return fmt.Sprintf("the proxy for %s does not answer (%v); correct HTTPS_PROXY and HTTP_PROXY",
			e.Host, e.Cause.Err)
	}
	return fmt.Sprintf("there is no network connection to %s (%v); connect this machine, or set HTTPS_PROXY",
		e.Host, e.Cause.Err)
}

// Unreachable returns the error of the last request if it could not reach its server, and otherwise nil.
func (t *Transport) Unreachable() *UnreachableError { return t.unreachable.Load() }

// smallFile is the size below which a download, such as a checksum, is not worth reporting or resuming.
const smallFile = 64 << 10

// RoundTrip sends a request. If the answer is a large file, its body reports progress and resumes by itself.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.send(request)
	if err != nil {
		return response, err
	}
	if request.Method != http.MethodGet || response.ContentLength < smallFile {
		return response, nil
	}

	start, size := fileRange(response)
	if size > 0 {
		response.Body = &resumingBody{
			connection: response.Body,
			transport:  t,
			request:    request,
			file:       fileName(request),
			etag:       response.Header.Get("ETag"),
			position:   start,
			size:       size,
		}
	}
	return response, nil
}

// send sends one request, and remembers whether its server could be reached.
func (t *Transport) send(request *http.Request) (*http.Response, error) {
	response, err := t.Next.RoundTrip(request)

	var cause *net.OpError
	failedToConnect := errors.As(err, &cause) && (cause.Op == "dial" || cause.Op == "proxyconnect")
	if failedToConnect {
		unreachable := &UnreachableError{Host: request.URL.Host, Cause: cause}
		t.unreachable.Store(unreachable)
		return nil, unreachable
	}
	t.unreachable.Store(nil)
	return response, err
}

// fileName returns the name of the file that was first asked for. A redirect's target may have no name worth showing.
func fileName(request *http.Request) string {
	for request.Response != nil {
		request = request.Response.Request
	}
	return path.Base(request.URL.Path)
}

// fileRange returns the offset in the file at which a response starts, and the size of the whole file. The size is 0
// for a response that is neither a file nor a part of one.
func fileRange(response *http.Response) (start, size int64) {
	if response.StatusCode == http.StatusOK {
		return 0, response.ContentLength
	}
	var end int64
	if _, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &start, &end, &size); err != nil {
		return 0, 0
	}
	return start, size
}
