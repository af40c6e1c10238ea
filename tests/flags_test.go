//go:build e2e

package tests

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// restartingFlag is an entry of extraConfig for which the whole cluster restarts.
const restartingFlag = "kubelet.runtime-request-timeout=14m"

// requireFlag looks at the command line of a program that runs on the node.
func (h *host) requireFlag(cluster, program, flag string) {
	h.t.Helper()
	require.Contains(h.t, h.run("docker", "exec", cluster, "pgrep", "--list-full", "--full", `^\S*`+program+" "), flag)
}

// awaitSchedulerFlag is for the time after a start by the CLI, which returns without waiting for the scheduler.
func (h *host) awaitSchedulerFlag(cluster, flag string) {
	h.t.Helper()
	h.eventually("the scheduler has "+flag, func() bool {
		_, err := h.try("docker", "exec", cluster, "pgrep", "--full", "^kube-scheduler .*"+flag)
		return err == nil
	})
}

// fromNode returns the page at a URL, as the node gets it.
func (h *host) fromNode(cluster, url string) string {
	h.t.Helper()
	return h.run("docker", "exec", cluster, "curl", "--silent", "--show-error", url)
}

func TestE2EAFlagOfEachComponent(t *testing.T) {
	const name = "e2e-flags"
	const podRange, etcdMetrics = "kubeadm.pod-network-cidr=10.244.64.0/18", "http://127.0.0.1:2381/metrics"
	h := newHost(t)
	inputs := object{"clusterName": name, "dnsDomain": "flags.test", "extraConfig": []string{
		"apiserver.event-ttl=2h", "controller-manager.node-monitor-period=7s", "scheduler.kube-api-burst=111",
		"etcd.quota-backend-bytes=4294967296", "kubelet.max-pods=50",
		"kube-proxy.metricsBindAddress=127.0.0.1:10301", podRange,
	}}
	s := h.clusterStack("flags", inputs)

	h.step("one that can't take effect is refused", func(t *testing.T) {
		other := h.clusterStack("refused", object{"extraConfig": []string{"kube-proxy.proxy-mode=ipvs"}})
		require.Contains(t, other.fails("preview"), "write kube-proxy.mode")
	})
	h.step("each takes effect in a create", func(t *testing.T) {
		s.up()
		h.requireUsable(name, "flags.test")
		h.requireFlag(name, "kube-apiserver", "--event-ttl=2h")
		h.requireFlag(name, "kube-controller-manager", "--node-monitor-period=7s")
		h.requireFlag(name, "kube-scheduler", "--kube-api-burst=111")
		require.Contains(t, h.fromNode(name, etcdMetrics), "etcd_server_quota_backend_bytes 4.294967296e+09")
		require.Equal(t, "50", h.get(name, "node/"+name, ".status.capacity.pods"))
		require.Equal(t, "iptables", h.fromNode(name, "http://127.0.0.1:10301/proxyMode"))
		require.Equal(t, "10.244.64.0/24", h.get(name, "node/"+name, ".spec.podCIDR"))
		require.Empty(t, s.preview("--refresh"))
	})
	requireIntact := h.markData(name)
	h.step("each takes effect in an update", func(t *testing.T) {
		inputs["extraConfig"] = []string{
			"apiserver.event-ttl=3h", "controller-manager.node-monitor-period=8s", "scheduler.kube-api-burst=112",
			"etcd.quota-backend-bytes=3000000000", "etcd.auto-compaction-retention=2h",
			"kubelet.max-pods=60", "kube-proxy.metricsBindAddress=127.0.0.1:10302", podRange,
		}
		require.Equal(t, steps{"cluster": "update"}, s.preview())
		s.up()
		require.Equal(t, "iptables", h.fromNode(name, "http://127.0.0.1:10302/proxyMode"))
		h.requireFlag(name, "kube-apiserver", "--event-ttl=3h")
		h.requireFlag(name, "kube-controller-manager", "--node-monitor-period=8s")
		h.requireFlag(name, "kube-scheduler", "--kube-api-burst=112")
		h.requireFlag(name, "etcd", "--auto-compaction-retention=2h")
		require.Contains(t, h.fromNode(name, etcdMetrics), "etcd_server_quota_backend_bytes 3e+09")
		require.Equal(t, "60", h.get(name, "node/"+name, ".status.capacity.pods"))
		h.requireUsable(name, "flags.test")
		requireIntact()
	})
	h.step("the CLI writes etcd's manifest with its flags, and keeps the data", func(t *testing.T) {
		h.minikube(name, "stop")
		// The gate has the CLI write every manifest anew.
		require.NotContains(t, h.minikube(name, "start", "--feature-gates=AllAlpha=false"), "reset")
		h.awaitSchedulerFlag(name, "--feature-gates=AllAlpha=false")
		require.Contains(t, h.fromNode(name, etcdMetrics), "etcd_server_quota_backend_bytes 3e+09")
		requireIntact()
	})
	s.destroy()
	h.requireGone(name)
}

