//go:build e2e

package tests

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// forwardedPorts has minikube reach the API through a published port, as it does on macOS, on Windows and with
// Docker Desktop.
const forwardedPorts = "WSL_DISTRO_NAME=test"

// useMovingPort is for a cluster that was made without forwardedPorts. Like one of the CLI's, it has no fixed port for
// its API server, so each restart moves that port.
func (s *stack) useMovingPort() {
	s.env = append(s.env, forwardedPorts)
	s.up("--refresh")
}

// deleteUnreachable lets workloads that have no deletedWith leave the state once their cluster is gone.
const deleteUnreachable = "PULUMI_K8S_DELETE_UNREACHABLE=true"

var clusterAlone = steps{"cluster": "update"}

// requireOnlyUpdates is for a cluster that does not answer. Its kubeconfig is then unknown, so Pulumi shows the
// workloads as updates too.
func (s *stack) requireOnlyUpdates() {
	s.t.Helper()
	planned := s.preview()
	require.Equal(s.t, "update", planned["cluster"])
	require.NotRegexp(s.t, "replace|create|delete", fmt.Sprint(planned))
}

// certificateNames returns what the API server's certificate is valid for.
func certificateNames(t *testing.T, cluster *resourceState) string {
	authorities := x509.NewCertPool()
	require.True(t, authorities.AppendCertsFromPEM([]byte(cluster.text("clusterCaCertificate"))))
	connection, err := tls.Dial("tcp", strings.TrimPrefix(cluster.text("host"), "https://"),
		&tls.Config{RootCAs: authorities})
	require.NoError(t, err)
	defer connection.Close()
	certificate := connection.ConnectionState().PeerCertificates[0]
	return fmt.Sprint(certificate.DNSNames, certificate.IPAddresses)
}

func (h *host) apiServerFlags(cluster string) string {
	return h.run("docker", "exec", cluster, "pgrep", "-a", "kube-apiserver")
}

// requireOrdinary checks that the shortcuts of a start have left the cluster as minikube makes it.
func (h *host) requireOrdinary(cluster string) {
	h.t.Helper()
	require.NotRegexp(h.t, `-A (PREROUTING|OUTPUT) .*-j DNAT`,
		h.run("docker", "exec", cluster, "iptables", "-t", "nat", "-S"))
	require.Equal(h.t, "1", h.get(cluster, "deployment/coredns", ".spec.replicas", "--namespace=kube-system"))
	h.requireResolves(cluster, "host.minikube.internal")
	// The node's /tmp is the one folder of ours that stays.
	require.NotContains(h.t,
		h.run("docker", "exec", cluster, "ls", "-A", "--ignore=pulumi-minikube-tmp", "/var", "/run"),
		"pulumi-minikube-")
	require.Equal(h.t, "1",
		h.run("docker", "exec", cluster, "grep", "-c", "control-plane.minikube.internal", "/etc/hosts"))
	require.Contains(h.t,
		h.run("docker", "exec", cluster, "sh", "-c", `cat "/proc/$(pidof kube-apiserver)/root/etc/hosts"`),
		"host.minikube.internal")
}

