package simulation

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// withStack runs a test on an empty stack, under a clock that skips every wait.
func withStack(t *testing.T, driver string, test func(*testing.T, *stack)) {
	m := siteIn(t, quickFolder(t))
	synctest.Test(t, func(t *testing.T) {
		cluster := inputs{
			"clusterName": "ours", "driver": driver, "cni": "kindnet", "memory": "2g",
			"kubernetesVersion": "1.33.4", "waitTimeout": "5s",
		}
		test(t, &stack{fake: plugFake(t, m), owner: "dev", others: map[kind]inputs{}, inputs: cluster})
	})
}

func onEachDriver(t *testing.T, test func(*testing.T, *stack)) {
	for _, driver := range []string{containerDriver, otherDriver} {
		t.Run(driver, func(t *testing.T) { withStack(t, driver, test) })
	}
}

// quickFolder returns a temporary folder, in memory where the system has that, since every save of a profile syncs the
// disk.
func quickFolder(t *testing.T) string {
	folder, err := os.MkdirTemp("/dev/shm", "pulumi-minikube-test-")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(folder)) })
	return folder
}

func (s *stack) change(changed inputs) { maps.Copy(s.inputs, changed) }

// toggle gives an input the first value, or the second if it has the first.
func (s *stack) toggle(name, first, second string) {
	if s.inputs[name] == first {
		first = second
	}
	s.inputs[name] = first
}

// remember returns a function that takes the cluster's inputs and the configured home back to what they are now.
func (s *stack) remember() (undo func()) {
	given, site := maps.Clone(s.inputs), s.site
	return func() { s.inputs, s.site = maps.Clone(given), site }
}

// upTo changes the inputs, and requires an up that leaves the world as declared and nothing to do.
func (s *stack) upTo(changed inputs) preview {
	s.t.Helper()
	s.change(changed)
	shown, err := s.up(nil)
	require.NoError(s.t, err)
	s.requireConverged()
	return shown
}

// failUp changes the inputs, and requires an up that the fault ends.
func (s *stack) failUp(changed inputs, planned fault) {
	s.t.Helper()
	s.change(changed)
	_, err := s.up(&planned)
	require.Error(s.t, err)
	require.NotEmpty(s.t, s.struck, "it failed before the fault: %v", err)
}

// plantedData is the data that was planted on a cluster, by machine.
type plantedData struct {
	id     string
	tokens map[string]string
}

// mark plants new data on each of the cluster's nodes.
func (s *stack) mark() plantedData {
	planted := plantedData{s.cluster.ID, map[string]string{}}
	for _, machine := range s.machinesOf(s.cluster.Name) {
		planted.tokens[machine] = s.plant(machine)
	}
	return planted
}

// requireIntact requires that the stack holds the marked cluster, with each node's data and files.
func (s *stack) requireIntact(planted plantedData) {
	s.t.Helper()
	require.Equal(s.t, planted.id, s.cluster.ID)
	for machine, token := range planted.tokens {
		require.Equal(s.t, machine, s.holder(token), "the volume with the %s", token)
		require.Equal(s.t, token, s.nodes[machine].files.data, "the files outside the volume")
	}
}

// requireHeld requires that the marked data exists, in use or set aside.
func (s *stack) requireHeld(planted plantedData) {
	s.t.Helper()
	for _, token := range planted.tokens {
		require.NotEmpty(s.t, s.holder(token), "the %s is lost", token)
	}
}

func (s *stack) requireErased(planted plantedData) {
	s.t.Helper()
	for _, token := range planted.tokens {
		require.Empty(s.t, s.holder(token), "the %s is left", token)
	}
}

