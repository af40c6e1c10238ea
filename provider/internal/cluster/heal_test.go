package cluster

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
)

// mishap is what can happen to a running cluster between two ups.
type mishap struct {
	name   string
	needs  action
	happen func(f *fake, cluster, lastNode string)
}

var mishaps = []mishap{
	{"the host restarts", update, func(f *fake, cluster, _ string) { f.must(f.stopNodes(cluster)) }},
	{"the first node stops", update, func(f *fake, cluster, _ string) { f.halt(cluster) }},
	{"the last node stops", update, func(f *fake, _, last string) { f.halt(last) }},
	{"it is paused", update, func(f *fake, cluster, _ string) { f.nodes[cluster].podsPaused = true }},
	{"the last node is removed", update, func(f *fake, _, last string) { f.removeNode(last) }},
	{"the last node is unregistered", update, func(f *fake, cluster, last string) {
		f.must(f.controlPlane(cluster).etcd.Delete(nodesResource, "", last))
	}},
	{"an addon is disabled", update, func(f *fake, cluster, _ string) {
		profile, err := f.manager.Home.Load(cluster)
		f.must(err)
		f.must((&fakeWorker{Profile: profile, f: f}).setAddons([]string{"ingress"}, false))
	}},
	{"the kubeconfig is lost", update, func(f *fake, _, _ string) { f.must(os.Remove(f.manager.kubeconfig[0])) }},
	{"the profile is damaged", update, func(f *fake, cluster, _ string) {
		f.must(writeFile(f.manager.Home.ProfilePath(cluster, home.ConfigFile), []byte("{")))
	}},
	{"the first node is removed", replace, func(f *fake, cluster, _ string) { f.removeNode(cluster) }},
	{"it is deleted", replace, func(f *fake, cluster, _ string) { f.deleteOutside(cluster) }},
}

func TestUpHeals(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.upTo(inputs{"nodes": 2.0, "addons": list("ingress")})
		for _, m := range mishaps {
			t.Log(m.name)
			data, workerData := s.plant("ours"), s.plant("ours-m02")
			m.happen(s.fake, "ours", "ours-m02")
			workerSurvived := s.nodes["ours-m02"] != nil
			require.Equal(t, m.needs, s.upTo(nil).cluster)
			require.Equal(t, m.needs == update, s.holder(data) == "ours", "whether the data is kept")
			require.Equal(t, m.needs == update && workerSurvived, s.holder(workerData) == "ours-m02", "whether the worker's data is kept")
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
