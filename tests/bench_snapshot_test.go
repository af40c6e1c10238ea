//go:build e2e

package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const benchDeployments = 20

// saveBench saves the cluster of a new stack that often, once fill has run on it, and destroys that.
func (h *host) saveBench(record samples, name, path string, runs int, fill func()) {
	s := h.clusterStack("save-"+filepath.Base(path), object{"clusterName": "bench-saved"})
	s.up()
	fill()
	inputs, options := s.addSnapshot(path)
	options["retainOnDelete"] = true
	for run := range runs {
		inputs["triggers"] = []int{run}
		seconds, peaks := h.measure(s.pulumiCommand("up", "--yes"))
		record.add("save "+name+", seconds", seconds)
		record.add("save "+name+", plugin's peak MB", peaks["plugin"])
	}
	record.add("save "+name+", MB of the file", h.megabytesOf(path))
	s.destroy()
}

func (h *host) awaitBench(began time.Time, deployments int) {
	client := h.client(benchCluster)
	for ; !usable(client, began) || readyPods(client, began) < deployments; time.Sleep(100 * time.Millisecond) {
		require.Less(h.t, time.Since(began), 10*time.Minute)
	}
}

func TestBenchRestore(t *testing.T) {
	const image = "bench-app:1"
	h := newHost(t)
	h.run(
		"sh",
		"-ec",
		`mkdir "$1/app"; cd "$1/app"; head -c 500M /dev/urandom >noise; `+
			`printf 'FROM %s\nCOPY noise /\n' "$2" >Dockerfile; docker build -q -t "$3" .; rm noise`,
		"sh",
		h.folder,
		webImage,
		image,
	)
	t.Cleanup(func() { _, _ = h.try("docker", "rmi", image) })
	var manifests strings.Builder
	for i := range benchDeployments {
		fmt.Fprintf(
			&manifests,
			`{apiVersion: apps/v1, kind: Deployment, metadata: {name: app%d},
  spec: {selector: {matchLabels: {app: app%[1]d}},
  template: {metadata: {labels: {app: app%[1]d}}, spec: {terminationGracePeriodSeconds: 1,
    containers: [{name: app, image: "%s", command: [sleep, 1d]}]}}}}`+"\n---\n",
			i,
			image,
		)
	}
	deploy := func(cluster string) {
		h.minikube(cluster, "image", "load", image)
		h.kubectl(cluster, "apply", "--filename", h.write("apps.yaml", manifests.String()))
	}
	record, empty, full := samples{}, filepath.Join(h.folder, "empty"), filepath.Join(h.folder, "full")
	h.saveBench(record, "empty", empty, *benchRuns, func() {})
	h.saveBench(record, "with workloads", full, 1, func() {
		deploy("bench-saved")
		h.kubectl("bench-saved", "wait", "--for=condition=Available", "deployments", "--all", "--timeout=5m")
	})

	inputs := object{"clusterName": benchCluster}
	s := h.clusterStack("restore", inputs)
	restore := func(name, path string, deployments int) func() {
		return func() {
			inputs["fromSnapshot"] = path
			began := time.Now()
			h.measure(s.pulumiCommand("up", "--yes"))
			h.awaitBench(began, deployments)
			record.add("pulumi "+name, time.Since(began).Seconds())
			s.destroy()
		}
	}
	sequence := []func(){restore("empty", empty, 0), restore("with workloads", full, benchDeployments), func() {
		began := time.Now()
		h.minikube(benchCluster, "start", sameRuntime)
		h.awaitBench(began, 0)
		record.add("cli empty", time.Since(began).Seconds())
		h.minikube(benchCluster, "delete")
	}, func() {
		began := time.Now()
		h.minikube(benchCluster, "start", sameRuntime)
		deploy(benchCluster)
		h.awaitBench(began, benchDeployments)
		record.add("cli with workloads", time.Since(began).Seconds())
		h.run("docker", "rm", "--force", benchCluster) // the CLI would wait for the pods
		h.minikube(benchCluster, "delete")
	}}
	for range *benchRuns {
		for _, run := range sequence {
			run()
		}
		slices.Reverse(sequence)
	}
	record.report(t, "bench-restore.json", sides("empty", 0.5), sides("with workloads", 0.35))
}

func (h *host) megabytesOf(path string) float64 {
	info, err := os.Stat(path)
	require.NoError(h.t, err)
	return float64(info.Size()) / (1 << 20)
}

// It needs 25 GB of disk, and runs once whatever -runs says.
func TestBenchSnapshotMemory(t *testing.T) {
	h := newHost(t)
	record := samples{"target MB": {200}}
	var comparisons []comparison
	for _, gigabytes := range []int{1, 10} {
		path, size := filepath.Join(h.folder, fmt.Sprint("noise", gigabytes)), fmt.Sprintf("%2d GB", gigabytes)
		const checksum = "cksum </var/noise"
		var before string
		h.saveBench(record, size, path, 1, func() {
			before = h.run(
				"docker",
				"exec",
				"bench-saved",
				"sh",
				"-c",
				fmt.Sprintf(
					"openssl enc -aes-128-ctr -pbkdf2 -k noise </dev/zero 2>/dev/null | head -c %dG >/var/noise; %s",
					gigabytes,
					checksum,
				),
			)
		})

		s := h.clusterStack("restore-"+filepath.Base(path), object{"clusterName": benchCluster, "fromSnapshot": path})
		seconds, peaks := h.measure(s.pulumiCommand("up", "--yes"))
		record.add("restore "+size+", seconds", seconds)
		record.add("restore "+size+", plugin's peak MB", peaks["plugin"])
		record.add("restore "+size+", worker's peak MB", peaks["worker"])
		require.Equal(t, before, h.run("docker", "exec", benchCluster, "sh", "-c", checksum))
		s.destroy()
		require.NoError(t, os.Remove(path))
		for _, operation := range []string{"save ", "restore "} {
			comparisons = append(comparisons,
				comparison{"memory, " + operation + size, operation + size + ", plugin's peak MB", "target MB", 1})
		}
	}
	record.report(t, "bench-snapshot-memory.json", comparisons...)
}