func TestE2EChangesInPlace(t *testing.T) {
	const name = "e2e-change"
	h := newHost(t)
	inputs := object{
		"clusterName":       name,
		"kubernetesVersion": oldRelease,
		"memory":            "3g",
		"addons":            []string{"storage-provisioner"},
	}
	s := h.clusterStack("change", inputs)
	s.addWorkloads()
	s.up()
	h.requireOrdinary(name)
	requireIntact, created := s.markWorkloads(name), s.state("cluster")
	bootTime := func() string { return h.inspect(name, "{{.State.StartedAt}}") }
	booted := bootTime()
	metricsServer := func() string {
		return h.get(name, "deployment/metrics-server", ".kind", "--namespace=kube-system")
	}

	h.step("other spellings and what is true already are no change", func(t *testing.T) {
		inputs["memory"] = 3072
		inputs["kubernetesVersion"] = oldRelease[1:]
		inputs["cpus"] = 2
		inputs["ports"] = []string{}
		require.Empty(t, s.preview("--refresh"))
	})
	h.step("with nothing set, it has containerd and kindnet, and can grow", func(t *testing.T) {
		require.Regexp(t, "^containerd://2", h.get(name, "node/"+name, ".status.nodeInfo.containerRuntimeVersion"))
		require.Equal(t, "1", h.get(name, "daemonset/kindnet", ".status.numberReady", "--namespace=kube-system"))
		inputs["nodes"] = 2
		require.Equal(t, clusterAlone, s.preview())
		delete(inputs, "nodes")
	})
	h.step("the preview names what replaces", func(t *testing.T) {
		inputs["memory"], inputs["dnsDomain"] = "4g", "other.test"
		require.Equal(t, "replace dnsDomain", s.preview()["cluster"])
		delete(inputs, "dnsDomain")
		inputs["memory"], inputs["kubernetesVersion"] = "3g", "1.35"
		require.Contains(t, s.fails("preview"), `go to "1.34" first`)
		inputs["kubernetesVersion"] = oldRelease
	})
	h.step("live options apply without a restart", func(t *testing.T) {
		h.minikube(name, "addons", "enable", "metallb")
		inputs["addons"], inputs["apiserverIps"], inputs["apiserverNames"] = []string{
			"metrics-server",
		}, []string{
			"192.0.2.10",
		}, []string{
			"Dev.Example.Test",
		}
		inputs["namespace"], inputs["embedCerts"], inputs["waitTimeout"] = "kube-public", true, "5m"
		require.Equal(t, clusterAlone, s.preview())
		s.up()
		require.Equal(t, "Deployment", metricsServer())
		require.Regexp(t, `dev\.example\.test.*192\.0\.2\.10`, certificateNames(t, created))
		require.Regexp(t, `(?s)namespace: kube-public.*client-key-data`, h.read(h.kubeconfig))
		require.Equal(t, booted, bootTime())
	})
	h.step("a listed addon that was disabled by hand comes back", func(t *testing.T) {
		h.minikube(name, "addons", "disable", "metrics-server")
		require.Empty(t, metricsServer())
		s.up()
		require.Equal(t, "Deployment", metricsServer())
	})
	h.step("live options can be taken away", func(t *testing.T) {
		for _, input := range []string{"addons", "apiserverIps", "apiserverNames", "namespace", "embedCerts"} {
			delete(inputs, input)
		}
		s.up()
		require.Empty(t, metricsServer())
		require.NotEmpty(t, h.get(name, "deployment/controller", ".kind", "--namespace=metallb-system"),
			"enabled by hand")
		require.NotEmpty(t, h.get(name, "pod/storage-provisioner", ".kind", "--namespace=kube-system"), "a default")
		require.NotRegexp(t, `example|192\.0\.2\.10`, certificateNames(t, created))
		require.NotRegexp(t, `kube-public|client-key-data`, h.read(h.kubeconfig))
		require.Equal(t, booted, bootTime())
		requireIntact()
	})
	h.step("an upgrade that can't get its images takes none away", func(t *testing.T) {
		if !inLab {
			t.Skip("it needs a machine with no network")
		}
		// minikube would find a copy in the lab's Docker, which a user's has not.
		const shared, hidden = "gcr.io/k8s-minikube/storage-provisioner:v5", "lab/hidden:1"
		const rename = `rm -rf "$3/cache/images"; docker tag "$1" "$2" && docker rmi "$1"`
		h.run("sh", "-c", rename, "sh", shared, hidden, h.home)
		defer h.run("sh", "-c", rename, "sh", hidden, shared, h.home)
		before := h.nodeImages(name)
		inputs["kubernetesVersion"] = "v1.34.2"
		require.Contains(t, s.upFails(), "the node lacks registry.k8s.io/kube-apiserver:v1.34.2")
		require.Equal(t, before, h.nodeImages(name))
		inputs["kubernetesVersion"] = oldRelease
		s.up()
		require.Contains(t, h.kubectl(name, "get", "--raw", "/version"), oldRelease)
		requireIntact()
	})
	h.step("an upgrade and component flags restart the cluster", func(t *testing.T) {
		inputs["kubernetesVersion"], inputs["featureGates"] = newRelease, "ContextualLogging=false"
		inputs["extraConfig"] = []string{"kubelet.max-pods=50", "apiserver.event-ttl=2h"}
		require.Equal(t, clusterAlone, s.preview())
		h.run("docker", "exec", name, "sh", "-c",
			`ctr -n k8s.io images tag "$(ctr -n k8s.io images ls -q | grep /pause: | head -1)" example.test/own:1`)
		s.up()
		h.requireDNSStays(name)
		require.Equal(
			t,
			1,
			strings.Count(h.run("docker", "exec", name, "journalctl", "--boot", "--unit", "kubelet", "_PID=1"),
				"Started kubelet"),
			"a kubelet ran on the old manifests",
		)
		require.Contains(t, h.nodeImages(name), "example.test/own", "the preload was unpacked over the node's images")
		h.requireUsable(name, "cluster.local")
		require.NotContains(t, h.kubectl(name, "get", "events", "--all-namespaces"), "failed to rename")
		h.requireOrdinary(name)
		require.Equal(t, "50", h.get(name, "node/"+name, ".status.capacity.pods"))
		require.Contains(t, h.get(name, "node/"+name, ".status.nodeInfo.kubeletVersion"), newRelease)
		require.Contains(t, h.kubectl(name, "get", "--raw", "/version"), newRelease)
		require.Regexp(t, `--event-ttl=2h.*ContextualLogging=false`, h.apiServerFlags(name))
		requireIntact()
	})
	h.step("running false stops it", func(t *testing.T) {
		inputs["running"] = false
		s.up()
		require.Equal(t, "exited", h.inspect(name, "{{.State.Status}}"))
		require.Equal(t, "stopped", s.state("cluster").text("status"))
		require.Empty(t, s.preview())
	})
	h.step("running true starts it, and flags can be taken away", func(t *testing.T) {
		for _, input := range []string{"running", "extraConfig", "featureGates"} {
			delete(inputs, input)
		}
		inputs["kubernetesVersion"] = "stable"
		s.requireOnlyUpdates()
		s.up()
		h.requireDNSStays(name)
		require.Equal(t, "110", h.get(name, "node/"+name, ".status.capacity.pods"))
		require.NotRegexp(t, `event-ttl|ContextualLogging`, h.apiServerFlags(name))
		now := s.state("cluster")
		require.Equal(t, newRelease, now.text("serverVersion"))
		require.Equal(t, created.text("kubeconfig"), now.text("kubeconfig"))
		require.Equal(t, created.text("clusterId"), now.text("clusterId"))
		requireIntact()
	})
	h.step("a rename to a name that is taken costs nothing", func(t *testing.T) {
		inputs["clusterName"] = "work"
		require.Contains(t, s.upFails(), "is not minikube's")
		inputs["clusterName"] = name
		requireIntact()
	})
	h.step("a downgrade replaces it, workloads included", func(t *testing.T) {
		inputs["kubernetesVersion"], inputs["memory"] = oldRelease, "2500mb"
		require.Equal(t, "replace kubernetesVersion", s.preview()["cluster"])
		// Without deletedWith, Pulumi deletes the old ConfigMap after it has made the new one.
		s.editState(`"deletedWith"`, `"forgotten"`)
		s.extraEnv = []string{deleteUnreachable}
		s.up()
		s.extraEnv = nil
		require.NotEqual(t, created.text("clusterId"), s.state("cluster").text("clusterId"))
		require.Equal(t, fmt.Sprint(2500<<20), h.inspect(name, "{{.HostConfig.Memory}}"))
		require.Equal(t, "green", h.get(name, "configmap/settings", ".data.colour"))
		require.Empty(t, s.inWeb(name, "ls /data"))
	})
	h.step("destroy works on a paused cluster", func(*testing.T) {
		h.minikube(name, "pause")
		s.destroy()
		h.requireGone(name)
		h.requireOwnContextIntact()
	})
}

