package simulation

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

// mishap is what can happen to a running cluster between two ups.
type mishap struct {
	name   string
	happen func(f *fake, cluster, lastNode string)
}

var mishaps = []mishap{
	{"the host restarts", func(f *fake, cluster, _ string) { f.must(f.stopNodes(cluster)) }},
	{"the first node stops", func(f *fake, cluster, _ string) { f.halt(cluster) }},
	{"the last node stops", func(f *fake, _, last string) { f.halt(last) }},
	{"it is paused", func(f *fake, cluster, _ string) { f.nodes[cluster].podsPaused = true }},
	{"the last kubelet stops", func(f *fake, _, last string) { f.nodes[last].kubeletStopped = true }},
	{"the last node is removed", func(f *fake, _, last string) { f.removeNode(last) }},
	{"the last node is unregistered", func(f *fake, cluster, last string) {
		f.must(f.controlPlane(cluster).etcd.Delete(nodesResource, "", last))
	}},
	{"an addon is disabled", func(f *fake, cluster, _ string) { f.disableOutside(cluster, "ingress") }},
	{"the kubeconfig is lost", func(f *fake, _, _ string) { f.must(os.Remove(f.site.Kubeconfig[0])) }},
	{"the profile is damaged", func(f *fake, cluster, _ string) {
		f.must(writeFile(f.site.Home.ProfilePath(cluster, home.ConfigFile), []byte("{")))
	}},
	{"the first node is removed", func(f *fake, cluster, _ string) { f.removeNode(cluster) }},
	{"every node is removed", func(f *fake, cluster, _ string) {
		for _, machine := range f.machinesOf(cluster) {
			f.removeNode(machine)
		}
	}},
	{
		"the last node goes with its volume",
		func(f *fake, _, last string) { f.removeNode(last); delete(f.volumes, last) },
	},
	{"it is deleted", func(f *fake, cluster, _ string) { f.deleteOutside(cluster) }},
}

func TestUpHeals(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(inputs{"nodes": 2.0, "addons": list("ingress")})
		for _, m := range mishaps {
			t.Log(m.name)
			id, data, workerData := s.cluster.ID, s.plant("ours"), s.plant("ours-m02")
			m.happen(s.fake, "ours", "ours-m02")
			if s.holder(data) == "" {
				require.Equal(t, replacement, s.upTo(nil).cluster)
				require.NotEqual(t, id, s.cluster.ID)
				continue
			}
			survivor := s.holder(workerData)
			require.Equal(t, update, s.upTo(nil).cluster)
			require.Equal(t, id, s.cluster.ID)
			require.Equal(t, "ours", s.holder(data))
			require.Equal(t, survivor, s.holder(workerData))
		}
	})
}

func TestUpThawsAFrozenContainer(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		before := *s.nodes["ours"]
		s.nodes["ours"].state = job.Frozen
		s.upTo(nil)
		require.Equal(t, before, *s.nodes["ours"])
	})
}

func TestWhatNeedsNoStartRunsNone(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.changes = nil
		s.upTo(inputs{"apiserverNames": list("a.test")})
		require.Contains(t, s.controlPlane("ours").serverNames, "a.test")
		s.nodes["ours"].podsPaused = true
		require.Equal(t, update, s.upTo(nil).cluster)
		s.nodes["ours"].state = job.Frozen
		require.Equal(t, update, s.upTo(nil).cluster)
		require.NotContains(t, s.changes, "provision ours")
	})
}

func TestThePreviewTellsWhatTheDockerRuntimeCosts(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"containerRuntime": "docker", "cni": "auto"})
		notes := func(declared inputs) []string {
			s.change(declared)
			s.said.all = nil
			_, err := s.preview()
			require.NoError(t, err)
			return slices.DeleteFunc(
				s.said.all,
				func(line string) bool { return !strings.Contains(line, "level=WARN") },
			)
		}
		require.Empty(t, notes(inputs{"apiserverNames": list("a.test")}))
		s.markNotReady("ours")
		require.Regexp(t, "restarts every pod", notes(nil))
		require.Regexp(t, "More nodes need a new cluster: .*bridge", notes(inputs{"nodes": 2.0}))
	})
}

func TestARemovedContainerOfAStoppedClusterComesBackStopped(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"running": false})
		data := s.plant("ours")
		s.removeNode("ours")
		require.Equal(t, update, s.upTo(nil).cluster)
		require.Equal(t, "ours", s.holder(data))
	})
}

func TestALoneVolumeFromAnotherHomeIsNotTouched(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.removeNode("ours")
		require.NoError(t, writeFile(filepath.Join(s.homes[1].Dir, "ca.crt"), []byte("another CA")))
		s.volumes["ours"] = &fakeVolume{home: s.homes[1].Dir}
		_, err := s.up(nil)
		require.ErrorIs(t, err, observe.ErrForeign)
		require.NoError(t, s.destroy(nil))
		require.Contains(t, s.volumes, "ours")
	})
}

func TestWhatIsIgnoredStaysAsItWasChangedOutside(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(inputs{"addons": list("ingress")})
		s.disableOutside("ours", "ingress")
		s.ignored = []string{"addons"}
		shown, err := s.preview()
		require.NoError(t, err)
		require.Equal(t, preview{}, shown)

		s.inputs["apiserverNames"] = list("a.test")
		_, err = s.up(nil)
		require.NoError(t, err)
		require.NotContains(t, s.controlPlane("ours").addons, "ingress", "an update for another input")

		s.ignored = nil
		require.Equal(t, update, s.upTo(nil).cluster)
	})
}

func TestOneFailedLookRestartsNothing(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.changes, s.inputs["apiserverNames"] = nil, list("a.test")
		_, err := s.up(&fault{nth: 1, prefix: "api version"})
		require.NoError(t, err)
		require.NotEmpty(t, s.struck)
		require.NotContains(t, s.changes, "provision ours")
		require.NotContains(t, s.said.String(), errNoAnswer.Error())
	})
}

func TestAFaultInObjectsBlocksOnlyTheUpThatChangesTheCluster(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.must(s.controlPlane("ours").etcd.Delete(podsResource, "kube-system", "kube-dns"))
		s.changes = nil
		shown, err := s.up(nil)
		require.NoError(t, err)
		require.Equal(t, preview{cluster: update}, shown, "for its status output")
		require.Empty(t, s.changes)
		shown, err = s.preview()
		require.NoError(t, err)
		require.Equal(t, preview{}, shown)

		s.inputs["apiserverNames"] = list("a.test")
		_, err = s.up(nil)
		require.ErrorContains(t, err, "DNS has no pod")
		_, err = s.up(nil)
		require.NoError(t, err)
		require.Contains(t, s.controlPlane("ours").serverNames, "a.test")
		require.NotContains(t, s.changes, "provision ours")
	})
}

func TestDNSThatNeverAnsweredIsNotForgotten(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.must(s.controlPlane("ours").etcd.Delete(servicesResource, "kube-system", "kube-dns"))
		s.inputs["apiserverNames"] = list("a.test")
		_, err := s.up(nil)
		require.ErrorContains(t, err, "The change itself is made")
		_, err = s.up(nil)
		require.NoError(t, err)
		c, err := s.observe(t.Context())
		require.NoError(t, err)
		require.True(t, c.HasFaultInObjects())
		require.Contains(t, c.Reason, "DNS does not answer")
	})
}
