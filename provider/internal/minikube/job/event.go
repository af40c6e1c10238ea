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

// EventResult is the type of our own event, which holds what a job was asked for.
const EventResult = "result"

// EventHold is our event for a node that waits. Its message is the machine's name.
const EventHold = "hold"

// EventVolume is our event for a new node whose volume exists, and whose container does not yet.
const EventVolume = "volume"

// ParseEvent reports false for a line that is no event.
func ParseEvent(line []byte) (e Event, ok bool) {
	return e, json.Unmarshal(line, &e) == nil && e.Type != ""
}

// StatusLine returns what to show for the Event, or "".
func (e Event) StatusLine() string {
	switch e.Type {
	case linked.EventStep:
		if register.RegStep(e.Data.Name) == register.Done {
			return "minikube is done" // its own words claim to have switched kubectl's context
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

// explanation gives an error event's reason and advice.
func (e Event) explanation() string {
	// Failed commands come with their whole output; its start and end say the most.
	const shown = 1500
	text := e.Data.Message
	if len(text) > 2*shown {
		text = strings.ToValidUTF8(text[:shown]+"\n[…]\n"+text[len(text)-shown:], "")
	}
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

// Emit writes an event of ours, as a worker does.
func Emit(to io.Writer, kind, message, exitCode string) error {
	e := Event{Type: kind}
	e.Data.Message, e.Data.ExitCode = message, exitCode
	return json.NewEncoder(to).Encode(e)
}

// EmitProgress writes how far a download has got.
func EmitProgress(to io.Writer, file string, fraction float64) error {
	e := Event{Type: linked.EventProgress}
	e.Data.Artifact, e.Data.Progress = file, strconv.FormatFloat(fraction, 'f', 4, 64)
	return json.NewEncoder(to).Encode(e)
}
