//go:build e2e

package tests

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A hundred real creates would take most of an hour and 150 GB. So the clusters are copies of one real, stopped
// cluster: each has its profile, record and state, and a container of its own that has never run.
func TestBenchStoppedClusters(t *testing.T) {
	const model = "bench-model"
	h := newHost(t)
	s := h.clusterStack("stopped", object{"clusterName": model, "running": false})
	s.up()
	id, image := s.clusterID(), h.inspect(model, "{{.Image}}")
	var state struct {
		Version    int    `json:"version"`
		Deployment object `json:"deployment"`
	}
	require.NoError(t, json.Unmarshal([]byte(s.pulumi("stack", "export", "--show-secrets")), &state))
	resources := state.Deployment["resources"].([]any)
	modelState, err := json.Marshal(resources[len(resources)-1])
	require.NoError(t, err)

	record, count := samples{}, 1
	for _, total := range []int{10, 100} {
		for ; count < total; count++ {
			name, copyID := fmt.Sprint("bench-copy", count), fmt.Sprintf("%032x", count)
			rename := strings.NewReplacer(model, name, id, copyID, `::cluster"`, "::"+name+`"`)
			h.run("cp", "-r", h.profilePath(model, ""), h.profilePath(name, ""))
			h.run("cp", "-r", filepath.Join(h.home, "machines", model), filepath.Join(h.home, "machines", name))
			for _, file := range []string{"config.json", "pulumi-config.json", "pulumi.json"} {
				h.write(filepath.Join(".minikube", "profiles", name, file),
					rename.Replace(h.read(h.profilePath(model, file))))
			}
			h.run("docker", "create", "--name", name, "--label", "created_by.minikube.sigs.k8s.io=true", "--label",
				"minikube.pulumi.com/cluster-id="+copyID, image)
			resources = append(resources, json.RawMessage(rename.Replace(string(modelState))))
			declared := maps.Clone(s.resource("cluster"))
			declared["properties"] = object{"clusterName": name, "running": false}
			s.resources[name] = declared
		}
		state.Deployment["resources"] = resources
		encoded, err := json.Marshal(state)
		require.NoError(t, err)
		s.pulumi("stack", "import", "--file", h.write("copies.json", string(encoded)))
		require.Empty(t, s.preview())
		for range *benchRuns {
			seconds, peaks := h.measure(s.pulumiCommand("preview"))
			require.NotContains(t, peaks, "worker")
			record.add(fmt.Sprintf("preview of %3d, seconds", total), seconds)
			record.add(fmt.Sprintf("preview of %3d, plugin's peak MB", total), peaks["plugin"])
		}
	}
	s.destroy()
	h.requireGone("bench-")
	record.report(t, "bench-stopped.json",
		comparison{"time, 100 to 10", "preview of 100, seconds", "preview of  10, seconds", 10})
}
