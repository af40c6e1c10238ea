package minikube

import (
	"encoding/json"
	"fmt"
	"path"
	"strconv"
	"strings"

	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/out/register"
)

// workerVariable selects worker mode. It is no argument, because minikube runs the binary again
// with arguments of its own for a 9p mount.
const workerVariable = "PULUMI_MINIKUBE_WORKER"

type jobKind string

const (
	jobCommand    jobKind = "command" // a minikube command, named first in Args
	jobAddons     jobKind = "addons"
	jobStartNode  jobKind = "start-node"
	jobDeleteNode jobKind = "delete-node"
	jobDelete     jobKind = "delete"
	jobStatus     jobKind = "status"
	jobShell      jobKind = "shell"
)

// job is what a worker reads from its standard input, where no other user can see it.
type job struct {
	Kind    jobKind
	Profile string
	// Args are flags of `minikube start`, except in a jobCommand.
	Args []string
	// Protect ends the worker before minikube resets or rebuilds a node.
	Protect bool `json:",omitempty"`
	// Reapply has a start apply kubeadm's settings, which an interrupted one may only have saved.
	Reapply bool
	// BaseImage, when set, ends the worker before minikube falls back to another image.
	BaseImage string `json:",omitempty"`

	Enable, Disable []string     `json:",omitempty"`
	Node            *config.Node `json:",omitempty"`
	Size            *nodeSize    `json:",omitempty"`
	Machine         string       `json:",omitempty"`
	Command         []string     `json:",omitempty"`
	// Upload is a file to copy to the node for the time of Command, which gets its path last.
	Upload string `json:",omitempty"`
	// HalfBuilt lets a delete go on when Kubernetes can't be uninstalled.
	HalfBuilt bool `json:",omitempty"`
}

type nodeSize struct{ CPUs, Memory int }

// event is a line of a worker's standard output, in the shape of minikube's CloudEvents.
type event struct {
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

const (
	eventStep     = "io.k8s.sigs.minikube.step"
	eventDownload = "io.k8s.sigs.minikube.download"
	eventProgress = "io.k8s.sigs.minikube.download.progress"
	eventWarning  = "io.k8s.sigs.minikube.warning"
	eventError    = "io.k8s.sigs.minikube.error"
	eventResult   = "result"
)

func parseEvent(line []byte) (e event, ok bool) {
	return e, json.Unmarshal(line, &e) == nil && e.Type != ""
}

// statusLine returns what to show for the event, or "".
func (e event) statusLine() string {
	switch e.Type {
	case eventStep:
		if register.RegStep(e.Data.Name) == register.Done {
			return "minikube is done" // its own words claim to have switched kubectl's context
		}
		return strings.TrimSuffix(e.Data.Message, " ...")
	case eventDownload:
		return "Downloading " + path.Base(e.Data.Artifact)
	case eventProgress:
		fraction, _ := strconv.ParseFloat(e.Data.Progress, 64)
		return fmt.Sprintf("Downloading %s: %.0f%%", path.Base(e.Data.Artifact), 100*fraction)
	}
	return ""
}

// explanation gives an error event's reason and advice.
func (e event) explanation() string {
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
