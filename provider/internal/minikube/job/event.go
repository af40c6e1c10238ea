package job

import (
	"encoding/json"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"k8s.io/minikube/pkg/minikube/out/register"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// Event is a line of a worker's standard output, in the shape of minikube's CloudEvents.
type Event struct {
	Type string `json:"type"`
	Data struct {
		Name     string `json:"name,omitempty"`
		Message  string `json:"message,omitempty"`
		Artifact string `json:"artifact,omitempty"`
		Progress string `json:"progress,omitempty"`
		ExitCode string `json:"exitcode,omitempty"`
		Advice   string `json:"advice,omitempty"`
		URL      string `json:"url,omitempty"`
	} `json:"data"`
}

// The types of our own events. Those of minikube's events are in the package linked.
const (
	// EventResult carries a job's result in its message.
	EventResult = "result"
	// EventHold says that a node waits for the plugin. Its message is the machine's name.
	EventHold = "hold"
	// EventVolume says that a new node's volume exists, and that its container does not exist yet.
	EventVolume = "volume"
)

// ParseEvent reads a line of a worker's standard output. It reports false if the line is not an event.
func ParseEvent(line []byte) (Event, bool) {
	var e Event
	err := json.Unmarshal(line, &e)
	return e, err == nil && e.Type != ""
}

// IsFatal reports whether the event is an error with an exit code, after which minikube normally exits.
func (e Event) IsFatal() bool { return e.Type == linked.EventError && e.Data.ExitCode != "" }

// StatusLine returns the progress message to show for the event, or "" if it has none.
func (e Event) StatusLine() string {
	switch e.Type {
	case linked.EventStep:
		if register.RegStep(e.Data.Name) == register.Done {
			// minikube's own message claims that it has switched kubectl's context.
			return "minikube is done"
		}
		return strings.TrimSuffix(e.Data.Message, " ...")
	case linked.EventDownload:
		return "Downloading " + path.Base(e.Data.Artifact)
	case linked.EventProgress:
		fraction, _ := strconv.ParseFloat(e.Data.Progress, 64)
		return fmt.Sprintf("Downloading %s: %.0f%%", path.Base(e.Data.Artifact), 100*fraction)
	}
	return ""
}

// explanation returns an error event's reason, with minikube's advice.
func (e Event) explanation() string {
	text := withoutMiddle(e.Data.Message)
	if e.Data.Name != "" {
		text = e.Data.Name + ": " + text
	}
	if e.Data.Advice != "" {
		text += "\nAdvice: " + e.Data.Advice
	}
	if e.Data.URL != "" {
		text += "\nSee " + e.Data.URL
	}
	return text
}

// withoutMiddle shortens a long message. That of a failed command holds its whole output, whose start and end say the
// most.
func withoutMiddle(message string) string {
	const keptAtEachEnd = 1500
	if len(message) <= 2*keptAtEachEnd {
		return message
	}
	start := message[:keptAtEachEnd]
	end := message[len(message)-keptAtEachEnd:]
	// A cut may have split a character.
	return strings.ToValidUTF8(start+"\n[…]\n"+end, "")
}

// Emit writes an event, in the form that ParseEvent reads.
func Emit(to io.Writer, kind, message, exitCode string) error {
	e := Event{Type: kind}
	e.Data.Message = message
	e.Data.ExitCode = exitCode
	return json.NewEncoder(to).Encode(e)
}

// EmitProgress writes an event that says which fraction of a file has been downloaded.
func EmitProgress(to io.Writer, file string, fraction float64) error {
	e := Event{Type: linked.EventProgress}
	e.Data.Artifact = file
	e.Data.Progress = strconv.FormatFloat(fraction, 'f', 4, 64)
	return json.NewEncoder(to).Encode(e)
}