// mishap is something that happens to a cluster outside Pulumi, and that keeps its data.
type mishap struct {
	name   string
	happen func(h *host, cluster string)
}

var (
	stoppedByCLI = mishap{"stopped", func(h *host, cluster string) { h.minikube(cluster, "stop") }}
	pausedByCLI  = mishap{"paused", func(h *host, cluster string) { h.minikube(cluster, "pause") }}
	nodeKilled   = mishap{"node killed", func(h *host, cluster string) { h.run("docker", "kill", cluster) }}
	nodeFrozen   = mishap{"node frozen", func(h *host, cluster string) { h.run("docker", "pause", cluster) }}
	portMoved    = mishap{"restarted outside", func(h *host, cluster string) {
		h.run("docker", "kill", cluster)
		h.minikube(cluster, "start")
	}}
	profileTruncated = mishap{"profile truncated", func(h *host, cluster string) {
		require.NoError(h.t, os.Truncate(h.profilePath(cluster, "config.json"), 100))
	}}
	profileMissing = mishap{"profile missing", func(h *host, cluster string) {
		require.NoError(h.t, os.Remove(h.profilePath(cluster, "config.json")))
	}}
)

func (s *stack) healsFrom(cluster string, m mishap, requireIntact func(), flags ...string) {
	s.step(strings.Join(append([]string{m.name}, flags...), " "), func(t *testing.T) {
		m.happen(s.host, cluster)
		if flags == nil {
			s.requireOnlyUpdates()
		}
		s.up(flags...)
		now := s.state("cluster")
		require.Equal(t, "running", now.text("status"))
		s.requireKubeconfigWorks(now.text("kubeconfig"), cluster)
		require.Equal(t, cluster, s.profile(cluster)["Name"])
		requireIntact()
	})
}