// requireConverged requires that the world is as the program declares it, and that the next preview shows nothing. It
// looks at the fake and at the user's files, and never at the provider's own record.
func (s *stack) requireConverged() {
	t, values := s.t, s.values()
	t.Helper()
	name := values[options.ClusterName].String()
	plane := s.controlPlane(name)
	require.NotNil(t, plane, "the control plane")
	require.Equal(t, s.machinesOf(name), s.machines(), "machines of another cluster")
	require.Equal(t, declaredSettings(values).ofControlPlane(), plane.applied.ofControlPlane())
	addedByProvider := func(name string) bool { return strings.HasSuffix(name, home.ServerNameSuffix) }
	usersNames := slices.DeleteFunc(slices.Clone(plane.serverNames), addedByProvider)
	require.ElementsMatch(t, values[options.ApiserverNames], usersNames)
	require.Equal(t, values[options.Memory].Int(), s.nodes[name].size.Memory)
	if values[options.Cpus] != nil || !s.ignoresCPUs {
		require.Equal(t, s.site.Library.Effective(values, options.Cpus).Int(), s.nodes[name].size.CPUs)
	}
	require.Empty(t, s.spares, "old containers")

	if values.Running() {
		s.requireNodes(plane, values)
		s.requireOthers()
		addons := set.Union(values.ListedAddons(), linked.Builtin().DefaultAddons)
		require.Equal(t, addons, slices.Sorted(maps.Keys(plane.addons)))
		hasRange := plane.balancer.loaded.IsValid()
		require.Equal(t, values[options.LoadBalancer].Bool(), hasRange, "the load balancer has a range")
		if declared := values[options.LoadBalancerRange]; declared != nil {
			require.Equal(t, declared.Range(), plane.balancer.loaded)
		}
		if plane.addons["metrics-server"] {
			settings := values[options.AddonSettings].Settings()
			require.Equal(t, settings["metrics-server.images.MetricsServer"], plane.metricsImage)
		}
		require.NotNil(t, plane.pod(linked.Provisioner), "the provisioner's pod")
		require.Contains(t, s.userKubeconfig().Contexts, name)
	} else { // Whatever else a stopped cluster lacks is applied at its next start.
		for machine, node := range s.nodes {
			require.Equal(t, job.Stopped, node.state, machine)
		}
	}
	again, err := s.preview()
	require.NoError(t, err)
	require.Equal(t, preview{}, again, "the next preview")
}

func declaredSettings(values options.Values) kubeSettings {
	flags := values[options.ExtraConfig]
	flags = linked.WithMounts(flags, options.FilesRead(flags, values[options.Files].Files()))
	return kubeSettings{values[options.KubernetesVersion].String(), flags.String()}
}

// ofControlPlane returns the settings without the kubelet's flags.
func (k kubeSettings) ofControlPlane() kubeSettings {
	flags := strings.Split(k.extraConfig, ",")
	flags = set.Without(flags, options.EntriesOf(options.Kubelet, flags)...)
	return kubeSettings{k.version, strings.Join(flags, ",")}
}

// ofKubelet returns the settings without the flags of other components.
func (k kubeSettings) ofKubelet() kubeSettings {
	flags := options.EntriesOf(options.Kubelet, strings.Split(k.extraConfig, ","))
	return kubeSettings{k.version, strings.Join(flags, ",")}
}

func (s *stack) requireNodes(plane *fakeControlPlane, values options.Values) {
	t := s.t
	t.Helper()
	own := spec.PoolInputs{Count: values.NodeCount()}
	wanted, counted := map[string]int{"": own.Count}, map[string]int{}
	if s.pool != nil {
		wanted[s.pool.Name] = s.pool.Count
	}
	var registered []string
	for _, node := range plane.nodes() {
		registered = append(registered, node.Name)
		require.Equal(t, job.Running, s.state(node.Name), node.Name)
		pool, machine := own, s.nodes[node.Name]
		counted[node.Labels[kube.PoolLabel]]++
		if node.Labels[kube.PoolLabel] != "" && s.pool != nil {
			pool = *s.pool
		}
		memory := values[options.Memory]
		if pool.Memory != nil {
			memory = pool.Memory
		}
		require.Equal(t, memory.Int(), machine.size.Memory, node.Name)
		require.Equal(t, declaredSettings(values).ofKubelet(), machine.kubelet.ofKubelet(), node.Name)
		require.False(t, machine.kubeletStopped, "the kubelet of %s was left stopped", node.Name)
		require.Equal(t, values[options.Ports].String(), machine.ports, node.Name)
		require.Equal(t, values[options.Mounts].String(), machine.mounts, node.Name)
		for _, mount := range values[options.Mounts].Mounts() {
			require.Equal(t, guestInode(mount.HostPath), machine.mountedInodes()[mount.NodePath], node.Name)
		}
		require.False(t, machine.kubeletFrozen, node.Name)
		require.Empty(t, s.volumes[node.Name].stagedClaim, node.Name)
		require.Equal(t, values[options.DockerEnv].String(), machine.runtime, node.Name)
		require.ElementsMatch(t, values[options.InsecureRegistry], machine.files.registries, node.Name)
		require.Nil(t, s.volumes[node.Name].packed, "the packed files of %s", node.Name)
		require.False(t, node.Spec.Unschedulable, "%s is cordoned", node.Name)
		require.False(t, machine.podsPaused, "%s is paused", node.Name)
		requireLabelsAndTaints(t, pool, node)
		s.requireNodeConfig(machine, values)
		s.requireLogins(node.Name, values)
	}
	require.Equal(t, wanted, counted, "nodes by pool")
	require.ElementsMatch(t, registered, s.machines(), "machines")
	notOfANode := func(volume string) bool { return strings.Contains(volume, "_") }
	require.ElementsMatch(t, registered, slices.DeleteFunc(slices.Collect(maps.Keys(s.volumes)), notOfANode), "volumes")
	require.ElementsMatch(t, registered, namesIn(s.site.Home.MachinePath("")), "machine folders")
}

