package simulation

import (
	"context"
	"errors"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	fakeclient "k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/kubernetes/scheme"
	k8stesting "k8s.io/client-go/testing"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kubeconfig"
)

var (
	errNoAnswer = errors.New("connection refused")

	nodesResource       = corev1.SchemeGroupVersion.WithResource("nodes")
	podsResource        = corev1.SchemeGroupVersion.WithResource("pods")
	secretsResource     = corev1.SchemeGroupVersion.WithResource("secrets")
	servicesResource    = corev1.SchemeGroupVersion.WithResource("services")
	configMapsResource  = corev1.SchemeGroupVersion.WithResource("configmaps")
	deploymentsResource = appsv1.SchemeGroupVersion.WithResource("deployments")
)

const defaultCorefile = ".:53 {\n    errors\n    forward . /etc/resolv.conf\n}\n"

// fakeClientset is client-go's fake with our own discovery.
type fakeClientset struct {
	fakeclient.Clientset
	discovery fakeDiscovery
}

func (c *fakeClientset) Discovery() discovery.DiscoveryInterfaces { return c.discovery }

// connect returns a client for the cluster that the credentials are for. Each of its requests is a call to the fake.
func (f *fake) connect(access kubeconfig.Access) (*kube.Client, error) {
	clients := &fakeClientset{discovery: f.discovery(access)}
	clients.AddReactor("*", "*", func(action k8stesting.Action) (bool, runtime.Object, error) {
		answer, err := f.request(access, action)
		return true, answer, err
	})
	return &kube.Client{
		Interface:   clients,
		Dynamic:     f.dynamicClient(access),
		KubeletDown: f.kubeletDown,
		Version:     func(context.Context) (string, error) { return f.serverVersion(access) },
	}, nil
}

// request makes a call with a name such as "api delete services".
func (f *fake) request(access kubeconfig.Access, action k8stesting.Action) (runtime.Object, error) {
	verb := action.GetVerb()
	changing := verb != "get" && verb != "list" && !isDryRun(action)
	var answer runtime.Object
	err := f.call("api "+verb+" "+action.GetResource().Resource, changing, func() error {
		plane, err := f.reach(access)
		if err != nil {
			return err
		}
		answer, err = plane.serve(action)
		if changing {
			f.syncTraefik(plane)
		}
		// A running kubelet does not register again, but it does report to a Node object that someone else creates.
		if node, ok := answer.(*corev1.Node); ok && verb == "create" && f.state(node.Name) == job.Running {
			f.reportReady(node.Name)
		}
		return err
	})
	return answer, err
}

func (f *fake) kubeletDown(_ context.Context, node string) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.state(node) == job.Running && f.nodes[node].kubeletStopped
}

func (f *fake) serverVersion(access kubeconfig.Access) (string, error) {
	var version string
	err := f.ask("api version", func() error {
		plane, err := f.reach(access)
		if err != nil {
			return err
		}
		version = plane.applied.version
		return nil
	})
	return version, err
}

// reach returns the control plane that the credentials lead to, if it answers. It goes by the server's name in the
// certificate, which tells a cluster from an earlier one of the same name.
func (f *fake) reach(access kubeconfig.Access) (*fakeControlPlane, error) {
	for cluster := range f.nodes {
		if f.answers(cluster) && slices.Contains(f.controlPlane(cluster).serverNames, access.ServerName) {
			return f.controlPlane(cluster), nil
		}
	}
	return nil, errNoAnswer
}

// answers reports whether the cluster's API server runs.
func (f *fake) answers(cluster string) bool {
	plane := f.controlPlane(cluster)
	if plane == nil || f.state(cluster) != job.Running {
		return false
	}
	first := f.nodes[cluster]
	podsRun := first.kubelet != (kubeSettings{}) && first.files.manifests && !first.podsPaused
	return podsRun && !strings.Contains(plane.applied.extraConfig, fatalSetting)
}

// serve answers a request from the stored objects, and adds what Kubernetes would do besides storing them.
func (p *fakeControlPlane) serve(action k8stesting.Action) (runtime.Object, error) {
	if action.GetNamespace() == linked.BalancerNamespace {
		if handled, answer, err := p.balancer.serve(action); handled {
			return answer, err
		}
	}
	if apply, isApply := asApply(action); isApply {
		return p.apply(apply)
	}
	if slice := trialSlice(action); slice != nil {
		return slice, p.admit(action.GetNamespace(), slice)
	}
	// The provider deletes a collection only to restart pods, which would come back.
	if action.GetVerb() == "delete-collection" {
		return nil, nil
	}
	// A new pod is scheduled and started at once.
	if action.Matches("create", "pods") {
		pod := action.(k8stesting.CreateAction).GetObject().(*corev1.Pod)
		*pod = *systemPod(pod.Name, p.nodes()[0].Name)
	}

	_, answer, err := k8stesting.ObjectReaction(p.etcd)(action)

	if service, ok := answer.(*corev1.Service); ok && action.GetVerb() == "patch" {
		p.listPodsOf(service)
	}
	// client-go's fake ignores field selectors, and a drain depends on this one.
	if pods, ok := answer.(*corev1.PodList); ok {
		fields := action.(k8stesting.ListAction).GetListRestrictions().Fields
		if node, selected := fields.RequiresExactMatch("spec.nodeName"); selected {
			pods.Items = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeName != node })
		}
	}
	return answer, err
}

