package machines

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"k8s.io/minikube/pkg/minikube/driver"
	"k8s.io/minikube/pkg/network"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// driverMachines implements Machines for virtual machines and existing hosts. Only minikube's drivers can reach those,
// so every action is a worker job.
type driverMachines struct {
	*home.Store
	driver string
	jobs   job.Client
	// states is nil until Survey has run.
	states map[string]job.State
}

func (*driverMachines) Traits() Traits { return Traits{SharedAddresses: true} }

// These methods concern only containers.

func (*driverMachines) Volumes() *Volumes                                   { return nil }
func (*driverMachines) Any() bool                                           { return false }
func (*driverMachines) Booted(string) time.Time                             { return time.Time{} }
func (*driverMachines) EngineID(context.Context) string                     { return "" }
func (*driverMachines) Engine() *container.Client                           { return nil }
func (*driverMachines) Network(context.Context) (*container.Network, error) { return nil, nil }
func (*driverMachines) CheckFree(context.Context) error                     { return nil }
func (*driverMachines) Watch(context.Context) error                         { return nil }
func (*driverMachines) Outage(context.Context, error) string                { return "" }
func (*driverMachines) Thaw(context.Context) error                          { return nil }

// HostMounts returns the profile's mount, if it has one. minikube gives such a machine no more than that one.
func (d *driverMachines) HostMounts(string) []options.HostMount {
	if d.Config == nil {
		return nil
	}
	return d.Profile.HostMounts()
}

func (d *driverMachines) State(machine string) job.State {
	if d.states == nil {
		return job.Unknown
	}
	return d.states[machine]
}

func (d *driverMachines) Survey(ctx context.Context, allAnswer func() bool) error {
	d.states = map[string]job.State{}
	if allAnswer() {
		for _, n := range d.Nodes {
			d.states[d.Machine(n)] = job.Running
		}
		return nil
	}

	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, fmt.Errorf("the %s driver gave no answer", d.driver))
	defer cancel()
	output, err := d.jobs.Ask(ctx, job.Job{Kind: job.Status})
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(output), &d.states)
}

// Identity returns the recorded ID, or else a digest of a file that minikube writes anew for each creation.
func (d *driverMachines) Identity() string {
	if d.Record.ID != "" {
		return d.Record.ID
	}

	candidates := []string{
		d.Home.MachinePath(d.Name, "id_rsa.pub"),
		d.Path("client.crt"),
		d.Home.MachinePath(d.Name, home.ConfigFile),
	}
	for _, path := range candidates {
		if data, err := os.ReadFile(path); err == nil {
			return home.Digest(string(data))
		}
	}
	return ""
}

func (d *driverMachines) Address(context.Context) (Address, error) {
	// minikube counts the ssh driver as a VM, though its host has a fixed address.
	isVM := driver.IsVM(d.driver) && !driver.IsSSH(d.driver)

	addressOf := func(nodePort int) (string, string) {
		if driver.IsQEMU(d.driver) && network.IsBuiltinQEMU(d.Config.Network) {
			return "localhost", strconv.Itoa(d.APIServerPort)
		}
		return nodeAddress(d.Profile, nodePort)
	}
	return Address{Movable: isVM || d.Config.Network == "bridge", Of: addressOf}, nil
}

func (d *driverMachines) Shell(ctx context.Context, machine, script string, args ...string) (string, error) {
	return d.jobs.Ask(ctx, job.Job{Kind: job.Shell, Machine: machine, Command: container.Bash(script, args...)})
}

func (d *driverMachines) Joined(ctx context.Context, machine string) (bool, error) {
	if d.State(machine) != job.Running {
		return true, nil // the node's next start joins it in any case
	}
	output, err := d.Shell(ctx, machine, joinedScript)
	return output != "", err
}

// readUpload makes a script read the uploaded file, whose path the worker adds as the last argument.
const readUpload = `exec <"${!#}"; set -- "${@:1:$#-1}"` + "\n"

// Feed uploads the input as a temporary file, because minikube's SSH runner has no standard input.
func (d *driverMachines) Feed(
	ctx context.Context, machines []string, script string, write func(io.Writer) error, args ...string,
) error {
	file, err := os.CreateTemp(d.Path(), "pulumi-image-*.tar")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())

	writeErr := write(file)
	closeErr := file.Close()
	if err := errors.Join(writeErr, closeErr); err != nil {
		return err
	}

	for _, machine := range machines {
		command := container.Bash(readUpload+script, args...)
		feed := job.Job{Kind: job.Shell, Machine: machine, Command: command, Upload: file.Name()}
		if err := d.jobs.Do(ctx, feed, nil); err != nil {
			return err
		}
	}
	return nil
}

func (d *driverMachines) Stop(ctx context.Context) error {
	return d.jobs.Do(ctx, job.Job{Kind: job.Command, Args: []string{"stop", "--keep-context-active"}}, nil)
}

func (d *driverMachines) Remove(ctx context.Context, machine string) error {
	if err := d.jobs.Do(ctx, job.Job{Kind: job.DeleteNode, Machine: machine}, nil); err != nil {
		return err
	}
	delete(d.states, machine)
	return nil
}

func (d *driverMachines) Erase(ctx context.Context) error {
	if d.Config == nil {
		return nil
	}
	return d.jobs.Do(ctx, job.Job{Kind: job.Delete, HalfBuilt: d.HalfBuilt()}, nil)
}
