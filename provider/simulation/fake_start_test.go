package simulation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/node"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

const (
	// fatalSetting is an extraConfig entry with which the control plane does not come up.
	fatalSetting = "apiserver.no-such-flag=1"
	// droppedFlag is one that ends the scheduler, which minikube's start does not notice.
	droppedFlag = "scheduler.address=0.0.0.0"
	// busyPort is an entry of ports with which a remade container does not start.
	busyPort = "8099"
	// starvingMemory is the size of a node on which DNS never answers.
	starvingMemory = 1900
)

var (
	errWipeRefused = errors.New("minikube was about to wipe a node, and was stopped")
	errPortInUse   = errors.New("port is already allocated")
)

// start is `minikube start`.
func (w *fakeWorker) start(ctx context.Context) error {
	flags := w.flags()
	var nodes []config.Node
	if w.Config != nil {
		nodes = slices.Clone(w.Nodes)
	} else {
		nodes = w.configure(flags)
	}
	w.KubernetesConfig.KubernetesVersion = cmp.Or(
		w.f.site.Library.Release(flags[options.KubernetesVersion].String()), constants.DefaultKubernetesVersion)
	for _, n := range nodes {
		if err := w.startNode(ctx, n); err != nil {
			return err
		}
	}
	return nil
}

// flags reads the command line. Only extraConfig has commas in an entry.
func (w *fakeWorker) flags() options.Values {
	values := options.Values{}
	for _, arg := range w.job.Args[1:] {
		flag, text, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		o := options.All[slices.IndexFunc(options.All, func(o *options.Option) bool { return o.Flag == flag })]
		entries := strings.Split(text, ",")
		if o.Name == options.ExtraConfig {
			entries = []string{text}
		}
		values[o.Name] = append(values[o.Name], entries...)
	}
	return values
}

// configure makes a new profile, and returns the nodes that it is to have.
func (w *fakeWorker) configure(flags options.Values) (nodes []config.Node) {
	w.Config = &home.Config{ClusterConfig: config.ClusterConfig{Name: w.Name, MultiNodeRequested: flags.NodeCount() > 1}}
	for _, o := range options.All {
		if o.Field != "" {
			w.f.must(w.Store(o, w.f.site.Library.Effective(flags, o.Name)))
		}
	}
	nodes = []config.Node{{ControlPlane: true, Worker: true, Port: w.APIServerPort}}
	for len(nodes) < flags.NodeCount() {
		nodes = append(nodes, config.Node{Name: node.Name(len(nodes) + 1), Worker: true})
	}
	return nodes
}

func (w *fakeWorker) startNode(ctx context.Context, n config.Node) error {
	f, machine, first := w.f, config.MachineName(w.ClusterConfig, n), n.Name == ""
	missing := f.nodes[machine] == nil
	if missing && w.job.RefuseWipe {
		return errWipeRefused
	}
	call := func(name string, effect func() error) step.Step {
		return step.Local(func() error { return f.change(name+" "+machine, effect) })
	}
	return step.Run(ctx,
		call("save node", func() error { return w.saveNode(n) }),
		step.If(missing,
			call("create volume", func() error { return w.createVolume(machine) }),
			step.If(w.job.Restores != nil, step.Local(func() error { w.onEvent(job.Event{Type: job.EventVolume}); return nil })),
			call("create node", func() error { return w.createNode(machine) }),
		),
		step.If(f.state(machine) != job.Running, call("boot", func() error { f.boot(machine); return nil })),
		call("provision", func() error { return w.provision(machine) }),
		step.If(w.job.Hold, func(ctx context.Context) error {
			held := job.Event{Type: job.EventHold}
			held.Data.Message = machine
			w.onEvent(held)
			return context.Cause(ctx)
		}),
		call("need files", func() error { return w.needFiles(machine) }),
		step.If(first,
			call("certify", w.certify),
			call("save settings", w.saveSettings),
			call("apply settings", w.applySettings),
			call("start addons", w.startAddons),
		),
		step.If(!first,
			call("join", func() error { return w.join(machine) }),
			call("record addons as off", w.recordAddonsAsOff),
		),
	)
}

func (w *fakeWorker) saveNode(n config.Node) error {
	i := slices.IndexFunc(w.Nodes, func(other config.Node) bool { return other.Name == n.Name })
	if i < 0 {
		i, w.Nodes = len(w.Nodes), append(w.Nodes, n)
	}
	w.Config.Nodes[i].IP = cmp.Or(n.IP, w.nodeAddress(i))
	return w.saveConfig()
}

// createVolume takes over a volume of that name, as Docker does.
func (w *fakeWorker) createVolume(machine string) error {
	if w.Driver == containerDriver && w.f.volumes[machine] == nil {
		w.f.volumes[machine] = &fakeVolume{}
	}
	return writeFile(w.Home.MachinePath(machine, "id_rsa.pub"), []byte(w.f.unique("key")))
}

func (w *fakeWorker) createNode(machine string) error {
	if w.Driver != containerDriver {
		w.f.volumes[machine] = &fakeVolume{}
	}
	w.newNode(machine)
	return w.saveMachine(machine)
}

