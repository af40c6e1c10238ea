//go:build e2e

package tests

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

const secretSigil = "4dabf18193072939515e22adb298388d"

// requirePlainClientWorks uses host and the three PEM outputs, and nothing of Kubernetes' own.
func requirePlainClientWorks(t *testing.T, cluster *resourceState) {
	authorities := x509.NewCertPool()
	require.True(t, authorities.AppendCertsFromPEM([]byte(cluster.text("clusterCaCertificate"))))
	identity, err := tls.X509KeyPair([]byte(cluster.text("clientCertificate")), []byte(cluster.text("clientKey")))
	require.NoError(t, err)
	client := http.Client{
		Transport: &http.Transport{
			TLSClientConfig: &tls.Config{RootCAs: authorities, Certificates: []tls.Certificate{identity}},
		},
	}
	response, err := client.Get(cluster.text("host") + "/api/v1/nodes")
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode)
}

// requireNoTrace looks for the secrets in the texts, in the stack's state and in the logs.
func (s *stack) requireNoTrace(cluster *resourceState, secret string, texts ...string) {
	s.t.Helper()
	key := cluster.text("clientKey")
	texts = append(texts, s.pulumi("stack", "export"))
	logs, err := filepath.Glob(filepath.Join(s.home, "logs", "pulumi", "*"))
	require.NoError(s.t, err)
	for _, path := range append(logs, s.profilePath(cluster.ID, "events.json")) {
		texts = append(texts, s.read(path))
	}
	for _, text := range texts {
		for _, hidden := range []string{secret, key[40:90], base64.StdEncoding.EncodeToString([]byte(key))[60:120]} {
			require.NotContains(s.t, text, hidden)
		}
	}
}

