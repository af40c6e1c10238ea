// Package machines observes and controls the machines that a cluster's nodes run on, whatever the driver. It reaches
// containers directly through the engine, and the machines of any other driver through worker jobs.
package machines

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"io"
	"os/exec"
	"strconv"
	"time"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// Machines are the machines of one cluster's nodes. Their states are those from the moment when Find ran.
type Machines interface {
	// Traits says what this driver's machines can do.
	Traits() Traits
	// Volumes returns the operations on the nodes' data volumes. It is nil for a driver that has no such volumes.
	Volumes() *Volumes
	// Any reports whether the driver is known to have a machine or a volume under the cluster's name.
	Any() bool
	// State returns a machine's state, which may be job.Unknown until Survey has run.
	State(machine string) job.State
	// Survey learns the state of every machine. A driver that is slow to ask first calls allAnswer, which reports
	// whether Kubernetes shows every node as running.
	Survey(ctx context.Context, allAnswer func() bool) error
	// Booted returns when a machine last started, or the zero time if the driver can't tell.
	Booted(machine string) time.Time
	// Identity returns a value that differs for each creation of the cluster, or "" if nothing is left that shows it.
	Identity() string
	// EngineID returns the ID that tells one container engine from another, or "".
	EngineID(ctx context.Context) string
	// Address returns where this host reaches the control plane.
	Address(ctx context.Context) (Address, error)
	// Engine returns the container engine's client, or nil if the machines are not containers.
	Engine() *container.Client
	// Network returns the first node's network, or nil if the driver does not describe it.
	Network(ctx context.Context) (*container.Network, error)
	// HostMounts returns the host's folders and files that a machine has mounted now.
	HostMounts(machine string) []options.HostMount
	// CheckFree fails with ErrTaken if a new cluster would take over something that is not its own.
	CheckFree(ctx context.Context) error

	// Shell runs a bash script on a machine as root. The arguments reach the script as $1 and so on, never as code.
	Shell(ctx context.Context, machine, script string, args ...string) (string, error)
	// Feed runs a script on each of the machines, as Shell does. The output of write is the script's standard input.
	Feed(ctx context.Context, machines []string, script string, write func(io.Writer) error, args ...string) error
	// Joined reports whether a node other than the first has joined the cluster, and so may have run pods. A node that
	// can't be asked counts as joined.
	Joined(ctx context.Context, machine string) (bool, error)
	// Watch blocks until the first node goes down, and returns an error that says how. With a driver that can't tell,
	// it returns nil at once.
	Watch(ctx context.Context) error
	// Outage helps to explain an operation's failure. It returns a line of text if the engine or a node has gone down
	// since Find, and otherwise "".
	Outage(ctx context.Context, failure error) string

	// Thaw resumes the machines that are frozen, as by `docker pause`.
	Thaw(ctx context.Context) error
	// Stop shuts every machine down in such a way that workloads and etcd flush their data.
	Stop(ctx context.Context) error
	// Remove erases one machine with its data.
	Remove(ctx context.Context, machine string) error
	// Erase removes everything that the driver has of the cluster.
	Erase(ctx context.Context) error
}

// Traits say what a driver's machines can do.
type Traits struct {
	// Direct is set if commands reach a machine without a worker, which makes them cheap.
	Direct bool
	// Unlimited is set if a machine can run without limits on its CPUs and memory.
	Unlimited bool
	// IgnoresCPUs is set if minikube itself puts no CPU limit on a machine.
	IgnoresCPUs bool
	// LiveLimits is set if a machine's limits can change while it runs.
	LiveLimits bool
	// Local is set if the machines use the ports and the folders of this host.
	Local bool
	// SharedAddresses is set if another cluster may answer at this cluster's address.
	SharedAddresses bool
}

// Address says where this host reaches the control plane.
type Address struct {
	// Forwarded is set if connections go through a published port on the container engine's host.
	Forwarded bool
	// Movable is set if a restart can change the address. While the cluster is stopped, it is then only a guess.
	Movable bool
	// PortIsTaken is set if the cluster is stopped, and something else has the host's port for its API server.
	PortIsTaken bool
	// Of returns the host and the port to connect to in order to reach a port of the node.
	Of func(nodePort int) (host, port string)
}

// ErrTaken says that a create would touch a cluster or a pool that already exists.
var ErrTaken = errors.New("the name is taken")

// Crictl is the crictl command for scripts. Its default timeout is 2 seconds, which a busy node can exceed.
const Crictl = "crictl --timeout 1m"

// Search says where Find looks for a cluster's machines.
type Search struct {
	// Driver is "" if minikube has yet to choose one.
	Driver string
	// Engine is the driver's container engine, or Docker if the driver has none.
	Engine container.Client
	// IgnoresCPUs is the value of Traits.IgnoresCPUs for containers on this host.
	IgnoresCPUs bool
	// GaveUpName is set if the cluster has given up its name. Containers of that name are then another cluster's.
	GaveUpName bool
	// Jobs runs worker jobs. Find also takes the cluster's store and log from it.
	Jobs job.Client
}

// Find returns the implementation of Machines for the search's driver. It observes containers at once, since that is
// cheap, and leaves other machines to Survey.
func Find(ctx context.Context, search Search) (Machines, error) {
	viaDriver := &driverMachines{Store: search.Jobs.Store, driver: search.Driver, jobs: search.Jobs}
	if search.Driver != "" && !driver.IsKIC(search.Driver) {
		return viaDriver, nil
	}

	// If no driver is named, minikube may still choose Docker, and would then remove a container of the same name. So
	// Docker is asked, unless it is missing or failing, in which case minikube does not choose it.
	found, err := findContainers(ctx, search)
	var exit *exec.ExitError
	engineUnusable := errors.Is(err, exec.ErrNotFound) || errors.As(err, &exit)
	if search.Driver == "" && engineUnusable {
		return viaDriver, nil
	}
	return found, err
}

//go:embed joined.sh
var joinedScript string

// nodeAddress returns the control plane's own address, for a host that can reach it with no forwarded port.
func nodeAddress(p *home.Profile, nodePort int) (host, port string) {
	return cmp.Or(p.KubernetesConfig.APIServerHAVIP, p.Config.Nodes[0].IP), strconv.Itoa(nodePort)
}