func (w *fakeWorker) newNode(machine string) *fakeNode {
	w.f.nodes[machine] = &fakeNode{
		id: w.f.unique(machine), cluster: w.Name, driver: w.Driver, state: job.Stopped,
		size: job.Size{CPUs: w.CPUs, Memory: w.Memory}, ports: strings.Join(w.ExposedPorts, ","), mounts: w.job.Mounts.String(),
	}
	if w.Driver == containerDriver {
		w.f.nodes[machine].address = w.Nodes[slices.Index(w.MachineNames(w.Nodes), machine)].IP
		w.setUpContainer(w.f.nodes[machine])
	}
	if w.f.ignoresCPUs && !w.job.LimitCPUs {
		w.f.nodes[machine].size.CPUs = 0
	}
	return w.f.nodes[machine]
}

// saveMachine stores the runtime's settings. A start takes them from there, and not from the profile.
func (w *fakeWorker) saveMachine(machine string) error {
	return writeFile(w.Home.MachinePath(machine, home.ConfigFile), []byte(strings.Join(w.DockerEnv, ",")))
}

func (w *fakeWorker) provision(machine string) error {
	saved, err := os.ReadFile(w.Home.MachinePath(machine, home.ConfigFile))
	node := w.f.nodes[machine]
	node.runtime, node.files.registries = string(saved), set.Union(node.files.registries, w.InsecureRegistry)
	return err
}

// certify installs a server certificate only when the profile has none cached for those names.
func (w *fakeWorker) certify() error {
	if w.f.controlPlane(w.Name) == nil {
		w.f.volumes[w.Name].controlPlane = w.f.newControlPlane(w.Name)
	}
	w.f.volumes[w.Name].home = w.Home.Dir
	names := w.KubernetesConfig.APIServerNames
	cached := w.Path(linked.ServerCertificate + "." + home.Digest(fmt.Sprint(names)))
	if !home.Exists(cached) {
		w.f.controlPlane(w.Name).serverNames = slices.Clone(names)
	}
	ca, certificate, key := w.Credentials()
	for _, path := range []string{ca, certificate, key, cached} {
		if !home.Exists(path) {
			w.f.must(writeFile(path, []byte(w.f.unique("PEM"))))
		}
	}
	return nil
}

func (w *fakeWorker) settings() kubeSettings {
	var flags options.Value
	for _, flag := range w.KubernetesConfig.ExtraOptions {
		if flag.Key != "skip-phases" { // a restore's, for its first start alone
			flags = append(flags, flag.String())
		}
	}
	flags = linked.WithoutEtcdCarrier(flags)
	return kubeSettings{w.KubernetesConfig.KubernetesVersion, flags.String()}
}

// saveSettings notes whether there is anything to apply. minikube goes by what it saved last.
func (w *fakeWorker) saveSettings() error {
	plane := w.f.controlPlane(w.Name)
	w.reconfigure = plane.saved != w.settings() || w.job.Reapply
	plane.saved = w.settings()
	return nil
}

func (w *fakeWorker) applySettings() error {
	volume, files := w.f.volumes[w.Name], &w.f.nodes[w.Name].files
	if w.reconfigure {
		volume.controlPlane.applied, files.manifests = w.settings(), true
	}
	fatal := strings.Contains(volume.controlPlane.applied.extraConfig, fatalSetting)
	if !files.manifests || w.breaksKubeadmsConfiguration() || fatal {
		if w.job.RefuseWipe {
			return errWipeRefused
		}
		*volume = fakeVolume{}
		return errors.New("the control plane did not come up, even after a reset")
	}
	volume.kubelet = w.settings()
	w.f.startKubelet(w.Name)
	return nil
}

// breaksKubeadmsConfiguration plays minikube's template for Kubernetes 1.31 and later.
func (w *fakeWorker) breaksKubeadmsConfiguration() bool {
	hasEtcdEntry := w.KubernetesConfig.ExtraOptions.AsMap().Get("etcd") != nil
	return hasEtcdEntry && !w.f.site.Library.Older(w.KubernetesConfig.KubernetesVersion, "v1.31.0")
}

// componentReport is what the script that asks the components prints.
func (f *fake) componentReport(machine string) string {
	report := "listens etcd\nlistens kube-apiserver\nlistens kube-controller\nlistens kubelet\nlistens kube-proxy\n"
	if strings.Contains(f.controlPlane(machine).applied.extraConfig, droppedFlag) {
		return report + "said kube-scheduler 1a2b Error: unknown flag: --address\n"
	}
	return report + "listens kube-scheduler\n"
}

func (w *fakeWorker) startAddons() error {
	for _, name := range linked.Builtin().DefaultAddons {
		w.SetAddon(name)
	}
	for name, enabled := range w.Addons {
		if enabled {
			w.f.setAddon(w.Profile, name, true)
		}
	}
	return w.saveConfig()
}

// join leaves a kubelet that started at boot running, with the flags that it had.
func (w *fakeWorker) join(machine string) error {
	if !w.f.answers(w.Name) {
		return errNoAnswer
	}
	w.f.volumes[machine].kubelet = w.settings()
	if w.f.nodes[machine].kubelet == (kubeSettings{}) {
		w.f.startKubelet(machine)
	}
	return nil
}

func (w *fakeWorker) recordAddonsAsOff() error {
	for name := range w.Addons {
		w.Addons[name] = false
	}
	return w.saveConfig()
}
