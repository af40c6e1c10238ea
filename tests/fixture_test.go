//go:build e2e

package tests

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// storedClaims is the file of the fixture's snapshot of claims. It is small, so it is kept whole.
const storedClaims = "stored.claims"

// storedStack has every resource, on a stopped cluster whose predecessor is set aside.
func storedStack(h *host, name string) *stack {
	inputs := object{
		"clusterName":       name,
		"memory":            "3g",
		"cpus":              2,
		"kubernetesVersion": newRelease,
		"addons":            []string{"metrics-server"},
		"waitTimeout":       5,
		"extraConfig": []string{
			"kubelet.max-pods=50",
		},
		"dockerEnv":        object{"fn::secret": []string{"TOKEN=not-a-real-one"}},
		"ports":            []string{},
		"containerRuntime": "containerd",
		"cni":              h.write("cni.yaml", h.read(filepath.Join(root, "tests/lab/routed-cni.yaml"))),
	}
	s := h.clusterStack("stored", inputs)
	s.resource("cluster")["options"] = object{"retainOnDelete": true}
	s.up()

	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	s.addRegistry("registry", object{})
	inputs["dnsDomain"], inputs["loadBalancer"], inputs["registries"] = "stored.test", true, []string{
		"${registry.name}",
	}
	inputs["files"] = []object{{"path": "/etc/stored/note", "content": "kept\n", "mode": "0600"}}
	inputs["caCertificates"] = []string{
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw})),
	}
	inputs["mounts"] = []object{mount(filepath.Dir(h.write("shared/page", "from the host\n")), "/src/shared")}
	attach := func(name, kind string, properties object) {
		properties["clusterName"], properties["clusterId"] = "${cluster.clusterName}", "${cluster.clusterId}"
		s.resources[name] = object{"type": "minikube:" + kind, "properties": properties}
	}
	attach("image", "Image", object{"name": webImage})
	attach("pool", "NodePool", object{
		"nodeCount": 0,
		"memory":    "1g",
		"labels":    object{"tier": "two"},
		"taints":    []object{{"key": "dedicated", "effect": "NoSchedule"}},
	})
	attach("forward", "Forward", object{"service": "kube-system/kube-dns", "port": "metrics"})
	s.resources["dry"] = object{"type": "minikube:Cluster", "properties": object{"dryRun": true}}
	saving, _ := s.addSnapshot(filepath.Join(h.folder, "stored.snapshot"))
	saving["triggers"] = []any{"seed", 1}
	s.up()

	h.newDatabase(name, 0, "/data/logs").sh("echo saved >/data/rows")
	attach("edge", "IngressController", object{"domain": "stored.localhost"})
	attach("rows", "Snapshot", object{"path": filepath.Join(h.folder, storedClaims), "claims": []string{"data-db-0"}})
	attach("reset", "Restore", object{"path": "${rows.path}", "triggers": []int{1}})
	s.up()
	delete(s.resource("cluster"), "options")
	inputs["running"] = false
	s.up()
	require.Empty(h.t, s.preview())
	return s
}

// withoutContents returns a snapshot's first frame, with the last one that fits it.
func withoutContents(snapshot []byte) []byte {
	head := snapshot[:8+binary.LittleEndian.Uint32(snapshot[4:])]
	sum := sha256.Sum256(head)
	return slices.Concat(head, binary.LittleEndian.AppendUint32(slices.Clone(head[:4]), sha256.Size), sum[:])
}

// TestRecordFixture is `make fixture`. It saves what a real stack and its home hold, for
// provider/stored_test.go to open in every later release. The cluster is stopped, so that reading
// it needs no API server, and its credentials and this machine's paths are replaced. The ingress
// controller's CA stays, since its key is parsed. Nobody trusts it.
func TestRecordFixture(t *testing.T) {
	const name = "stored"
	target := os.Getenv("FIXTURE")
	require.NotEmpty(t, target)
	require.NoDirExists(t, target, "a release's fixture never changes")
	h := newHost(t)
	s := storedStack(h, name)

	saved := s.state("snapshot")
	small := withoutContents([]byte(h.read(saved.text("path"))))
	replacements := []string{
		h.folder, "{{FOLDER}}", s.state("cluster").text("location"), "{{LOCATION}}",
		saved.text("digest"), fmt.Sprintf("sha256:%x", sha256.Sum256(small)),
		strconv.Itoa(int(saved.Outputs["sizeBytes"].(float64))), strconv.Itoa(len(small)),
	}
	standIns := map[string]string{"ca.crt": "authority", "client.crt": "certificate", "client.key": "key"}
	files := strings.Fields(
		h.run(
			"sh",
			"-c",
			`cd "$1" && find .minikube/ca.crt .minikube/profiles .minikube/set-aside -type f ! -path '*/machines/*' \
		'(' -name config.json -o -name 'pulumi*.json' -o -name handover.json -o -name 'client.*' -o -name ca.crt ')'`,
			"sh",
			h.folder,
		),
	)
	for _, file := range files {
		if standIn := standIns[filepath.Base(file)]; standIn != "" {
			pem, encode := h.read(filepath.Join(h.folder, file)), base64.StdEncoding.EncodeToString
			replacements = append(replacements, pem, standIn, strings.ReplaceAll(pem, "\n", `\\n`), standIn,
				encode([]byte(pem)), encode([]byte(standIn)))
		}
	}
	save := func(file, content string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(target, file)), 0o755))
		require.NoError(
			t,
			os.WriteFile(filepath.Join(target, file), []byte(strings.NewReplacer(replacements...).Replace(content)),
				0o644),
		)
	}
	save(
		"stack.json",
		h.run("jq", "del(.deployment.secrets_providers) | del(.deployment.resources[] | .sourcePosition, .stackTrace)",
			h.write("export.json", s.pulumi("stack", "export", "--show-secrets"))),
	)
	save(
		"containers.json",
		h.run("sh", "-c", `docker container inspect $(docker ps -aq) | jq 'map({Id, Name, Image, State,
		Config: .Config | {Image, Env, Labels}, HostConfig: .HostConfig | {Memory, NanoCpus, PortBindings},
		Mounts: .Mounts | map({Name, Destination, Source: (if .Name then "" else .Source end)}),
		NetworkSettings: .NetworkSettings | {Ports, Networks}})'`),
	)
	for _, file := range files {
		save(file, h.read(filepath.Join(h.folder, file)))
	}
	save("shared/page", h.read(filepath.Join(h.folder, "shared/page")))
	require.NoError(t, os.WriteFile(filepath.Join(target, "stored.snapshot"), small, 0o644))
	claims := h.read(filepath.Join(h.folder, storedClaims))
	require.NoError(t, os.WriteFile(filepath.Join(target, storedClaims), []byte(claims), 0o644))
	s.destroy()
}
