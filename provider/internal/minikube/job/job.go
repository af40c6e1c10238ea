// Package job defines the jobs that the plugin gives to a worker and the events that come back. It also starts and ends
// the worker's process.
package job

import (
	"os"

	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// workerVariable is the environment variable that makes this binary a worker. An argument would not do, because
// minikube runs the binary again with arguments of its own for a 9p mount.
const workerVariable = "PULUMI_MINIKUBE_WORKER"

// InWorker reports whether this process was started as a worker.
func InWorker() bool { return os.Getenv(workerVariable) != "" }

// Kind says what a job does.
type Kind string

// The kinds of job. All but Command call the library directly, because no minikube command does just what they need.
const (
	// Command runs the minikube command that Args names first.
	Command Kind = "command"
	// Addons disables the addons in Disable, and then enables those in Enable.
	Addons Kind = "addons"
	// StartNode starts Node, and creates it first if it is new.
	StartNode Kind = "start-node"
	// RecreateNode makes a new container for Node, on the volume that it has.
	RecreateNode Kind = "remake-node"
	// RenewRuntime stores the profile's runtime settings with each machine, for its next start.
	RenewRuntime Kind = "renew-runtime"
	// RenewCertificates gives the running API servers certificates for the profile's names.
	RenewCertificates Kind = "certify"
	// WriteSettings writes the kubelet's unit and kubeadm's settings on the running nodes, and applies neither.
	WriteSettings Kind = "write-settings"
	// DeleteNode deletes Machine.
	DeleteNode Kind = "delete-node"
	// Delete ends the cluster's helper processes, and deletes its machines unless they are containers.
	Delete Kind = "delete"
	// Status returns the State of each machine by its name, as JSON.
	Status Kind = "status"
	// Shell runs Command as root on Machine, and returns its output.
	Shell Kind = "shell"
)

// Job is one task for a worker. The worker reads it from its standard input, where no other user can see it.
type Job struct {
	Kind    Kind
	Profile string
	// Args is the whole command line of a Command job. For other kinds it holds flags of `minikube start`.
	Args []string

	// RefuseWipe makes the worker exit before minikube resets or rebuilds a node.
	RefuseWipe bool `json:",omitempty"`
	// Reapply makes a start apply kubeadm's settings again. An interrupted start may have saved them and no more.
	Reapply bool
	// Hold pauses each node after its runtime has started and before Kubernetes does. The worker sends an EventHold,
	// and goes on when the plugin has handled it.
	Hold bool `json:",omitempty"`
	// Restores is set when a new node gets a snapshot's data during its hold.
	Restores *NodeWithImages `json:",omitempty"`
	// LimitCPUs gives new containers a CPU limit, even where minikube would set none.
	LimitCPUs bool `json:",omitempty"`
	// APIPort, unless 0, is the host's port at which a new container of the first node publishes the API server.
	APIPort int `json:",omitempty"`
	// BalancerRange is the value of the option loadBalancerRange for a new cluster, whose node must stay out of it.
	BalancerRange options.Value `json:",omitempty"`
	// Mounts is the value of the option mounts, which each new container gets.
	Mounts options.Value `json:",omitempty"`
	// BaseImage, when set, makes the worker exit before minikube falls back to another image.
	BaseImage string `json:",omitempty"`

	// Enable and Disable name the addons of an Addons job.
	Enable, Disable []string `json:",omitempty"`
	// Node is the node of a StartNode or RecreateNode job.
	Node *config.Node `json:",omitempty"`
	// Size, unless nil, is used in place of the profile's node size.
	Size *Size `json:",omitempty"`
	// Label, as KEY=VALUE, goes on the container that a RecreateNode job makes.
	Label string `json:",omitempty"`
	// Machine names the machine of a DeleteNode or Shell job.
	Machine string `json:",omitempty"`
	// Command is the program and the arguments of a Shell job.
	Command []string `json:",omitempty"`
	// Upload is a file that is copied to the node while Command runs. Command gets its path as the last argument.
	Upload string `json:",omitempty"`
	// HalfBuilt lets a Delete job go on when Kubernetes can't be uninstalled.
	HalfBuilt bool `json:",omitempty"`
}

// NodeWithImages describes a first node whose runtime already has images, which the preload must not overwrite.
type NodeWithImages struct{ Driver, Runtime, Release, ImageRepository string }

// Size is a node's CPUs and its memory in megabytes. 0 means no limit.
type Size struct{ CPUs, Memory int }

// State is the state of a machine.
type State string

// The states of a machine.
const (
	// Missing means that nothing is left of the machine.
	Missing State = ""
	// Unknown means that the machine's driver has not been asked, or could not tell.
	Unknown State = "unknown"
	// Removed means that the container is gone, and only its volume is left.
	Removed State = "removed"
	Stopped State = "stopped"
	// Frozen means that the whole container is paused.
	Frozen  State = "frozen"
	Running State = "running"
)
