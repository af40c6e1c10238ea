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
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// A test gives the cluster one of these values to make it fail in a certain way.
const (
	// fatalSetting is an extraConfig entry with which the control plane does not come up.
	fatalSetting = "apiserver.no-such-flag=1"
	// droppedFlag is an extraConfig entry that ends the scheduler, which minikube's start does not notice.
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

// flags reads the options from the command line. It splits each value at commas, except extraConfig, whose entries may
// have commas.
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
	w.Config = &home.Config{
		Name: w.Name, MultiNodeRequested: flags.NodeCount() > 1,
	}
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

// startNode creates a node if it is missing, boots it, and starts Kubernetes on it, in the order that minikube does.
func (w *fakeWorker) startNode(ctx context.Context, n config.Node) error {
	machine := config.MachineName(w.ClusterConfig, n)
	missing := w.f.nodes[machine] == nil
	running := w.f.state(machine) == job.Running
	if missing && w.job.RefuseWipe {
		return errWipeRefused
	}

	if err := w.f.change("save node "+machine, func() error { return w.saveNode(n) }); err != nil {
		return err
	}
	if missing {
		if err := w.createMachine(machine); err != nil {
			return err
		}
	}
	if !running {
		if err := w.f.change("boot "+machine, func() error { w.f.boot(machine); return nil }); err != nil {
			return err
		}
	}
	if err := w.f.change("provision "+machine, func() error { return w.provision(machine) }); err != nil {
		return err
	}

	// The plugin prepares a held node inside its handler of the event.
	if w.job.Hold {
		event := job.Event{Type: job.EventHold}
		event.Data.Message = machine
		w.onEvent(event)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}

	if err := w.f.change("need files "+machine, func() error { return w.needFiles(machine) }); err != nil {
		return err
	}
	if isFirst := n.Name == ""; isFirst {
		return w.startControlPlane(machine)
	}
	if err := w.f.change("join "+machine, func() error { return w.join(machine) }); err != nil {
		return err
	}
	return w.f.change("record addons as off "+machine, w.recordAddonsAsOff)
}

func (w *fakeWorker) createMachine(machine string) error {
	if err := w.f.change("create volume "+machine, func() error { return w.createVolume(machine) }); err != nil {
		return err
	}
	if w.job.Restores != nil {
		w.onEvent(job.Event{Type: job.EventVolume})
	}
	return w.f.change("create node "+machine, func() error { return w.createNode(machine) })
}

func (w *fakeWorker) startControlPlane(machine string) error {
	if err := w.f.change("certify "+machine, w.certify); err != nil {
		return err
	}
	if err := w.f.change("save settings "+machine, w.saveSettings); err != nil {
		return err
	}
	if err := w.f.change("apply settings "+machine, w.applySettings); err != nil {
		return err
	}
	return w.f.change("start addons "+machine, w.startAddons)
}

func (w *fakeWorker) saveNode(n config.Node) error {
	i := slices.IndexFunc(w.Nodes, func(other config.Node) bool { return other.Name == n.Name })
	if i < 0 {
		i = len(w.Nodes)
		w.Nodes = append(w.Nodes, n)
	}
	w.Config.Nodes[i].IP = cmp.Or(n.IP, w.nodeAddress(i))
	return w.saveConfig()
}

// createVolume keeps a volume that already has the name, as Docker does.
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
		id:      w.f.unique(machine),
		cluster: w.Name,
		driver:  w.Driver,
		state:   job.Stopped,
		size:    job.Size{CPUs: w.CPUs, Memory: w.Memory},
		ports:   strings.Join(w.ExposedPorts, ","),
		mounts:  w.job.Mounts.String(),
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
	node.runtime = string(saved)
	node.files.registries = set.Union(node.files.registries, w.InsecureRegistry)
	return err
}

// certify gives the cluster its certificates, and a control plane if it has none. Like minikube, it installs a new
// server certificate only if the profile has none cached for those names.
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
		if flag.Key != "skip-phases" { // A restore adds this one, for its first start only.
			flags = append(flags, flag.String())
		}
	}
	flags = linked.WithoutEtcdCarrier(flags)
	return kubeSettings{w.KubernetesConfig.KubernetesVersion, flags.String()}
}

// saveSettings saves kubeadm's settings. Like minikube, it decides whether to apply them by comparing with those that
// it saved last.
func (w *fakeWorker) saveSettings() error {
	plane := w.f.controlPlane(w.Name)
	w.reconfigure = plane.saved != w.settings() || w.job.Reapply
	plane.saved = w.settings()
	return nil
}

// applySettings starts the control plane. If that fails, minikube resets the node and so wipes its data, unless the job
// refuses that.
func (w *fakeWorker) applySettings() error {
	volume, files := w.f.volumes[w.Name], &w.f.nodes[w.Name].files
	if w.reconfigure {
		volume.controlPlane.applied = w.settings()
		files.manifests = true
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

// breaksKubeadmsConfiguration plays a bug in minikube's template for Kubernetes 1.31 and later, which any extraConfig
// entry for etcd sets off.
func (w *fakeWorker) breaksKubeadmsConfiguration() bool {
	hasEtcdEntry := w.KubernetesConfig.ExtraOptions.AsMap().Get("etcd") != nil
	return hasEtcdEntry && !w.f.site.Library.Older(w.KubernetesConfig.KubernetesVersion, "v1.31.0")
}

// componentReport returns the output of the script that asks which of Kubernetes' components listen.
func (f *fake) componentReport(machine string) string {
	report := "listens etcd\nlistens kube-apiserver\nlistens kube-controller\nlistens kubelet\nlistens kube-proxy\n"
	if strings.Contains(f.controlPlane(machine).applied.extraConfig, fatalSetting) {
		report += "said kube-apiserver 3c4d Error: unknown flag: --no-such-flag\n"
	}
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

// join joins a further node to the cluster. A kubelet that started at boot keeps running, with the flags that it had.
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

// recordAddonsAsOff plays a quirk of minikube, which writes every addon into the profile as disabled when it starts a
// further node.
func (w *fakeWorker) recordAddonsAsOff() error {
	for name := range w.Addons {
		w.Addons[name] = false
	}
	return w.saveConfig()
}
