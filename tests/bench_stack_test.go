//go:build e2e

package tests

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// An `up` with nothing to do, with 30 Forwards and 10 Images and with the cluster alone.
func TestBenchIdleStack(t *testing.T) {
	h := newHost(t)
	s, record := h.clusterStack("bench", object{"clusterName": benchCluster}), samples{}
	idle := func(name string) {
		s.up()
		for range *benchRuns {
			seconds, peaks := h.measure(s.pulumiCommand("up", "--yes", "--expect-no-changes"))
			record.add(name, seconds)
			record.add("peak MB, plugin, "+name, peaks["plugin"])
		}
	}
	idle("the cluster alone")
	h.kubectl(benchCluster, "run", "web", "--image", webImage, "--port=80", "--expose")
	for i := range 30 {
		s.resources[fmt.Sprint("forward", i)] = object{
			"type":       "minikube:Forward",
			"properties": object{"clusterId": "${cluster.clusterId}", "service": "web", "port": 80},
		}
	}
	for i := range 10 {
		name := fmt.Sprintf("bench-idle%d:1", i)
		h.buildImage(name, name)
		t.Cleanup(func() { _, _ = h.try("docker", "rmi", name) })
		s.resources[fmt.Sprint("image", i)] = object{
			"type":       "minikube:Image",
			"properties": object{"clusterId": "${cluster.clusterId}", "name": name},
		}
	}
	idle("with Forwards and Images")
	s.destroy()
	record.report(t, "bench-idle.json", comparison{"nothing to do", "with Forwards and Images", "the cluster alone", 2})
}

// From nothing until the shop's page answers. The script applies the objects that Pulumi made in the warm-up, and has
// no HTTPS.
func TestBenchShop(t *testing.T) {
	h := newHost(t)
	s, record := h.newShop("shop", benchCluster), samples{}
	delete(s.resources, "forward")
	s.up()
	var manifests strings.Builder
	for _, name := range []string{"shop", "dbService", "db", "seed", "api", "apiService", "web", "webService"} {
		manifests.WriteString(s.manifestOf(name))
	}
	manifests.WriteString(s.manifestOf("bannerChart:shop/banner"))
	file := h.write("shop.yaml",
		strings.ReplaceAll(manifests.String(), s.state("apiImage").text("ref"), "shop-api:dev"))
	s.destroy()

	until := func(side string, began time.Time, ask func() string) {
		for ; !strings.HasSuffix(ask(), "- apples"); time.Sleep(100 * time.Millisecond) {
			require.Less(t, time.Since(began), 10*time.Minute)
		}
		record.add(side+" shop", time.Since(began).Seconds())
	}
	contenders := []func(){func() {
		began := time.Now()
		s.apply()
		e := s.edge("edge")
		until("pulumi", began, func() string { return e.ask("", "/", nil) })
		s.destroy()
	}, func() {
		began := time.Now()
		h.minikube(benchCluster, "start", sameRuntime, "--memory=3g",
			"--mount-string="+filepath.Join(s.project, "web")+":/src/web")
		h.minikube(benchCluster, "image", "load", "shop-api:dev")
		h.kubectl(benchCluster, "apply", "--filename", file)
		h.kubectl(benchCluster, "expose", "--namespace=shop", "service/web", "--name=outside", "--type=NodePort")
		url := "http://" + h.minikube(
			benchCluster,
			"ip",
		) + ":" + h.get(benchCluster, "service/outside", ".spec.ports[0].nodePort", "--namespace=shop")
		until("cli", began, func() string { return page(url) })
		h.run("docker", "rm", "--force", benchCluster) // the CLI would wait for the pods
		h.minikube(benchCluster, "delete")
	}}
	for range *benchRuns {
		for _, run := range contenders {
			run()
		}
		slices.Reverse(contenders)
	}
	record.report(t, "bench-shop.json", sides("shop", 0.5))
}

// manifestOf returns what the Kubernetes provider was given for each resource of that name, except Secrets.
func (s *stack) manifestOf(name string) (manifest string) {
	for _, resource := range s.named(name) {
		// The state has a Secret's values in a wrapping of Pulumi's.
		if !strings.Contains(resource.URN, "kubernetes:") || resource.Inputs["kind"] == "Secret" {
			continue
		}
		delete(resource.Inputs, "__internal")
		encoded, err := yaml.Marshal(resource.Inputs)
		require.NoError(s.t, err)
		manifest += string(encoded) + "---\n"
	}
	require.NotEmpty(s.t, manifest, name)
	return manifest
}
