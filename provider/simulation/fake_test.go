package simulation

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	k8stesting "k8s.io/client-go/testing"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// The real machines package reaches the first through the fake's engine, and the second through jobs.
const (
	containerDriver = "docker"
	otherDriver     = "virtualbox"
)

// fake is all that lies outside the home: machines, minikube and Kubernetes. This file holds its
// state. Each other fake_*_test.go holds one way in.
type fake struct {
	t *testing.T
	// site is of the configured home, which is one of homes.
	site  *observe.Site
	homes [2]home.Home

	mutex sync.Mutex
	// nodes, spares and volumes are by machine name. A container's volume outlives it.
	nodes, spares map[string]*fakeNode
	volumes       map[string]*fakeVolume
	// services are the containers that are no nodes, and networks the IDs of minikube's, by name.
	services map[string]*fakeService
	networks map[string]string
	// packing has the files of each image that was made of a node. hostImage is the ID of the host's one image.
	packing   map[string]fakeFiles
	hostImage string
	serial    int
	// ignoresCPUs plays a host with cgroup v2.
	ignoresCPUs bool
	// changes names each call that has changed something.
	changes []string
	hostSetup
	faults
}

// fakeNode is a container or a virtual machine.
type fakeNode struct {
	id, cluster, driver string
	size                job.Size
	state               job.State
	booted              time.Time
	// kubelet is what the running kubelet was started with.
	kubelet    kubeSettings
	podsPaused bool
	// kubeletStopped and kubeletFrozen are not shown by the API.
	kubeletStopped, kubeletFrozen bool
	address                       string
	// label is the cluster's ID, on a container that took another's place.
	label string
	// ports and mounts are fixed when the machine is made, and runtime at each start by minikube.
	ports, mounts, runtime string
	files                  fakeFiles
	made                   containerSetup
	// bundle has what the last install put there, by its name in the archive.
	bundle map[string]string
}

// fakeFiles are those of a node outside its volume.
type fakeFiles struct {
	data      string
	manifests bool
	// registries are those that the runtime may pull from without TLS.
	registries []string
}

// fakeVolume is a node's /var.
type fakeVolume struct {
	// data stands for all that a user keeps there.
	data string
	// home is the one whose authority certified the node.
	home string
	// packed holds the files of the node's last container.
	packed *fakeFiles
	// claimFolder is the folder of a volume claim that has files on this node.
	claimFolder string
	// claim is the data of the claim that can be saved, and stagedClaim what a restore has unpacked beside it.
	claim, stagedClaim string
	// kubelet is what a kubelet starts with. It is zero until the node has joined.
	kubelet kubeSettings
	// whole marks a kept volume that has a node's data. staged is a snapshot's data, before the node uses it.
	whole  bool
	staged string
	// images has the runtime's, as an ID for each tag.
	images map[string]string
	// controlPlane is on the first node only.
	controlPlane *fakeControlPlane
}

type fakeControlPlane struct {
	etcd k8stesting.ObjectTracker
	// minikube saves kubeadm's settings before it applies them.
	saved, applied kubeSettings
	serverNames    []string
	addons         map[string]bool
	balancer       fakeBalancer
	// metricsImage is the one that the metrics-server addon was last applied with.
	metricsImage string
}

// kubeSettings are those that take a restart.
type kubeSettings struct{ version, extraConfig string }

func plugFake(t *testing.T, m *observe.Site) *fake {
	f := &fake{
		t: t, site: m, nodes: map[string]*fakeNode{}, spares: map[string]*fakeNode{}, volumes: map[string]*fakeVolume{},
		services: map[string]*fakeService{}, networks: map[string]string{}, packing: map[string]fakeFiles{}, hostImage: imageID("first"),
	}
	f.homes = [2]home.Home{m.Home, {Dir: filepath.Join(filepath.Dir(m.Home.Dir), "other", ".minikube")}}
	m.World = f.world()
	t.Cleanup(func() {
		for _, service := range f.services {
			service.close()
		}
	})
	return f
}

func (f *fake) world() observe.World {
	return observe.World{Engine: f.engine, RunJob: f.runJob, Connect: f.connect, IgnoresCPUs: f.ignoresCPUs, Cache: observe.NewCache()}
}