func TestE2EOptionsAndAdoption(t *testing.T) {
	const name, secret = "e2e-options", "s3cr3t-pa55word"
	h := newHost(t)
	h.write("shared folder/greeting", "from the host")
	mount := h.folder + "/shared folder:/app"
	const admission = "apiserver.enable-admission-plugins=NamespaceLifecycle,ServiceAccount,DefaultStorageClass"
	inputs := object{
		"clusterName":           name,
		"vmDriver":              "Docker",
		"vm":                    true,
		"mount":                 true,
		"networkPlugin":         "cni",
		"containerRuntime":      "Containerd",
		"cpus":                  "max",
		"memory":                "2500 MB",
		"kubernetesVersion":     newRelease[1:],
		"staticIp":              "192.168.200.200",
		"serviceClusterIpRange": "10.100.0.0/16",
		"dnsDomain":             "test.internal",
		"apiserverPort":         6443,
		"apiserverIps":          []string{"192.0.2.10"},
		"mountString":           mount,
		"ports":                 []string{"18080:30080", "16443:6443"},
		"insecureRegistry":      []string{"192.0.2.20:5000"},
		"extraConfig":           []any{admission, object{"fn::secret": "apiserver.external-hostname=" + secret}},
		"dockerEnv":             object{"fn::secret": []string{"TOKEN=" + secret}},
		"addons": []string{
			"storage-provisioner",
			"default-storageclass",
		},
		"disableMetrics": true,
		"certExpiration": 60 * 24 * 30,
	}
	flags := []string{
		"--vm",
		"--mount",
		"--container-runtime=containerd",
		"--cpus=max",
		"--memory=2500",
		"--kubernetes-version=" + newRelease,
		"--static-ip=192.168.200.200",
		"--service-cluster-ip-range=10.100.0.0/16",
		"--dns-domain=test.internal",
		"--apiserver-port=6443",
		"--apiserver-ips=192.0.2.10",
		"--mount-string=" + mount,
		"--ports=16443:6443,18080:30080",
		"--insecure-registry=192.0.2.20:5000",
		"--extra-config=" + admission,
		"--extra-config=apiserver.external-hostname=" + secret,
		"--docker-env=TOKEN=" + secret,
		"--addons=storage-provisioner,default-storageclass",
		"--disable-metrics",
		"--cert-expiration=720h",
	}
	s := h.clusterStack("options", inputs)
	// None of these may change what the operation is.
	s.extraEnv = []string{
		"MINIKUBE_DRY_RUN=true",
		"MINIKUBE_HA=true",
		"MINIKUBE_PROFILE=other",
		"MINIKUBE_NO_KUBERNETES=true",
	}
	settings := h.write(".minikube/config/config.json", `{"download-only": true, "nodes": 3, "profile": "mine"}`)
	var created *resourceState
	var ourProfile object

	h.step("a preview starts nothing and writes nothing", func(t *testing.T) {
		files := func() string { return h.run("find", h.home, h.kubeconfig, "-ls") }
		before := files()
		require.Equal(t, steps{"cluster": "create"}, s.preview())
		require.Equal(t, before, files())
		h.requireGone(name)
	})
	h.step("green means usable, and secrets stay secret", func(t *testing.T) {
		printed := s.up()
		h.requireUsable(name, "test.internal")
		require.Contains(t, printed, "Booting up control plane")
		require.Contains(t, printed, "vm only narrows the automatic choice")
		created, ourProfile = s.state("cluster"), h.profile(name)
		requirePlainClientWorks(t, created)
		h.requireKubeconfigWorks(created.text("kubeconfig"), name)
		require.Equal(t, []any{object{"name": name, "ip": "192.168.200.200", "role": "control-plane", "ready": true}},
			created.Outputs["nodeList"])
		s.requireNoTrace(created, secret, printed)
		require.Empty(t, s.preview("--refresh"))
		h.requireOwnContextIntact()
	})
	h.step("our files are private, and no unasked request left", func(t *testing.T) {
		ours, _ := filepath.Glob(h.profilePath(name, "pulumi*"))
		logs, _ := filepath.Glob(filepath.Join(h.home, "logs", "pulumi", "*"))
		for _, path := range append(ours, logs...) {
			info, err := os.Stat(path)
			require.NoError(t, err)
			require.Contains(t, []fs.FileMode{0o600, fs.ModeDir | 0o700}, info.Mode(), path)
		}
		require.Contains(t, h.read(logs[0]),
			"pulumi-minikube sends no request to https://storage.googleapis.com/minikube/releases")
	})
	h.step("the options show from outside", func(t *testing.T) {
		require.Equal(t, fmt.Sprint(2500<<20), h.inspect(name, "{{.HostConfig.Memory}}"))
		require.Contains(t, h.inspect(name, "{{.NetworkSettings.Ports}}"), "18080")
		require.Equal(t, "from the host", h.run("docker", "exec", name, "cat", "/app/greeting"))
		require.Contains(t, h.run("docker", "exec", name, "ls", "/etc/containerd/certs.d"), "192.0.2.20:5000")
		require.Contains(t, h.apiServerFlags(name),
			"--enable-admission-plugins=NamespaceLifecycle,ServiceAccount,DefaultStorageClass")
		require.Contains(t, certificateNames(t, created), "192.0.2.10")
		require.Equal(t, "10.100.0.1", h.get(name, "service/kubernetes", ".spec.clusterIP"))
		require.Contains(t, h.minikube(name, "status"), "apiserver: Running")
	})
	h.step("another stack is refused the name", func(t *testing.T) {
		rival := h.clusterStack("rival", object{"clusterName": name})
		require.Contains(t, rival.upFails(), "the name is taken")
		require.Nil(t, rival.state("cluster"))
		requirePlainClientWorks(t, created)
	})
	h.step("the CLI makes the same profile", func(t *testing.T) {
		require.NoError(t, os.Remove(settings))
		h.run("docker", "rm", "--force", name)
		h.minikube(name, "delete")
		h.minikube(name, append([]string{"start", "--keep-context"}, flags...)...)
		theirProfile := h.profile(name)
		// The documented differences: the name that ties the kubeconfig to one creation, and the context.
		require.Regexp(t, `^\[[0-9a-f]+\.minikube\.invalid\]$`,
			fmt.Sprint(ourProfile["KubernetesConfig"].(object)["APIServerNames"]))
		ourProfile["KubernetesConfig"].(object)["APIServerNames"], theirProfile["KeepContext"] = nil, false
		require.Equal(t, theirProfile, ourProfile)
	})
	h.step("someone else's cluster under our name is not touched", func(t *testing.T) {
		printed, err := h.try("kubectl", "--kubeconfig", h.write("old-kubeconfig", created.text("kubeconfig")), "get",
			"nodes")
		require.Error(t, err)
		require.Contains(t, printed, "certificate is valid for", "same address and CA, but another creation")
		require.Contains(t, s.upFails(), "someone else's cluster")
		require.Contains(t, s.upFails("--refresh"), "someone else's cluster")
		require.Contains(t, s.destroy(), "Nothing was removed")
		require.Contains(t, h.kubectl(name, "get", "nodes"), name)
	})
	h.step("get and getCluster give credentials and change nothing", func(t *testing.T) {
		files := func() string { return h.run("find", h.home, h.kubeconfig, "-ls") }
		before := files()
		reader := h.newStack("reader")
		reader.resources["cluster"] = object{"type": "minikube:Cluster", "get": object{"id": name}}
		lookup := object{"clusterName": name}
		reader.variables["found"] = object{"fn::invoke": object{"function": "minikube:getCluster", "arguments": lookup}}
		reader.outputs["kubeconfig"] = "${found.kubeconfig}"
		printed := reader.up()
		require.NotContains(t, printed+reader.pulumi("stack", "export"), "PRIVATE KEY")
		require.Equal(t, "[secret]", reader.pulumi("stack", "output", "kubeconfig"))
		h.requireKubeconfigWorks(reader.pulumi("stack", "output", "kubeconfig", "--show-secrets"), name)
		requirePlainClientWorks(t, reader.state("cluster"))
		reader.destroy()
		require.Equal(t, before, files())
		lookup["clusterName"] = "no-such-cluster"
		require.Contains(t, reader.fails("preview"), `there is no cluster "no-such-cluster"`)
	})
	h.step("import yields what differs, and the next preview is empty", func(t *testing.T) {
		// The CLI returns early, and a provisioner that started too soon fails within 30 seconds.
		h.kubectl(name, "rollout", "status", "deployment/coredns", "--namespace=kube-system", "--request-timeout=0",
			"--timeout=2m")
		h.kubectl(
			name,
			"apply",
			"--filename",
			h.write("claim.yaml", `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: probe},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}`),
		)
		h.eventually("the provisioner works", func() bool {
			return h.get(name, "pvc/probe", ".status.phase") == "Bound" &&
				h.get(name, "pod/storage-provisioner", ".status.containerStatuses[0].ready",
					"--namespace=kube-system") == "true"
		})
		adopter := h.newStack("adopter")
		adopter.pulumi("import", "minikube:index:Cluster", "cluster", name, "--protect=false", "--generate-code=false",
			"--skip-preview")
		imported := adopter.state("cluster")
		for _, always := range []string{"driver", "baseImage", "diskSize", "addons", "nodes", "mountUid"} {
			require.NotContains(t, imported.Inputs, always)
		}
		require.Subset(t, imported.Inputs,
			object{"memory": 2500.0, "dnsDomain": "test.internal", "apiserverIps": []any{"192.0.2.10"}})
		require.Len(t, imported.Inputs["extraConfig"], 2, "without what minikube adds by itself")
		var export struct {
			Deployment struct{ Resources []resourceState }
		}
		require.NoError(t, json.Unmarshal([]byte(adopter.pulumi("stack", "export")), &export))
		require.Contains(t, export.Deployment.Resources[len(export.Deployment.Resources)-1].Outputs["clientKey"],
			secretSigil)

		delete(imported.Inputs, "__internal")
		adopter.resources["cluster"] = object{"type": "minikube:Cluster", "properties": imported.Inputs}
		require.Empty(t, adopter.preview())
		h.write(".minikube/config/config.json", `{"profile": "mine"}`)
		adopter.destroy()
		h.requireGone(name)
		require.Contains(t, h.read(settings), "mine", "the user's selected profile")
	})
}

