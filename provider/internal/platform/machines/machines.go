// Package machines is one interface to a cluster's nodes: containers directly, and those of any other
// driver through jobs.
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

// Machines are the nodes of one cluster, as they were when they were found.
type Machines interface {
	Traits() Traits
	// Volumes is nil unless the nodes keep their data apart from their machines.
	Volumes() *Volumes
	// Any reports whether the driver is known to hold anything under the cluster's name.
	Any() bool
	// State may be job.Unknown until Survey has run.
	State(machine string) job.State
	// Survey learns every state. A driver that is slow to ask first tries allAnswer, which reports
	// whether Kubernetes shows that every node runs.
	Survey(ctx context.Context, allAnswer func() bool) error
	// Booted returns when a machine last started, or zero where the driver can't tell.
	Booted(machine string) time.Time
	// Identity is new with each creation. It is "" when nothing that is left shows it.
	Identity() string
	// EngineID tells one container engine from another, or is "".
	EngineID(ctx context.Context) string
	Address(ctx context.Context) (Address, error)
	// Engine is nil unless the machines are containers.
	Engine() *container.Client
	// Network returns the first node's. It is nil where the driver tells nothing of it.
	Network(ctx context.Context) (*container.Network, error)
	// HostMounts returns the folders and files of the host that a machine has now.
	HostMounts(machine string) []options.HostMount
	// CheckFree fails with ErrTaken when a new cluster would take over something that is not its own.
	CheckFree(ctx context.Context) error

	// Shell runs a bash script as root. Arguments reach it as $1 and so on, never as code.
	Shell(ctx context.Context, machine, script string, args ...string) (string, error)
	// Feed runs a script on each of the machines, with what write writes as its standard input.
	Feed(ctx context.Context, machines []string, script string, write func(io.Writer) error) error
	// Joined reports whether a further node has got as far as running pods. One that can't be asked may have.
	Joined(ctx context.Context, machine string) (bool, error)
	// Watch blocks until the first node goes down, and says how. It returns nil where it can't tell.
	Watch(ctx context.Context) error
	// Outage returns a line about an engine or a node that has gone down since it was found, or "".
	// failure is that of the operation.
	Outage(ctx context.Context, failure error) string

	// Thaw lets frozen machines run.
	Thaw(ctx context.Context) error
	// Stop shuts every machine down so that workloads and etcd flush their data.
	Stop(ctx context.Context) error
	// Remove erases one machine with its data.
	Remove(ctx context.Context, machine string) error
	// Erase removes all that the driver holds of the cluster.
	Erase(ctx context.Context) error
}

// Traits are what a driver's machines can do.
type Traits struct {
	// Direct machines are reached with no worker, so that a command on one is cheap.
	Direct bool
	// Unlimited machines need no limit on CPUs and memory.
	Unlimited bool
	// IgnoresCPUs is set where minikube by itself gives machines no limit on CPUs.
	IgnoresCPUs bool
	// LiveLimits can change while a machine runs.
	LiveLimits bool
	// Local machines use the ports and the folders of this host.
	Local bool
	// SharedAddresses is set when another cluster may answer at this one's address.
	SharedAddresses bool
}

// Address is where this machine reaches the control plane.
type Address struct {
	// Forwarded is set when that is through a port of the container engine's host.
	Forwarded bool
	// Movable is set when a restart can change it. On a stopped cluster it is then only a guess.
	Movable bool
	// Of returns the host and the port that lead to a port of the node.
	Of func(nodePort int) (host, port string)
}

// ErrTaken says that a create would touch a cluster or a pool that exists.
var ErrTaken = errors.New("the name is taken")

// Crictl would give up after 2 seconds, which a busy node can exceed.
const Crictl = "crictl --timeout 1m"

// Site says where to look for a cluster's machines.
type Site struct {
	// Driver is "" when minikube has yet to choose one. Engine is its client, or else Docker's.
	Driver string
	Engine container.Client
	// IgnoresCPUs is the trait that containers have on this host.
	IgnoresCPUs bool
	// GaveUpName is set for a cluster that has given up its name, so that nothing under it is its own.
	GaveUpName bool
	// Jobs also brings the profile and the log.
	Jobs job.Client
}

// Find chooses the kind of machines by the driver, and looks at them if that is cheap.
func Find(ctx context.Context, site Site) (Machines, error) {
	others := &driven{Store: site.Jobs.Store, driver: site.Driver, jobs: site.Jobs}
	if site.Driver != "" && !driver.IsKIC(site.Driver) {
		return others, nil
	}
	// With no driver named, minikube may yet choose Docker, where it would remove a container of the
	// same name. It does not choose a Docker that fails.
	found, err := findContainers(ctx, site)
	if site.Driver == "" && (errors.Is(err, exec.ErrNotFound) || errors.As(err, new(*exec.ExitError))) {
		return others, nil
	}
	return found, err
}

//go:embed joined.sh
var joinedScript string

// nodeAddress is the control plane's own, where that can be reached.
func nodeAddress(p *home.Profile, nodePort int) (host, port string) {
	return cmp.Or(p.KubernetesConfig.APIServerHAVIP, p.Config.Nodes[0].IP), strconv.Itoa(nodePort)
}
