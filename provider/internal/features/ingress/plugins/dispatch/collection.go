package dispatch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// snapshot is the content of a collection at one moment. It never changes.
type snapshot struct {
	// version is 0 until the collection is first filled.
	version int
	// objects has the JSON of each object, by its key.
	objects map[string]string
	// life ends when the collection has a newer snapshot.
	life context.Context
	end  func()
}

func newSnapshot(version int, objects map[string]string) *snapshot {
	life, end := context.WithCancel(context.Background())
	return &snapshot{version: version, objects: objects, life: life, end: end}
}

// collection answers list and watch requests for the objects of one kind, as an API server does.
type collection struct {
	kind   string
	mutex  *sync.Mutex
	latest *snapshot
}

func newCollection(kind string) *collection {
	return &collection{kind: kind, mutex: &sync.Mutex{}, latest: newSnapshot(0, nil)}
}

func (c *collection) current() *snapshot {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.latest
}

// replace sets the collection's objects. Their JSON has no resourceVersion, and begins with apiVersion, kind and
// metadata.
func (c *collection) replace(objects map[string]string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	previous := c.latest
	c.latest = newSnapshot(previous.version+1, objects)
	previous.end()
}

func (c *collection) serve(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if query.Get("sendInitialEvents") == "true" {
		// The client then falls back to a list and a watch.
		http.Error(w, "streaming lists are not supported", http.StatusBadRequest)
		return
	}

	content := c.current()
	if content.version == 0 {
		content = c.next(r, content)
	}
	if content == nil {
		return
	}

	w.Header().Set("Content-Type", "application/json")
	if query.Get("watch") != "true" {
		c.list(w, content)
		return
	}
	if query.Get("resourceVersion") != strconv.Itoa(content.version) {
		http.Error(w, "the resource version is too old", http.StatusGone)
		return
	}
	c.watch(w, r, content)
}

// next waits for a snapshot that is newer than the given one. It returns nil if the client leaves first.
// It has no select statement, because Yaegi may mix up the channels of goroutines that are in the same one.
func (c *collection) next(r *http.Request, seen *snapshot) *snapshot {
	either, cancel := context.WithCancel(r.Context())
	defer cancel()
	stop := context.AfterFunc(seen.life, func() { cancel() })
	defer stop()

	<-either.Done()
	if r.Context().Err() != nil {
		return nil
	}
	return c.current()
}

func (c *collection) list(w io.Writer, content *snapshot) {
	var items []string
	for _, object := range content.objects {
		items = append(items, withVersion(object, content.version))
	}
	const format = `{"apiVersion":"networking.k8s.io/v1","kind":"%sList",` +
		`"metadata":{"resourceVersion":"%d"},"items":[%s]}`
	fmt.Fprintf(w, format, c.kind, content.version, strings.Join(items, ","))
}

func (c *collection) watch(w http.ResponseWriter, r *http.Request, seen *snapshot) {
	for {
		if err := http.NewResponseController(w).Flush(); err != nil {
			return
		}
		content := c.next(r, seen)
		if content == nil {
			return
		}
		writeEvents(w, seen, content)
		seen = content
	}
}

// writeEvents writes the watch events that lead from one snapshot to the other.
func writeEvents(w io.Writer, from, to *snapshot) {
	const format = `{"type":"%s","object":%s}` + "\n"
	for key, object := range to.objects {
		previous := from.objects[key]
		if previous == "" {
			fmt.Fprintf(w, format, "ADDED", withVersion(object, to.version))
		} else if previous != object {
			fmt.Fprintf(w, format, "MODIFIED", withVersion(object, to.version))
		}
	}
	for key, object := range from.objects {
		if to.objects[key] == "" {
			fmt.Fprintf(w, format, "DELETED", withVersion(object, to.version))
		}
	}
}

// withVersion gives an object a resourceVersion of ours. The real one would not do, because what Traefik is to see of
// an Ingress also depends on other objects.
func withVersion(object string, version int) string {
	const metadata = `"metadata":{`
	return strings.Replace(object, metadata, fmt.Sprintf(`%s"resourceVersion":"%d",`, metadata, version), 1)
}
