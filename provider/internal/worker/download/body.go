package download

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// resumingBody reads a file's content, over as many connections as it takes.
type resumingBody struct {
	// connection is the body of the latest response.
	connection io.ReadCloser
	transport  *Transport
	request    *http.Request

	// file is the name that messages show.
	file string
	// etag is that of the first response. It shows whether the file has changed on the server since then.
	etag string
	// position is the offset of the next byte to read, and size the size of the whole file.
	position, size int64
	lastReport     time.Time
}

func (b *resumingBody) Close() error { return b.connection.Close() }

func (b *resumingBody) Read(into []byte) (int, error) {
	n, err := b.readOrHangUp(into)
	wasCut := n == 0 && err != nil && b.position < b.size
	if wasCut {
		n, err = b.resume(into, err)
	}
	if n == 0 {
		return 0, err
	}

	// An error that came with bytes is dropped. The next read meets it again, and can then resume.
	b.position += int64(n)
	b.reportProgress()
	return n, nil
}

func (b *resumingBody) reportProgress() {
	if b.position == b.size || time.Since(b.lastReport) >= time.Second {
		b.lastReport = time.Now()
		b.transport.Progress(b.file, float64(b.position)/float64(b.size))
	}
}

// readOrHangUp reads from the connection, and closes it if it stays silent for too long.
func (b *resumingBody) readOrHangUp(into []byte) (int, error) {
	connection := b.connection
	hangUp := time.AfterFunc(b.transport.Silence, func() { _ = connection.Close() })
	defer hangUp.Stop()
	return connection.Read(into)
}

// resume reconnects until it can read some bytes, or runs out of tries. cause is the error that cut the download.
func (b *resumingBody) resume(into []byte, cause error) (int, error) {
	var n int
	lastErr := cause
	tryOnce := func(context.Context) (done bool, _ error) {
		lastErr = b.reconnect()
		if lastErr != nil {
			return false, nil
		}
		n, lastErr = b.readOrHangUp(into)
		return n > 0, nil
	}

	if err := wait.ExponentialBackoffWithContext(b.request.Context(), b.transport.Retries, tryOnce); err != nil {
		return 0, fmt.Errorf("the download of %s broke off at %d%%: %w", b.file, 100*b.position/b.size, lastErr)
	}
	return n, nil
}

// reconnect replaces the connection with one whose next byte is the one at position.
func (b *resumingBody) reconnect() error {
	_ = b.connection.Close()
	request := b.request.Clone(b.request.Context())
	request.Header.Set("Range", fmt.Sprintf("bytes=%d-", b.position))
	response, err := b.transport.send(request)
	if err != nil {
		return err
	}
	b.connection = response.Body

	start, size := fileRange(response)
	isSameFile := size == b.size && response.Header.Get("ETag") == b.etag
	if !isSameFile || start > b.position {
		return fmt.Errorf("the server answered %q, which is not the rest of that file", response.Status)
	}
	// A server that does not support ranges sends the file from its start.
	return b.skip(b.position - start)
}

// skip reads and discards that many bytes.
func (b *resumingBody) skip(count int64) error {
	buffer := make([]byte, 32<<10)
	for count > 0 {
		n, err := b.readOrHangUp(buffer[:min(int64(len(buffer)), count)])
		if err != nil {
			return err
		}
		count -= int64(n)
	}
	return nil
}
