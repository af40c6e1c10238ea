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

// The tests use two drivers. The real machines package reaches containers through the fake engine, and virtual
// machines through jobs.
const (
	containerDriver = "docker"
	otherDriver     = "virtualbox"
)

// fake plays all that lies outside the minikube home. This file holds its state, and these files act on it:
//
//   - fake_engine_test.go is the docker program, with fake_container_test.go for how a node's container is made, and
//     fake_services_test.go for the containers that are not nodes.
//   - fake_scripts_test.go is the scripts that run on nodes, with fake_claims_test.go and fake_mounts_test.go.
//   - fake_jobs_test.go is a worker, with fake_start_test.go for `minikube start`.
//   - fake_kubernetes_test.go is the API server and the kubelets, with fake_dynamic_test.go for objects of any kind,
//     fake_balancer_test.go for MetalLB, and fake_traefik_test.go for an IngressController.
//   - fake_faults_test.go injects faults. Every call from the provider must go through its change or ask.
type fake struct {
	t *testing.T
	// site is that of the configured home, which is one of homes.
	site  *observe.Site
	homes [2]home.Home

	// mutex guards all that follows while the provider runs.
	mutex sync.Mutex
	// nodes, spares and volumes are by machine name. A spare is a node's old container, which is kept until the new one
	// works. A container's volume outlives it.
	nodes, spares map[string]*fakeNode
	volumes       map[string]*fakeVolume
	// services are the containers that are not nodes, by name.
	services map[string]*fakeService
	// networks has the ID of each network that minikube has made, by name.
	networks map[string]string
	// packing has the files of each temporary image that was made from a node, by the image's name.
	packing map[string]fakeFiles
	// hostImage is the ID of the host's only image, which has every name.
	hostImage string
	fakeImages
	// serial is the counter of unique.
	serial int
	// ignoresCPUs plays a host with cgroup v2, where minikube by itself sets no limit on CPUs.
	ignoresCPUs bool
	// changes names each call of the last run that has changed something.
	changes []string
	// discoveries has the API version of each discovery request.
	discoveries []string
	hostSetup
	faults
}

// fakeNode is a container or a virtual machine.
type fakeNode struct {
	id, cluster, driver string
	size                job.Size
	state               job.State
	booted              time.Time
	// kubelet is what the running kubelet was started with. It is zero while none runs.
	kubelet    kubeSettings
	podsPaused bool
	// kubeletStopped and kubeletFrozen do not show in the node's Ready condition.
	kubeletStopped, kubeletFrozen bool
	address                       string
	// label is the cluster's ID, on a container that took another's place.
	label string
	// ports and mounts are fixed when the machine is made.
	ports, mounts string
	// runtime is the container runtime's settings, which minikube writes at each start.
	runtime string
	files   fakeFiles
	made    containerSetup
	// bundle has the files of the node configuration that was last installed, by their names in its archive.
	bundle map[string]string
}

// fakeFiles are the files of a node that lie outside its volume.
type fakeFiles struct {
	// data stands for all that a user keeps there.
	data string
	// manifests is set when the node has the control plane's static pods.
	manifests bool
	// registries are those that the runtime may pull from without TLS.
	registries []string
}

// fakeVolume is a node's /var.
type fakeVolume struct {
	// data stands for all that a user keeps there.
	data string
	// home is the folder of the home whose CA signed the node's certificates.
	home string
	// packed holds the files of the node's last container, on their way to the next.
	packed *fakeFiles
	// claimFolder is the folder of a volume claim that has files on this node.
	claimFolder string
	// claim is the data of the one claim that can be saved, and stagedClaim what a restore has unpacked beside it.
	claim, stagedClaim string
	// kubelet is what a kubelet starts with. It is zero until the node has joined.
	kubelet kubeSettings
	// whole is set on a kept volume once it has all of a node's data.
	whole bool
	// staged is a snapshot's data that is unpacked, but not yet in use.
	staged string
	// images maps each tag in the container runtime to an image's ID.
	images map[string]string
	// logins has the files of the registry logins, by their names in their archive.
	logins map[string]string
	// controlPlane is set on the first node only.
	controlPlane *fakeControlPlane
}

// fakeControlPlane is the state of one Kubernetes cluster.
type fakeControlPlane struct {
	firstNode string
	etcd      k8stesting.ObjectTracker
	// saved and applied can differ, because minikube saves kubeadm's settings before it applies them.
	saved, applied kubeSettings
	// serverNames are those in the API server's certificate.
	serverNames []string
	addons      map[string]bool
	balancer    fakeBalancer
	// metricsImage is the one that the metrics-server addon was last applied with.
	metricsImage string
	// traefik has the running pod of each IngressController, by name.
	traefik map[string]*traefikPod
	// hasGatewayAPI plays the Gateway API's CRDs.
	hasGatewayAPI bool
	// proxyIsStuck is set when the nodes do not follow a change of endpoints.
	proxyIsStuck bool
}

// kubeSettings are the settings of Kubernetes that take effect only at a restart.
type kubeSettings struct{ version, extraConfig string }

// plugFake returns an empty fake, and makes it the site's world.
func plugFake(t *testing.T, m *observe.Site) *fake {
	f := &fake{
		t:         t,
		site:      m,
		nodes:     map[string]*fakeNode{},
		spares:    map[string]*fakeNode{},
		volumes:   map[string]*fakeVolume{},
		services:  map[string]*fakeService{},
		networks:  map[string]string{},
		packing:   map[string]fakeFiles{},
		hostImage: imageID("first"),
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
	return observe.World{
		LookupIP:    lookUpLocalhost,
		Engine:      f.engine,
		RunJob:      f.runJob,
		Connect:     f.connect,
		IgnoresCPUs: f.ignoresCPUs,
		Cache:       observe.NewCache(),
	}
}

// switchHome makes the other of the two homes the configured one.
func (f *fake) switchHome() {
	f.site = f.site.At(f.homes[1-slices.Index(f.homes[:], f.site.Home)].Dir)
}

// unique returns a text that no other call returns.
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

// controlPlane returns nil for a cluster that has no control plane yet, or has lost it.
func (f *fake) controlPlane(cluster string) *fakeControlPlane {
	if volume := f.volumes[cluster]; volume != nil {
		return volume.controlPlane
	}
	return nil
}

// boot powers a node on.
func (f *fake) boot(machine string) {
	node := f.nodes[machine]
	node.state = job.Running
	node.booted = time.Now()
	f.startKubelet(machine)
}

// halt powers a node off.
func (f *fake) halt(machine string) {
	node := f.nodes[machine]
	node.state = job.Stopped
	node.kubelet = kubeSettings{}
	node.podsPaused = false
	node.kubeletStopped = false
	f.markNotReady(machine)
}

// removeNode removes a machine. A container leaves its volume, and a virtual machine takes its disk with it.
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
	isForeign := func(volume string) bool { return !(&home.Profile{Name: cluster}).Owns(volume) }
	volumes := slices.DeleteFunc(slices.Collect(maps.Keys(f.volumes)), isForeign)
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

// must reports an error in the fake's own work. It may run on any goroutine, so it fails the test without ending it.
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