// newControlPlane returns a cluster that has the objects of a new one, and a Service default/web to forward to.
func (f *fake) newControlPlane(cluster string) *fakeControlPlane {
	etcd := k8stesting.NewObjectTracker(scheme.Scheme, scheme.Codecs.UniversalDecoder())
	f.must(errors.Join(
		etcd.Add(
			&corev1.ServiceAccount{Namespace: metav1.NamespaceDefault, Name: "default"},
		),
		etcd.Add(&corev1.Service{
			Namespace: metav1.NamespaceSystem, Name: "kube-dns",
			Spec: corev1.ServiceSpec{ClusterIP: "10.96.0.10"},
		}),
		etcd.Add(&corev1.Service{
			Namespace: metav1.NamespaceDefault, Name: "web",
			Spec: corev1.ServiceSpec{
				ClusterIP: "10.96.0.20",
				Ports:     []corev1.ServicePort{{Port: 80, Protocol: corev1.ProtocolTCP}},
			},
		}),
		etcd.Add(&discoveryv1.EndpointSlice{
			Namespace: metav1.NamespaceDefault, Name: "kubernetes",
			Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"192.168.49.2"}}},
		}),
		etcd.Add(systemPod("kube-dns", cluster)),
		etcd.Add(coreDNSConfig()),
	))
	plane := &fakeControlPlane{
		firstNode: cluster,
		etcd:      etcd,
		addons:    map[string]bool{},
		traefik:   map[string]*traefikPod{},
	}
	f.addAPIService(plane)
	return plane
}

func coreDNSConfig() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		Namespace: metav1.NamespaceSystem, Name: "coredns",
		Data: map[string]string{"Corefile": defaultCorefile},
	}
}

// systemPod returns a pod that has just started.
func systemPod(name, machine string) *corev1.Pod {
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}
	return &corev1.Pod{
		Namespace: metav1.NamespaceSystem,
		Name:      name,
		Labels:    map[string]string{"k8s-app": name},
		Spec:      corev1.PodSpec{NodeName: machine, Containers: []corev1.Container{{Name: name}}},
		Status:    corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Ready: true, State: running}}},
	}
}

// pod returns a system pod, or nil.
func (p *fakeControlPlane) pod(name string) *corev1.Pod {
	found, _ := p.etcd.Get(podsResource, metav1.NamespaceSystem, name)
	pod, _ := found.(*corev1.Pod)
	return pod
}

// node returns a Node, or nil.
func (p *fakeControlPlane) node(name string) *corev1.Node {
	found, _ := p.etcd.Get(nodesResource, "", name)
	node, _ := found.(*corev1.Node)
	return node
}

func (p *fakeControlPlane) nodes() []corev1.Node {
	found, _ := p.etcd.List(nodesResource, corev1.SchemeGroupVersion.WithKind("Node"), "")
	return found.(*corev1.NodeList).Items
}

// setAddon enables or disables an addon in the cluster, but not in the profile.
func (f *fake) setAddon(p *home.Profile, name string, enabled bool) {
	cluster, plane := p.Name, f.controlPlane(p.Name)
	if name == options.BalancerAddon {
		plane.balancer.apply(p, enabled)
	}
	if name == "metrics-server" {
		plane.metricsImage = p.CustomAddonImages["MetricsServer"]
	}
	if enabled {
		plane.addons[name] = true
	} else {
		delete(plane.addons, name)
	}
	if name == linked.Provisioner && enabled && plane.pod(name) == nil {
		f.must(plane.etcd.Add(systemPod(name, cluster)))
	}
}

// startKubelet registers a node that has joined, and starts its pods.
func (f *fake) startKubelet(machine string) {
	f.nodes[machine].mountFolders()
	settings, plane := f.volumes[machine].kubelet, f.controlPlane(f.nodes[machine].cluster)
	if settings == (kubeSettings{}) || plane == nil {
		return
	}
	f.nodes[machine].kubelet = settings
	f.nodes[machine].kubeletStopped = false
	if plane.node(machine) == nil {
		f.must(plane.etcd.Add(&corev1.Node{Name: machine}))
	}
	f.reportReady(machine)
	for _, name := range []string{"kube-dns", linked.Provisioner} {
		if pod := plane.pod(name); pod != nil && pod.Spec.NodeName == machine {
			f.must(plane.etcd.Update(podsResource, systemPod(name, machine), metav1.NamespaceSystem))
		}
	}
	if machine == plane.firstNode {
		f.restartTraefik(plane)
	}
}

// reportReady is the heartbeat of a node's kubelet, if that runs.
func (f *fake) reportReady(machine string) {
	settings, plane := f.nodes[machine].kubelet, f.controlPlane(f.nodes[machine].cluster)
	if settings == (kubeSettings{}) {
		return
	}
	node := plane.node(machine)
	node.Status.NodeInfo.KubeletVersion = settings.version
	node.Status.Conditions = []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now()},
	}
	f.must(plane.etcd.Update(nodesResource, node, ""))
}

// markNotReady is Kubernetes noticing that a node's kubelet is silent.
func (f *fake) markNotReady(machine string) {
	plane := f.controlPlane(f.nodes[machine].cluster)
	if plane == nil {
		return
	}
	if node := plane.node(machine); node != nil && len(node.Status.Conditions) > 0 {
		node.Status.Conditions[0].Status = corev1.ConditionUnknown
		f.must(plane.etcd.Update(nodesResource, node, ""))
	}
}

// bindClaim gives the cluster a claim on one of minikube's own volumes, with its files on the machine.
func (f *fake) bindClaim(machine, claim string) {
	folder := "/tmp/hostpath-provisioner/default/" + claim
	f.volumes[machine].claimFolder = folder
	f.must(f.controlPlane(f.nodes[machine].cluster).etcd.Add(&corev1.PersistentVolume{
		Name: claim,
		Spec: corev1.PersistentVolumeSpec{
			ClaimRef:               &corev1.ObjectReference{Namespace: metav1.NamespaceDefault, Name: claim},
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: folder}},
		},
		Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound},
	}))
}