// requireOthers checks the resources other than the cluster and the pool, on a running cluster.
func (s *stack) requireOthers() {
	t := s.t
	t.Helper()
	for _, machine := range s.machines() {
		if s.others[imageKind] != nil {
			ref := s.inState(imageKind).output("ref")
			require.Equal(t, s.hostImage, s.volumes[machine].images[ref], "the image on %s", machine)
		}
	}
	labels := map[kind]string{forwardKind: "minikube.pulumi.com/forward", registryKind: machines.RegistryLabel}
	for k, label := range labels {
		ofAnotherKind := func(one *fakeService) bool { return one.labels[label] == "" || one.ingress != nil }
		found := slices.DeleteFunc(slices.Collect(maps.Values(s.services)), ofAnotherKind)
		if s.others[k] != nil {
			require.Len(t, found, 1, k)
			require.NotEmpty(t, found[0].addresses[s.cluster.Name], "the %s is on the cluster's network", k)
		}
	}
	s.requireIngress()
	s.requireHostService()
	if given := s.others[snapshotKind]; given != nil {
		passphrase, _ := given["passphrase"].(string)
		file := snapshot.Ref{Path: given["path"].(string), Passphrase: strings.TrimSpace(passphrase)}
		_, err := snapshot.VerifyFile(t.Context(), file)
		require.NoError(t, err)
	}
}

func requireLabelsAndTaints(t *testing.T, pool spec.PoolInputs, node corev1.Node) {
	t.Helper()
	delete(node.Labels, kube.PoolLabel)
	require.True(t, maps.Equal(pool.Labels, node.Labels), "%s has the labels %v", node.Name, node.Labels)
	var taints []home.Taint
	for _, taint := range node.Spec.Taints {
		taints = append(taints, home.Taint{Key: taint.Key, Value: taint.Value, Effect: string(taint.Effect)})
	}
	require.ElementsMatch(t, pool.Taints, taints, node.Name)
}

// requireNothingLeft checks the world after a destroy.
func (s *stack) requireNothingLeft() {
	t := s.t
	t.Helper()
	require.Empty(t, s.machines(), "machines")
	require.Empty(t, slices.Collect(maps.Keys(s.volumes)), "volumes")
	require.Empty(t, s.spares, "old containers")
	require.Empty(t, s.services, "other containers")
	require.Empty(t, s.networks, "networks")
	require.Empty(t, s.packing, "images of nodes")
	require.Empty(t, namesIn(registryNotes(s.site.Home)))
	for _, h := range s.homes {
		for _, folder := range clusterFolders(h) {
			require.Empty(t, namesIn(folder), folder)
		}
	}
	file := s.userKubeconfig()
	require.Zero(t, len(file.Clusters)+len(file.AuthInfos)+len(file.Contexts), "kubeconfig entries")
	require.Empty(t, file.CurrentContext)
}

func (s *stack) userKubeconfig() *api.Config {
	file, err := clientcmd.LoadFromFile(s.site.Kubeconfig[0])
	if os.IsNotExist(err) {
		return api.NewConfig()
	}
	require.NoError(s.t, err)
	return file
}

func namesIn(folder string) (names []string) {
	entries, _ := os.ReadDir(folder) // a missing one has none
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
