// Package job is what the plugin and a worker say to each other, and the child process between them.
package job

import (
	"os"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// workerVariable selects worker mode. It is no argument, because minikube runs the binary again
// with arguments of its own for a 9p mount.
const workerVariable = "PULUMI_MINIKUBE_WORKER"

// InWorker reports whether this process was started to be a worker.
func InWorker() bool { return os.Getenv(workerVariable) != "" }

// Kind says what a job does.
type Kind string

// Command is a minikube command, named first in Args. No command fits the others.
const (
	Command   Kind = "command"
	Addons    Kind = "addons"
	StartNode Kind = "start-node"
	// RecreateNode makes a container on a node's volume, and RenewRuntime stores the runtime's settings.
	RecreateNode   Kind = "remake-node"
	RenewRuntime Kind = "renew-runtime"
	// RenewCertificates gives the running API servers certificates for the profile's names.
	RenewCertificates    Kind = "certify"
	DeleteNode Kind = "delete-node"
	Delete     Kind = "delete"
	Status     Kind = "status"
	Shell      Kind = "shell"
)

// Job is what a worker reads from its standard input, where no other user can see it.
type Job struct {
	Kind    Kind
	Profile string
	// Args are flags of `minikube start`, except in a Command.
	Args []string
	// RefuseWipe ends the worker before minikube resets or rebuilds a node.
	RefuseWipe bool `json:",omitempty"`
	// Reapply has a start apply kubeadm's settings, which an interrupted one may only have saved.
	Reapply bool
	// Hold has each node wait, between its runtime and Kubernetes, until the plugin has dealt with an EventHold.
	Hold bool `json:",omitempty"`
	// Restores is set when a new node gets a snapshot's data during its hold.
	Restores *NodeWithImages `json:",omitempty"`
	// LimitCPUs gives new containers their limit, also where minikube would set none.
	LimitCPUs bool `json:",omitempty"`
	// Mounts are for new containers.
	Mounts options.Value `json:",omitempty"`
	// BaseImage, when set, ends the worker before minikube falls back to another image.
	BaseImage string `json:",omitempty"`

	Enable, Disable []string     `json:",omitempty"`
	Node            *config.Node `json:",omitempty"`
	Size            *Size        `json:",omitempty"`
	Machine         string       `json:",omitempty"`
	Command         []string     `json:",omitempty"`
	// Label, as KEY=VALUE, goes on a new container.
	Label string `json:",omitempty"`
	// Upload is a file to copy to the node for the time of Command, which gets its path last.
	Upload string `json:",omitempty"`
	// HalfBuilt lets a delete go on when Kubernetes can't be uninstalled.
	HalfBuilt bool `json:",omitempty"`
}

// NodeWithImages describes a first node whose runtime has images of its own.
type NodeWithImages struct{ Driver, Runtime, Release, ImageRepository string }

// Size is a node's CPUs and megabytes. 0 means no limit.
type Size struct{ CPUs, Memory int }

// State is how a machine is. A Status job returns one for each, as JSON.
type State string

// A machine is Unknown until its driver is asked. It is Frozen when its whole container is paused, and
// Removed when only its volume is left.
const (
	Missing State = ""
	Unknown State = "unknown"
	Removed State = "removed"
	Stopped State = "stopped"
	Frozen  State = "frozen"
	Running State = "running"
)