func TestE2ECoreLiveFlags(t *testing.T) {
	const name = "e2e-live-flags"
	h := newHost(t)
	inputs := object{"clusterName": name}
	s := h.clusterStack("live", inputs)
	s.addWorkloads()
	s.addService("shop", object{})
	s.addForward("shop", "http")
	s.up()
	h.kubectl(name, "run", "probed", "--image", webImage, "--override-type=strategic", "--overrides",
		`{"spec": {"containers": [{"name": "probed", "readinessProbe": {"tcpSocket": {"port": 80}}}]}}`)
	h.kubectl(name, "wait", "--for=condition=Ready", "pod/probed", "--timeout=1m")
	containers := func() string {
		const names = "^(web|probed|etcd|coredns|storage-provisioner)$"
		return h.run("docker", "exec", name, "crictl", "ps", "--quiet", "--name", names)
	}
	before, url := containers(), s.url("shop")

	h.step("a kubelet flag restarts no pod, and all are ready when up returns", func(t *testing.T) {
		inputs["extraConfig"] = []string{"kubelet.max-pods=50"}
		require.Equal(t, clusterAlone, s.preview())
		s.up()
		require.Equal(t, "50", h.get(name, "node/"+name, ".status.capacity.pods"))
		require.Never(t, func() bool {
			return h.get(name, "pod/probed", ".status.containerStatuses[0].ready") != "true"
		}, 5*time.Second, 200*time.Millisecond)
		require.Equal(t, before, containers())
	})
	h.step("the workloads serve throughout a change of the control plane's flags", func(t *testing.T) {
		controllerManager := func() string {
			return h.run("docker", "exec", name, "crictl", "ps", "--quiet", "--name", "kube-controller-manager")
		}
		oldManager := controllerManager()
		inputs["extraConfig"] = []string{
			"kubelet.max-pods=50",
			"apiserver.event-ttl=2h",
			"scheduler.kube-api-burst=111",
		}
		failures := countFailures(t, url)
		s.up()
		require.Zero(t, failures())
		h.requireFlag(name, "kube-apiserver", "--event-ttl=2h")
		h.requireFlag(name, "kube-scheduler", "--kube-api-burst=111")
		require.NotEqual(t, oldManager, controllerManager(), "it would be slow to reconnect")
		require.Equal(t, before, containers())
		h.requireUsable(name, "cluster.local")
		require.Empty(t, s.preview("--refresh"))
	})
	h.step("one component can get its first flag while another loses its last", func(t *testing.T) {
		inputs["extraConfig"] = []string{
			"kubelet.max-pods=50", "apiserver.event-ttl=2h", "controller-manager.node-monitor-period=7s",
		}
		s.up()
		h.requireFlag(name, "kube-controller-manager", "--node-monitor-period=7s")
		require.NotContains(
			t,
			h.run("docker", "exec", name, "pgrep", "--list-full", "kube-scheduler"),
			"kube-api-burst",
		)
		require.Equal(t, before, containers())
	})
	h.step("a second flag for the API server, soon after the first, restarts all of its clients", func(t *testing.T) {
		inputs["extraConfig"] = []string{"kubelet.max-pods=50"}
		require.Contains(t, s.pulumi("preview"), "restart the whole cluster, because the API server restarted")
		require.Contains(t, s.up(), "Stopping the cluster")
		require.NotContains(t, h.apiServerFlags(name), "event-ttl")
		h.requireUsable(name, "cluster.local")
	})
	h.step("the CLI's next start finds nothing to apply, and keeps the flags", func(t *testing.T) {
		inputs["extraConfig"] = []string{"kubelet.max-pods=50", "scheduler.kube-api-burst=111"}
		require.NotContains(t, s.up(), "Stopping the cluster")
		h.run("docker", "stop", name)
		h.minikube(name, "start")
		require.Contains(t, h.read(filepath.Join(h.home, "logs", "lastStart.txt")), "does not require reconfiguration")
		h.requireFlag(name, "kubelet", "--max-pods=50")
		h.awaitSchedulerFlag(name, "--kube-api-burst=111")
	})
	s.destroy()
	h.requireGone(name)
}