func (s *stack) healsFromDeletion(cluster string, flags ...string) {
	s.step(strings.Join(append([]string{"deleted outside"}, flags...), " "), func(t *testing.T) {
		before := s.state("cluster").text("clusterId")
		s.run("docker", "rm", "--force", cluster)
		s.minikube(cluster, "delete")
		require.Regexp(t, `^(replace|create)`, s.preview(flags...)["cluster"])
		s.up(flags...)
		require.NotEqual(t, before, s.state("cluster").text("clusterId"))
		require.Equal(t, "green", s.get(cluster, "configmap/settings", ".data.colour"))
		require.Empty(t, s.inWeb(cluster, "ls /data"))
	})
}

// TestFaultsHealing and TestFaultsAtAFixedAddress have the rest of the table.
func TestE2ECoreHealing(t *testing.T) {
	const name = "e2e-heal"
	h := newHost(t, forwardedPorts)
	s := h.clusterStack("heal", object{"clusterName": name})
	s.addWorkloads()
	s.up()
	requireIntact := s.markWorkloads(name)
	require.Contains(t, s.state("cluster").text("host"), "https://127.0.0.1:")

	s.healsFrom(name, nodeKilled, requireIntact)
	require.Empty(
		t,
		h.run("find", h.home, "-type", "f", "(", "-name", "*key.pem", "-o", "-name", "*.key", "-o", "-name", "id_*",
			"!", "-name", "*.pub", ")", "-perm", "/077"),
		"keys that others may use",
	)
	s.healsFrom(name, stoppedByCLI, requireIntact, "--refresh")
	s.healsFrom(name, profileTruncated, requireIntact)
	h.step("a program fixes the DNS that it broke", func(t *testing.T) {
		spec, pods := object{"replicas": 0}, func() string {
			return h.get(name, "pods", ".items[*].metadata.name", "-n=kube-system", "-l=k8s-app=kube-dns")
		}
		s.resources["dns"] = object{
			"type":    "kubernetes:apps/v1:DeploymentPatch",
			"options": object{"provider": "${k8s}", "deletedWith": "${cluster}"},
			"properties": object{
				"spec": spec,
				"metadata": object{
					"name":        "coredns",
					"namespace":   "kube-system",
					"annotations": object{"pulumi.com/patchForce": "true"},
				},
			},
		}
		s.up()
		h.eventually("DNS has no pod", func() bool { return pods() == "" })
		s.inputs("cluster")["memory"] = "1900mb"
		require.Regexp(t, "(?s)coredns is scaled to 0.*The change itself is made", s.upFails())
		server := h.apiServerFlags(name)
		spec["replicas"] = 1
		require.Contains(t, s.up(), "The cluster is not usable: the Deployment kube-system/coredns is scaled to 0")
		h.kubectl(name, "rollout", "status", "deployment/coredns", "--namespace=kube-system")
		require.Equal(t, server, h.apiServerFlags(name), "it was started again")
		require.NotContains(t, s.up(), "not usable")
		require.Equal(t, "running", s.state("cluster").text("status"))
	})
	h.step("unsure is never gone", func(t *testing.T) {
		before := s.state("cluster")
		s.extraEnv = []string{"DOCKER_HOST=unix://" + h.folder + "/no-docker.sock"}
		require.Contains(t, s.upFails("--refresh"), "can't tell the state of the cluster")
		s.extraEnv = nil
		require.Equal(t, before, s.state("cluster"))
	})
	delete(s.resources, "dns")
	s.healsFromDeletion(name)
	h.step("destroy works on a stopped cluster", func(*testing.T) {
		h.run("docker", "kill", name)
		s.destroy()
		h.requireGone(name)
	})
}

func TestFaultsHealing(t *testing.T) {
	const name = "faults-heal"
	h := newHost(t)
	s := h.clusterStack("heal", object{"clusterName": name})
	s.addWorkloads()
	s.up()
	s.useMovingPort()
	requireIntact := s.markWorkloads(name)

	s.healsFrom(name, portMoved, requireIntact)
	s.healsFrom(name, portMoved, requireIntact, "--refresh")
	s.healsFrom(name, pausedByCLI, requireIntact)
	s.destroy()
	h.requireGone(name)
}

// Here a restart leaves the kubeconfig as it was, so nothing but the provider's note has the
// Kubernetes provider look again after a refresh.
func TestFaultsAtAFixedAddress(t *testing.T) {
	const name = "faults-fixed"
	h := newHost(t)
	s := h.clusterStack("heal", object{"clusterName": name})
	s.addWorkloads()
	s.up()
	requireIntact := s.markWorkloads(name)

	s.healsFrom(name, nodeFrozen, requireIntact, "--refresh")
	require.Empty(t, s.preview("--refresh"))
	s.healsFrom(name, profileMissing, requireIntact, "--refresh")
	s.healsFromDeletion(name, "--refresh")
	h.step("destroy works on a cluster that is gone", func(*testing.T) {
		h.run("docker", "rm", "--force", name)
		s.destroy()
		h.requireGone(name)
	})
}
