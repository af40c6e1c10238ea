package download

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/wait"
)

// cutter ends a connection once it has carried that many bytes.
type cutter struct {
	http.ResponseWriter
	left int
	end  func()
}

func (c *cutter) Write(data []byte) (int, error) {
	n, err := c.ResponseWriter.Write(data[:min(len(data), c.left)])
	c.left -= n
	if n < len(data) {
		c.ResponseWriter.(http.Flusher).Flush()
		c.end()
	}
	return n, err
}

func abort() { panic(http.ErrAbortHandler) }

// handler answers the requests for a file, which are numbered from 1.
type handler func(try int, w http.ResponseWriter, r *http.Request)

// fetch downloads a file through a Transport, and returns it with each fraction that was reported.
func fetch(t *testing.T, serve handler) (got []byte, shown []float64, err error) {
	var tries atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/kubelet" {
			http.Redirect(w, r, "/0f3a", http.StatusFound)
			return
		}
		serve(int(tries.Add(1)), w, r)
	}))
	defer server.Close()
	client := http.Client{Transport: &Transport{
		Next: server.Client().Transport, Silence: 200 * time.Millisecond, Retries: wait.Backoff{Steps: 3},
		Progress: func(file string, fraction float64) {
			require.Equal(t, "kubelet", file)
			shown = append(shown, fraction)
		},
	}}
	response, err := client.Get(server.URL + "/kubelet")
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	got, err = io.ReadAll(response.Body)
	return got, shown, err
}

var content = func() []byte {
	random := make([]byte, 500_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	return random
}()

func send(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}

func TestADownloadArrivesWholeWhereverItIsCut(t *testing.T) {
	for seed := range uint64(20) {
		got, shown, err := fetch(t, func(try int, w http.ResponseWriter, r *http.Request) {
			if seed%2 == 0 {
				r.Header.Del("Range")
			}
			if try < 3 || seed%2 == 1 {
				w = &cutter{w, 1 + rand.New(rand.NewPCG(seed, uint64(try))).IntN(len(content)/2), abort}
			}
			send(w, r)
		})
		require.NoError(t, err, "seed %d", seed)
		require.True(t, bytes.Equal(content, got), "seed %d", seed)
		require.True(t, slices.IsSorted(shown))
		require.Equal(t, 1.0, shown[len(shown)-1])
	}
}

func TestASilentConnectionCountsAsCut(t *testing.T) {
	got, _, err := fetch(t, func(try int, w http.ResponseWriter, r *http.Request) {
		if try == 1 {
			w = &cutter{w, 1000, func() {
				<-r.Context().Done()
				abort()
			}}
		}
		send(w, r)
	})
	require.NoError(t, err)
	require.True(t, bytes.Equal(content, got))
}

func TestAFileThatChangesOrGoesIsNotPiecedTogether(t *testing.T) {
	sendChanged := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"2"`)
		send(w, r)
	}
	for _, later := range []http.HandlerFunc{http.NotFound, sendChanged} {
		_, _, err := fetch(t, func(try int, w http.ResponseWriter, r *http.Request) {
			if try == 1 {
				send(&cutter{w, len(content) / 2, abort}, r)
			}
			later(w, r)
		})
		require.ErrorContains(t, err, "the download of kubelet broke off at 50%")
	}
}

func TestAServerThatIsNotThereIsNamed(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	transport := &Transport{Next: &http.Transport{}}
	_, err := (&http.Client{Transport: transport}).Head(server.URL)
	require.ErrorContains(t, err, "there is no network connection to "+server.Listener.Addr().String())
	require.NotNil(t, transport.Unreachable())
}
