package simulation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

// fakeWorker does one job, on the real files of the home. Each of its steps is a call of its own,
// so that a fault can land inside a job.
type fakeWorker struct {
	*home.Profile
	f       *fake
	job     job.Job
	onEvent func(job.Event)
	// reconfigure is set once a start has found settings to apply.
	reconfigure bool
}

// runJob is the job.Runner, which in the real world starts a worker process.
func (f *fake) runJob(ctx context.Context, h home.Home, j job.Job, onEvent func(job.Event), _ func(string)) error {
	// This takes no real time. It advances the test's clock, so that each boot is later than the one before.
	time.Sleep(time.Second)
	profile := &home.Profile{Home: h, Name: j.Profile, Record: &home.Record{}}
	w := &fakeWorker{Profile: profile, f: f, job: j, onEvent: onEvent}
	if err := w.LoadConfig(); err != nil {
		return err
	}
	result, err := w.perform(ctx)
	if result != "" {
		e := job.Event{Type: job.EventResult}
		e.Data.Message = result
		onEvent(e)
	}
	return err
}

// perform does the job. A new kind of job needs a case here.
func (w *fakeWorker) perform(ctx context.Context) (result string, err error) {
	if w.job.Kind == job.Command {
		return "", w.command(ctx)
	}
	if w.Config == nil {
		return "", errors.New("the profile can't be read")
	}
	if size := w.job.Size; size != nil {
		w.CPUs, w.Memory = size.CPUs, size.Memory
	}
	switch j := w.job; j.Kind {
	case job.StartNode:
		return "", w.startNode(ctx, *j.Node)
	case job.RecreateNode:
		return "", w.remakeNode(w.Machine(*j.Node))
	case job.RenewRuntime:
		return "", w.renewRuntime()
	case job.RenewCertificates:
		return "", w.f.change("certify "+w.Name, w.certify)
	case job.WriteSettings:
		return "", w.writeSettings()
	case job.Addons:
		return "", errors.Join(w.setAddons(j.Disable, false), w.setAddons(j.Enable, true))
	case job.Shell:
		if j.Upload != "" {
			upload, err := os.ReadFile(j.Upload)
			if err != nil {
				return "", err
			}
			return "", w.f.feed(j.Machine, j.Command[2], j.Command[4:], upload)
		}
		return w.f.shell(j.Machine, j.Command[2], j.Command[4:])
	case job.Status:
		return w.status()
	case job.DeleteNode:
		return "", w.deleteMachine(j.Machine)
	case job.Delete:
		for _, n := range w.Nodes {
			if err := w.deleteMachine(w.Machine(n)); err != nil {
				return "", err
			}
		}
		return "", nil
	}
	return "", errors.ErrUnsupported
}

// command is one of minikube's own commands.
func (w *fakeWorker) command(ctx context.Context) error {
	// minikube's own commands know nothing of our copy of the profile.
	if w.Damaged {
		return errors.New("config.json can't be read")
	}
	switch w.job.Args[0] {
	case "start":
		return w.start(ctx)
	case "stop":
		return w.f.stopNodes(w.Name)
	case "unpause":
		return w.f.change("unpause", func() error { w.f.nodes[w.Name].podsPaused = false; return nil })
	}
	return errors.ErrUnsupported
}

func (w *fakeWorker) saveConfig() error {
	data, err := json.Marshal(w.Config)
	return errors.Join(err, writeFile(w.Path(home.ConfigFile), data))
}

func (w *fakeWorker) setAddons(names []string, enabled bool) error {
	for _, name := range names {
		err := w.f.change(fmt.Sprintf("set addon %s %t", name, enabled), func() error {
			if !w.f.answers(w.Name) {
				return errNoAnswer
			}
			w.f.setAddon(w.Profile, name, enabled)
			return nil
		})
		if err != nil {
			return err
		}
		err = w.f.change("record addon "+name, func() error {
			w.SetAddon(name)
			w.Addons[name] = enabled
			return w.saveConfig()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// remakeNode makes a new container for a node. It runs, but has no kubelet yet.
func (w *fakeWorker) remakeNode(machine string) error {
	return w.f.change("remake node "+machine, func() error {
		if !home.Exists(w.Home.MachinePath(machine, home.ConfigFile)) {
			return fmt.Errorf("the home has no machine %s", machine)
		}
		node := w.newNode(machine)
		_, node.label, _ = strings.Cut(w.job.Label, "=")
		if strings.Contains(node.ports, busyPort) {
			return errPortInUse
		}
		node.state, node.booted = job.Running, time.Now()
		return nil
	})
}

func (w *fakeWorker) renewRuntime() error {
	for _, n := range w.Nodes {
		machine := w.Machine(n)
		if err := w.f.change("renew runtime "+machine, func() error { return w.saveMachine(machine) }); err != nil {
			return err
		}
	}
	return nil
}

func (w *fakeWorker) writeSettings() error {
	for _, machine := range w.MachineNames(w.Nodes) {
		err := w.f.change("write settings "+machine, func() error {
			if w.f.state(machine) != job.Running {
				return fmt.Errorf("%s does not run", machine)
			}
			w.f.volumes[machine].kubelet = w.settings()
			w.f.controlPlane(w.Name).saved = w.settings()
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *fakeWorker) status() (string, error) {
	states := map[string]job.State{}
	err := w.f.ask("status", func() error {
		for _, n := range w.Nodes {
			states[w.Machine(n)] = w.f.state(w.Machine(n))
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	encoded, err := json.Marshal(states)
	return string(encoded), err
}

func (w *fakeWorker) deleteMachine(machine string) error {
	return w.f.change("remove node "+machine, func() error {
		w.f.removeNode(machine)
		return os.RemoveAll(w.Home.MachinePath(machine))
	})
}