func TestE2ECorePreviewChecks(t *testing.T) {
	h := newHost(t)
	s := h.clusterStack("checks", object{
		"clusterName": "other-m02", "addons": []string{"metric-server", "metalib"}, "memory": 8, "force": false,
		"staticIp": "192.168.200.200", "nodes": 2, "dockerEnv": object{"fn::secret": []string{"KEY=$(hidden-value)"}},
	})
	printed := s.fails("preview")
	for _, expected := range []string{
		`did you mean "metrics-server"`, `did you mean "metallb"`, "another cluster's node",
		"below the minimum", "remove staticIp, or keep nodes at 1", "dockerEnv",
	} {
		require.Contains(t, printed, expected)
	}
	require.NotContains(t, printed, "hidden-value")

	s.resources = object{}
	s.extraEnv = []string{"DOCKER_HOST=unix://" + h.folder + "/no-docker.sock"}
	s.variables["can"] = object{"fn::invoke": object{"function": "minikube:getCapabilities"}}
	s.outputs["can"] = "${can}"
	s.up()
	require.Regexp(t, `(?s)"ingress".*"docker".*"v1\.34\.3".*"minikubeVersion": "v1\.38\.1"`,
		s.pulumi("stack", "output", "--json"))
	for _, id := range []string{"..", "-p", "other-m02"} {
		require.Contains(t,
			s.fails("import", "--generate-code=false", "--skip-preview", "--", "minikube:index:Cluster", "x", id),
			"the cluster name")
	}
}