// switchHome configures the other home.
func (f *fake) switchHome() {
	f.site = f.site.At(f.homes[1-slices.Index(f.homes[:], f.site.Home)].Dir)
}

func (f *fake) unique(prefix string) string {
	f.serial++
	return fmt.Sprint(prefix, "#", f.serial)
}

func (f *fake) machines() []string { return slices.Sorted(maps.Keys(f.nodes)) }

func (f *fake) machinesOf(cluster string) []string {
	return slices.DeleteFunc(f.machines(), func(machine string) bool { return f.nodes[machine].cluster != cluster })
}

func isKept(volume string) bool { return strings.Contains(volume, machines.KeptVolume("", "")) }

// kept returns the volumes that are set aside.
func (f *fake) kept() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.volumes)), func(volume string) bool { return !isKept(volume) })
}

func (f *fake) state(machine string) job.State {
	if node := f.nodes[machine]; node != nil {
		return node.state
	}
	return job.Missing
}

// controlPlane returns nil for a cluster that has none yet, or none any more.
func (f *fake) controlPlane(cluster string) *fakeControlPlane {
	if volume := f.volumes[cluster]; volume != nil {
		return volume.controlPlane
	}
	return nil
}

func (f *fake) boot(machine string) {
	node := f.nodes[machine]
	node.state, node.booted = job.Running, time.Now()
	f.startKubelet(machine)
}

func (f *fake) halt(machine string) {
	node := f.nodes[machine]
	node.state, node.kubelet, node.podsPaused, node.kubeletStopped = job.Stopped, kubeSettings{}, false, false
	f.markNotReady(machine)
}

// removeNode leaves a container's volume. A virtual machine takes its disk with it.
func (f *fake) removeNode(machine string) {
	node := f.nodes[machine]
	if node == nil {
		return
	}
	f.halt(machine)
	delete(f.nodes, machine)
	if node.driver != containerDriver {
		delete(f.volumes, machine)
	}
}

// deleteOutside does what `minikube delete` does.
func (f *fake) deleteOutside(cluster string) {
	for _, h := range f.homes {
		f.must(os.RemoveAll(h.ProfilePath(cluster)))
	}
	delete(f.networks, cluster)
	maps.DeleteFunc(f.spares, func(_ string, spare *fakeNode) bool { return spare.cluster == cluster })
	for _, service := range f.services {
		delete(service.addresses, cluster)
	}
	volumes := slices.DeleteFunc(slices.Collect(maps.Keys(f.volumes)), func(name string) bool { return !(&home.Profile{Name: cluster}).Owns(name) })
	for _, machine := range set.Union(f.machinesOf(cluster), volumes) {
		f.removeNode(machine)
		delete(f.volumes, machine)
		for _, h := range f.homes {
			f.must(os.RemoveAll(h.MachinePath(machine)))
		}
	}
}

// disableOutside does what `minikube addons disable` does.
func (f *fake) disableOutside(cluster, addon string) {
	profile, err := f.site.Home.Load(cluster)
	f.must(err)
	f.must((&fakeWorker{Profile: profile, f: f}).setAddons([]string{addon}, false))
}

// plant puts new data on a machine, inside its volume and outside, and returns the token to look for.
func (f *fake) plant(machine string) string {
	token := f.unique("data of " + machine)
	f.volumes[machine].data, f.nodes[machine].files.data = token, token
	return token
}

// holder returns the name of the volume that has the token, or "".
func (f *fake) holder(token string) string {
	for name, volume := range f.volumes {
		if volume.data == token {
			return name
		}
	}
	return ""
}

// must is for the fake's own work. It may run on any goroutine, so it does not end the test.
func (f *fake) must(err error) {
	if err != nil {
		f.t.Helper()
		f.t.Errorf("in the fake: %v", err)
	}
}

func (f *fake) joined(machine string) bool {
	return f.volumes[machine] != nil && f.volumes[machine].kubelet != kubeSettings{}
}

func (f *fake) stopNodes(cluster string) error {
	for _, machine := range slices.Backward(f.machinesOf(cluster)) {
		if f.state(machine) != job.Running {
			continue
		}
		if err := f.change("stop "+machine, func() error { f.halt(machine); return nil }); err != nil {
			return err
		}
	}
	return nil
}