// countFailures keeps asking for a page. The function that it returns ends that, and says how often no page came.
func countFailures(t *testing.T, url string) func() int {
	ctx, stop := context.WithCancel(t.Context())
	count := make(chan int, 1)
	go func() {
		failures := 0
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			if !strings.HasPrefix(page(url), "web-") {
				failures++
			}
		}
		count <- failures
	}()
	return func() int {
		stop()
		return <-count
	}
}

func TestFaultsRefusedFlags(t *testing.T) {
	const name = "faults-flags"
	h := newHost(t)
	inputs := object{"clusterName": name}
	s := h.clusterStack("flags", inputs)
	s.up()
	requireIntact := h.markData(name)
	inputs["waitTimeout"] = scaled(time.Minute).String()

	h.step("a flag that Kubernetes has dropped is quoted, and the cluster heals without it", func(t *testing.T) {
		inputs["extraConfig"] = []string{"scheduler.address=0.0.0.0"}
		require.Regexp(t, "kube-scheduler said: .*unknown flag: --address", s.upFails())
		delete(inputs, "extraConfig")
		s.up()
		h.requireUsable(name, "cluster.local")
		require.Empty(t, s.preview())
	})
	// Each update also has to get past the flag before it.
	for _, refused := range []struct{ flag, complaint string }{
		{"controller-manager.controllers=no-such", `kube-controller-manager said: .*no-such.* is not in the list`},
		{"etcd.quota-backend-bytes=4G", `etcd said: .*invalid value "4G"`},
		{"kubelet.image-gc-low-threshold=200", "kubelet said: .*imageGCLowThresholdPercent"},
		{"kube-proxy.mode=no-such", "kube-proxy said: .*no-such"},
	} {
		h.step(refused.flag, func(t *testing.T) {
			inputs["extraConfig"] = []string{refused.flag}
			require.Regexp(t, "extraConfig has a setting that Kubernetes refuses.*"+refused.complaint, s.upFails())
			h.requireNoWorker()
		})
	}
	h.step("without them the cluster heals, and etcd takes a flag", func(t *testing.T) {
		inputs["extraConfig"] = []string{"etcd.quota-backend-bytes=4294967296"}
		s.up()
		h.requireUsable(name, "cluster.local")
		h.requireFlag(name, "etcd", "--quota-backend-bytes=4294967296")
		h.requireFlag(name, "kube-controller-manager", "--cluster-cidr=10.244.0.0/16")
		proxy := h.get(name, "configmap/kube-proxy", `.data.config\.conf`, "--namespace=kube-system")
		require.Contains(t, proxy, "clusterCIDR: 10.244.0.0/16")
		requireIntact()
		require.Empty(t, s.preview())
	})
	s.destroy()
	h.requireGone(name)
}
