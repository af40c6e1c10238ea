//go:build e2e

package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// benchResource is a type of resource, and how the benchmark declares it.
type benchResource struct {
	kind string
	// counts are the sizes to time: one resource, and ten times as many as a usual program has.
	counts []int
	// inputs returns the inputs of the resource with that index. Another version gives other inputs.
	inputs func(index, version int) object
}

// benchWorkloads is how many workloads the resources find in the cluster. Each has a claim and a Service.
const benchWorkloads = 10

const benchWorkload = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %[1]s}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      terminationGracePeriodSeconds: 1
      volumes: [{name: data, persistentVolumeClaim: {claimName: %[1]s}}]
      containers: [{name: web, image: "%[2]s", volumeMounts: [{name: data, mountPath: /data}]}]
---
apiVersion: v1
kind: Service
metadata: {name: %[1]s}
spec: {selector: {app: %[1]s}, ports: [{port: 80}]}
---`

func benchWorkloadName(index int) string { return fmt.Sprint("web", index%benchWorkloads) }

func (h *host) benchResources(seed string) []benchResource {
	hostPorts := []int{echoOnHost(h.t), echoOnHost(h.t)}
	onCluster := func(inputs object) object {
		inputs["clusterName"] = benchCluster
		return inputs
	}
	claimOf := func(index int) []string { return []string{benchWorkloadName(index)} }

	return []benchResource{
		{"Image", []int{1, 20}, func(index, version int) object {
			name := fmt.Sprintf("bench-small%d:1", index)
			h.buildImage(name, fmt.Sprint(name, version))
			h.t.Cleanup(func() { _, _ = h.try("docker", "rmi", name) })
			return onCluster(object{"name": name})
		}},
		{"Forward", []int{1, 30}, func(index, version int) object {
			return onCluster(object{"service": benchWorkloadName(index + version), "port": 80})
		}},
		{"HostService", []int{1, 10}, func(index, version int) object {
			return onCluster(object{"service": benchWorkloadName(index), "port": 80, "hostPort": hostPorts[version]})
		}},
		{"Registry", []int{1, 10}, func(index, version int) object {
			return object{"name": fmt.Sprint(testRegistry, "-", index), "port": 15000 + 100*version + index}
		}},
		// A cluster has only one. The benchmark Ingress gives it 200 Ingresses.
		{"IngressController", []int{1}, func(_, version int) object {
			return onCluster(object{"domain": fmt.Sprintf("bench%d.localhost", version)})
		}},
		{"Snapshot", []int{1, 10}, func(index, version int) object {
			path := filepath.Join(h.folder, fmt.Sprintf("%d.snapshot", index))
			return onCluster(object{"path": path, "claims": claimOf(index), "triggers": []int{version}})
		}},
		{"Restore", []int{1, 10}, func(index, version int) object {
			return onCluster(object{"path": seed, "claims": claimOf(index), "triggers": []int{version}})
		}},
	}
}

// benchProgram is a program in one language.
type benchProgram struct {
	language string
	stack    *stack
	// declare makes the program have these resources, and no others.
	declare func(kind string, inputs []object)
	// up returns the command that deploys the program, without a preview.
	up func() *exec.Cmd
}

func (h *host) yamlProgram() benchProgram {
	s := h.newStack("yaml")
	return benchProgram{
		language: "YAML",
		stack:    s,
		declare: func(kind string, inputs []object) {
			clear(s.resources)
			for i, properties := range inputs {
				s.resources[fmt.Sprint("resource", i)] = object{"type": "minikube:" + kind, "properties": properties}
			}
		},
		up: func() *exec.Cmd { return s.pulumiCommand("up", "--skip-preview") },
	}
}

// nodeProgram uses the TypeScript SDK from an inline program, so it needs no language host.
func (h *host) nodeProgram() benchProgram {
	installed := filepath.Join(os.Getenv("EXAMPLES"), "typescript")
	s := &stack{host: h, project: filepath.Join(h.folder, "node")}
	h.write("node/package.json", `{"name": "node"}`)
	h.write("node/Pulumi.yaml", "{name: node, runtime: nodejs}")
	require.NoError(h.t, os.Symlink(filepath.Join(installed, "node_modules"), filepath.Join(s.project, "node_modules")))
	s.pulumi("stack", "init", "test")

	return benchProgram{
		language: "Node.js",
		stack:    s,
		declare: func(kind string, inputs []object) {
			lines := []string{`const minikube = require("pulumi-minikube");`}
			for i, properties := range inputs {
				encoded, err := json.Marshal(properties)
				require.NoError(h.t, err)
				lines = append(lines, fmt.Sprintf(`new minikube.%s("resource%d", %s);`, kind, i, encoded))
			}
			h.write("node/bin/index.js", strings.Join(lines, "\n"))
		},
		up: func() *exec.Cmd {
			command := exec.Command("node", filepath.Join(installed, "run.cjs"), "up", "test")
			command.Dir, command.Env = s.project, s.pulumiCommand().Env
			return command
		},
	}
}

// It times the `up` that creates resources of one type on a running cluster, one with nothing to do, one that changes
// them all, and one that deletes them. A NodePool needs a second node, which can't be timed in the lab.
func TestBenchResources(t *testing.T) {
	h := newHost(t)
	seed := filepath.Join(h.folder, "seed.snapshot")
	platform, record := h.clusterStack("bench", object{"clusterName": benchCluster}), samples{}
	platform.up()

	var manifests strings.Builder
	var claims []string
	for i := range benchWorkloads {
		fmt.Fprintf(&manifests, benchWorkload, benchWorkloadName(i), webImage)
		claims = append(claims, benchWorkloadName(i))
	}
	h.kubectl(benchCluster, "apply", "--filename", h.write("workloads.yaml", manifests.String()))
	h.kubectl(benchCluster, "rollout", "status", "deployments", "--request-timeout=0")
	platform.resources["seed"] = object{
		"type":       "minikube:Snapshot",
		"properties": object{"clusterId": "${cluster.clusterId}", "path": seed, "claims": claims},
	}
	platform.up()

	programs := []benchProgram{h.yamlProgram(), h.nodeProgram()}
	for _, resource := range h.benchResources(seed) {
		h.step(resource.kind, func(*testing.T) {
			for range *benchRuns {
				for _, count := range resource.counts {
					for _, program := range programs {
						h.timeResources(program, resource, count, record)
					}
				}
			}
		})
	}
	platform.destroy()
	record.report(t, "bench-resources.json")
}

func (h *host) timeResources(program benchProgram, resource benchResource, count int, record samples) {
	declare := func(count, version int) {
		var inputs []object
		for index := range count {
			inputs = append(inputs, resource.inputs(index, version))
		}
		program.declare(resource.kind, inputs)
	}
	timeUp := func(step string) {
		seconds, _ := h.measure(program.up())
		record.add(fmt.Sprintf("%s, %2d, %s, %s", resource.kind, count, program.language, step), seconds)
	}

	declare(count, 0)
	timeUp("1 create")
	last := fmt.Sprint("resource", count-1)
	created := program.stack.state(last).Outputs
	timeUp("2 nothing to do")
	declare(count, 1)
	timeUp("3 change")
	require.NotEqual(h.t, created, program.stack.state(last).Outputs)
	declare(0, 0)
	timeUp("4 delete")
	require.Empty(h.t, program.stack.named(last))
}
