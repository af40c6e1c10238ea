//go:build e2e

package tests

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestRecordFixture is `make fixture`. It saves what a real stack and its profile hold, for
// provider/stored_test.go to open in every later release. The cluster is stopped, so that reading
// it needs no API server, and its credentials and this machine's paths are replaced.
func TestRecordFixture(t *testing.T) {
	const name = "stored"
	target := os.Getenv("FIXTURE")
	require.NotEmpty(t, target)
	require.NoDirExists(t, target, "a release's fixture never changes")
	h := newHost(t)
	inputs := object{
		"clusterName": name, "memory": "3g", "cpus": 2, "kubernetesVersion": "1.34", "addons": []string{"metrics-server"}, "waitTimeout": 5,
		"extraConfig": []string{"kubelet.max-pods=50"}, "dockerEnv": object{"fn::secret": []string{"TOKEN=not-a-real-one"}}, "ports": []string{},
	}
	if inLab {
		inputs["kubernetesVersion"], inputs["cni"] = newRelease, h.write("cni.yaml", h.read(filepath.Join(root, "tests/lab/vm/routed-cni.yaml")))
	}
	s := h.clusterStack("stored", inputs)
	attached := func(properties object) object { properties["clusterId"] = "${cluster.clusterId}"; return properties }
	s.addImage("image", "${cluster.clusterName}", attached(object{"name": webImage}))
	s.resources["pool"] = object{"type": "minikube:NodePool", "properties": attached(object{
		"clusterName": "${cluster.clusterName}", "nodeCount": 0, "memory": "1g", "labels": object{"tier": "two"},
		"taints": []object{{"key": "dedicated", "effect": "NoSchedule"}},
	})}
	s.resources["rehearsal"] = object{"type": "minikube:Cluster", "properties": object{"dryRun": true}}
	s.up()
	inputs["running"] = false
	s.up()
	require.Empty(t, s.preview())

	replacements := []string{h.folder, "{{FOLDER}}"}
	for file, standIn := range map[string]string{filepath.Join(h.home, "ca.crt"): "authority", h.profilePath(name, "client.crt"): "certificate", h.profilePath(name, "client.key"): "key"} {
		pem, encode := h.read(file), base64.StdEncoding.EncodeToString
		replacements = append(replacements, pem, standIn, strings.ReplaceAll(pem, "\n", `\\n`), standIn, encode([]byte(pem)), encode([]byte(standIn)))
	}
	save := func(file, content string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(target, file)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(target, file), []byte(strings.NewReplacer(replacements...).Replace(content)), 0o644))
	}
	save("stack.json", h.run("jq", "del(.deployment.secrets_providers) | del(.deployment.resources[] | .sourcePosition, .stackTrace)",
		h.write("export.json", s.pulumi("stack", "export", "--show-secrets"))))
	save("container-id", h.inspect(name, "{{.Id}}"))
	save(".minikube/ca.crt", h.read(filepath.Join(h.home, "ca.crt")))
	for _, file := range []string{"config.json", "pulumi.json", "pulumi-config.json", "client.crt", "client.key"} {
		save(filepath.Join(".minikube/profiles", name, file), h.read(h.profilePath(name, file)))
	}
	s.destroy()
}
