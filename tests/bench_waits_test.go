//go:build e2e

package tests

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// projectStack returns a stack with the resources of a YAML project in the checkout, and the lab's image.
func (h *host) projectStack(name, project string) *stack {
	var program struct{ Resources object }
	require.NoError(h.t, yaml.Unmarshal([]byte(h.read(filepath.Join(root, project, "Pulumi.yaml"))), &program))
	field := func(from any, keys ...string) any {
		for _, key := range keys {
			from = from.(object)[key]
		}
		return from
	}
	containers := field(program.Resources, "web", "properties", "spec", "template", "spec", "containers")
	containers.([]any)[0].(object)["image"] = exampleImage()

	s := h.newStack(name)
	s.resources = program.Resources
	return s
}

// Each step is timed from `pulumi up` until the workload answers, and compared with the create of a bare cluster.
func TestBenchWaits(t *testing.T) {
	h := newHost(t)
	bare := h.clusterStack("bare", object{})
	template, demo := h.projectStack("template", "examples/yaml"), h.projectStack("demo", ".")
	inputs, record := template.inputs("dev"), samples{}
	up := func(name string, s *stack) {
		seconds, _ := h.measure(s.pulumiCommand("up", "--yes"))
		record.add(name, seconds)
	}
	// `up` must not return before the page answers, so one request decides.
	upTemplate := func(name string) {
		up(name, template)
		require.Regexp(t, "hello|nginx", page(template.state("forward").text("url")), name)
	}

	bare.up() // The warm-up makes the home's authorities.
	bare.destroy()
	for run := range *benchRuns {
		up("create", bare)
		bare.destroy()

		up("the demo", demo)
		require.Regexp(t, "hello|nginx", demo.edge("edge").ask("", "/", nil))
		demo.destroy()

		upTemplate("the YAML template")
		kubeletFlag := fmt.Sprint("kubelet.max-pods=", 50+run)
		inputs["extraConfig"] = []string{kubeletFlag}
		upTemplate("a kubelet flag")
		inputs["extraConfig"] = []string{kubeletFlag, "apiserver.event-ttl=2h"}
		upTemplate("an API server flag")
		inputs["ports"] = []string{"18080:30080"}
		upTemplate("a new port")

		h.run("docker", "stop", template.state("dev").text("clusterName"))
		upTemplate("start again")

		template.destroy()
		delete(inputs, "extraConfig")
		delete(inputs, "ports")
	}

	share := func(name string, target float64) comparison { return comparison{name, name, "create", target} }
	record.report(t, "bench-waits.json",
		share("the YAML template", 1.25), share("the demo", 1.25), share("a kubelet flag", 0.3),
		share("an API server flag", 0.6), share("a new port", 0.75), share("start again", 0.5))
}

// Twenty saves of a cluster, and twenty resets of its claim.
func TestBenchSlowest(t *testing.T) {
	const repeats = 20
	h := newHost(t)
	s, record := h.clusterStack("bench", object{"clusterName": benchCluster}), samples{}
	s.addWorkloads()
	s.up()

	data := h.newStack("data")
	save := object{"clusterName": benchCluster, "path": "bench.snapshot"}
	data.resources["saved"] = object{"type": "minikube:Snapshot", "properties": save}
	reset := object{"clusterName": benchCluster, "path": "${saved.path}", "claims": []string{"claim"}}
	repeat := func(name string, inputs object) comparison {
		for run := range repeats {
			inputs["triggers"] = []int{run}
			seconds, _ := h.measure(data.pulumiCommand("up", "--yes"))
			record.add(name, seconds)
		}
		record.add("the slowest "+name, record.summary(name).Most)
		return comparison{"the slowest " + name + " to the median", "the slowest " + name, name, 1.3}
	}
	saves := repeat("save", save)
	data.resources["reset"] = object{"type": "minikube:Restore", "properties": reset}
	resets := repeat("reset", reset)

	data.destroy()
	s.destroy()
	record.report(t, "bench-slowest.json", saves, resets)
}