func TestE2EWithoutKubernetes(t *testing.T) {
	const name = "e2e-odd"
	h := newHost(t)
	inputs := object{"clusterName": name, "noKubernetes": true, "memory": "no-limit"}
	s := h.clusterStack("odd", inputs)
	s.up()
	require.Equal(t, "running 0", h.inspect(name, "{{.State.Status}} {{.HostConfig.Memory}}"))
	require.Empty(t, s.state("cluster").text("host"))
	require.Empty(t, s.preview("--refresh"))

	h.step("its kubeconfig never leads to the user's current cluster", func(t *testing.T) {
		s.addWorkloads()
		require.Contains(t, s.upFails(), "has no Kubernetes to connect to, because noKubernetes is set")
		s.resources = object{"cluster": s.resources["cluster"]}
	})
	h.step("dryRuns leave a cluster of that name alone", func(t *testing.T) {
		before := h.read(h.profilePath(name, "config.json"))
		dry := h.clusterStack("dry", object{"clusterName": name, "dryRun": true, "deleteOnFailure": true})
		dry.up()
		require.Equal(t, "validated", dry.state("cluster").text("status"))
		dry.resource("cluster")["properties"] = object{
			"clusterName":  name,
			"downloadOnly": true,
			"driver":       "ssh",
			"sshIpAddress": "127.0.0.1",
			"cacheImages":  false,
		}
		dry.up()
		require.Equal(t, "downloaded", dry.state("cluster").text("status"))
		dry.resource("cluster")["properties"] = object{
			"clusterName": name,
			"dryRun":      true,
			"memory":      "4000g",
			"force":       false,
		}
		require.Regexp(t, `(?s)(DRV_AS_ROOT|RSRC_OVER_ALLOC_MEM|MK_USAGE): .*Log: /`, dry.upFails())
		dry.destroy()
		require.Equal(t, before, h.read(h.profilePath(name, "config.json")))
		require.Equal(t, name, h.run("ls", filepath.Join(h.home, "profiles")))
		inputs["dryRun"] = true
		require.Contains(t, s.fails("preview"), "must not touch")
	})
	s.destroy()
	h.requireGone(name)
}

// The lab's other clusters have a release that conda-forge has.
func TestLongTheDefaultRelease(t *testing.T) {
	const name = "long-default"
	h := newHost(t, "MINIKUBE_KUBERNETES_VERSION=")
	s := h.clusterStack("default", object{"clusterName": name})
	s.addWorkloads()
	s.up()
	h.requireUsable(name, "cluster.local")
	require.Equal(t, "v1.35.1", h.get(name, "node/"+name, ".status.nodeInfo.kubeletVersion"))
	requireIntact := s.markWorkloads(name)
	s.healsFrom(name, stoppedByCLI, requireIntact)
	s.inputs("settings")["data"] = object{"colour": "blue"}
	s.up()
	require.Equal(t, "blue", h.get(name, "configmap/settings", ".data.colour"))
	s.destroy()
	h.requireGone(name)
}
