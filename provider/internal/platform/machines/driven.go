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

// driven machines are virtual ones and existing hosts, which only minikube's drivers can reach.
type driven struct {
	*home.Store
	driver string
	jobs   job.Client
	// states is nil until Survey.
	states map[string]job.State
}

func (*driven) Traits() Traits                       { return Traits{SharedAddresses: true} }
func (*driven) Volumes() *Volumes                    { return nil }
func (*driven) Any() bool                            { return false }
func (*driven) Booted(string) time.Time              { return time.Time{} }
func (*driven) EngineID(context.Context) string      { return "" }
func (*driven) CheckFree(context.Context) error      { return nil }
func (*driven) Watch(context.Context) error          { return nil }
func (*driven) Outage(context.Context, error) string { return "" }
func (*driven) Thaw(context.Context) error           { return nil }

func (*driven) Engine() *container.Client                           { return nil }
func (*driven) Network(context.Context) (*container.Network, error) { return nil, nil }

// HostMounts returns the one mount that minikube gives such a machine, if it has one.
func (d *driven) HostMounts(string) []options.HostMount {
	if d.Config == nil {
		return nil
	}
	return d.Profile.HostMounts()
}

func (d *driven) State(machine string) job.State {
	if d.states == nil {
		return job.Unknown
	}
	return d.states[machine]
}

func (d *driven) Survey(ctx context.Context, allAnswer func() bool) error {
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

func (d *driven) Identity() string {
	if d.Record.ID != "" {
		return d.Record.ID
	}
	for _, path := range []string{d.Home.MachinePath(d.Name, "id_rsa.pub"), d.Path("client.crt"), d.Home.MachinePath(d.Name, home.ConfigFile)} {
		if data, err := os.ReadFile(path); err == nil {
			return home.Digest(string(data))
		}
	}
	return ""
}

func (d *driven) Address(context.Context) (Address, error) {
	return Address{
		Movable: driver.IsVM(d.driver) && !driver.IsSSH(d.driver) || d.Config.Network == "bridge",
		Of: func(nodePort int) (host, port string) {
			if driver.IsQEMU(d.driver) && network.IsBuiltinQEMU(d.Config.Network) {
				return "localhost", strconv.Itoa(d.APIServerPort)
			}
			return nodeAddress(d.Profile, nodePort)
		},
	}, nil
}

func (d *driven) Shell(ctx context.Context, machine, script string, args ...string) (string, error) {
	return d.jobs.Ask(ctx, job.Job{Kind: job.Shell, Machine: machine, Command: container.Bash(script, args...)})
}

func (d *driven) Joined(ctx context.Context, machine string) (bool, error) {
	if d.State(machine) != job.Running {
		return true, nil // its next start joins it, whether it had or not
	}
	said, err := d.Shell(ctx, machine, joinedScript)
	return said != "", err
}

// Feed goes through a file, because minikube's SSH runner has no standard input.
func (d *driven) Feed(ctx context.Context, machines []string, script string, write func(io.Writer) error) error {
	file, err := os.CreateTemp(d.Path(), "pulumi-image-*.tar")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Close()); err != nil {
		return err
	}
	for _, machine := range machines {
		if err := d.jobs.Do(ctx, job.Job{Kind: job.Shell, Machine: machine, Command: container.Bash(script + ` <"$1"`), Upload: file.Name()}, nil); err != nil {
			return err
		}
	}
	return nil
}

func (d *driven) Stop(ctx context.Context) error {
	return d.jobs.Do(ctx, job.Job{Kind: job.Command, Args: []string{"stop", "--keep-context-active"}}, nil)
}

func (d *driven) Remove(ctx context.Context, machine string) error {
	err := d.jobs.Do(ctx, job.Job{Kind: job.DeleteNode, Machine: machine}, nil)
	if err == nil {
		delete(d.states, machine)
	}
	return err
}

func (d *driven) Erase(ctx context.Context) error {
	if d.Config == nil {
		return nil
	}
	return d.jobs.Do(ctx, job.Job{Kind: job.Delete, HalfBuilt: d.HalfBuilt()}, nil)
}
