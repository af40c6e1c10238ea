//go:build e2e

package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestLongDownloads(t *testing.T) {
	const name = "long-downloads"
	if !inLab {
		t.Skip("it needs a machine with no route out")
	}
	h := newHost(t, "HTTPS_PROXY=", "https_proxy=", "HTTP_PROXY=", "http_proxy=", "NO_PROXY=", "no_proxy=")
	cache := filepath.Join(h.home, "cache")
	filled, err := filepath.EvalSymlinks(cache)
	require.NoError(t, err)
	require.NoError(t, os.Remove(cache))
	m := h.serveMirror(filled, map[string]time.Duration{"preload": 15 * time.Second, "kubelet": 45 * time.Second})
	proxy := h.serveProxy(m.upstream)
	inputs := object{"clusterName": name, "binaryMirror": "https://" + mirrorHost + "/release"}
	s := h.clusterStack("downloads", inputs)
	requireResumed := func(printed, file string) {
		h.t.Helper()
		require.Greater(h.t,
			len(regexp.MustCompile(`Downloading `+regexp.QuoteMeta(file)+`: \d+%`).FindAllString(printed, -1)), 5,
			printed)
		_, resumed := m.resumed.Load(file)
		require.True(h.t, resumed)
	}

	for _, baseImage := range []string{os.Getenv("MINIKUBE_BASE_IMAGE"), ""} {
		h.step("with no network, the error says so before a node is made", func(t *testing.T) {
			s.extraEnv = []string{"MINIKUBE_BASE_IMAGE=" + baseImage}
			printed := s.upFails()
			require.Contains(
				t,
				printed,
				"Kubernetes "+newRelease+" is not in minikube's cache, "+
					"and there is no network connection to "+mirrorHost,
			)
			require.NotContains(t, printed, "Creating docker container")
			s.destroy()
		})
	}
	var direct string
	h.step("the preload comes through a proxy, slowly and cut", func(t *testing.T) {
		s.extraEnv = []string{
			"HTTPS_PROXY=" + proxy,
			"HTTP_PROXY=" + proxy,
			"NO_PROXY=.corp.test",
			"SSL_CERT_FILE=" + m.caFile,
		}
		printed := s.up()
		preload := "preloaded-images-k8s-v18-" + newRelease + "-containerd-overlay2-amd64.tar.lz4"
		requireResumed(printed, preload)
		h.run("cmp", filepath.Join(filled, "preloaded-tarball", preload),
			filepath.Join(cache, "preloaded-tarball", preload))
		h.requireUsable(name, "cluster.local")
		require.NotContains(t,
			printed+s.pulumi("stack", "export")+h.run("sh", "-c", `cat "$1"/logs/pulumi/*`, "sh", h.home),
			proxyPassword)
		require.NotContains(t, printed, "will default to")
		direct = regexp.MustCompile(`NO_PROXY=\.corp\.test,\S+`).FindString(printed)
		require.NotEmpty(t, direct, printed)
		require.Empty(t, s.preview())
	})
	h.step("containerd pulls through that proxy", func(t *testing.T) {
		printed, _ := h.try("docker", "exec", name, "crictl", "pull", mirrorHost+"/through/proxy:1")
		require.Contains(t, printed, "certificate signed by unknown authority", "only the proxy can reach the mirror")
	})
	h.step("the warning's NO_PROXY is what the Kubernetes provider needs", func(t *testing.T) {
		_, err := h.try("env", "HTTPS_PROXY="+proxy, "kubectl", "--context", name, "get", "--raw", "/version")
		require.Error(t, err)
		s.extraEnv = append(s.extraEnv, direct)
		s.addWorkloads()
		s.up()
		s.markWorkloads(name)()
	})
	h.step("a download that outlasts waitTimeout does not use it up", func(t *testing.T) {
		h.run("docker", "exec", name, "rm", "/var/lib/minikube/binaries/"+newRelease+"/kubeadm")
		inputs["waitTimeout"], inputs["extraConfig"] = "35s", []string{restartingFlag}
		printed := s.up()
		requireResumed(printed, "kubelet")
		require.NotContains(t, printed, "NO_PROXY")
		h.requireUsable(name, "cluster.local")
		s.destroy()
		h.requireGone(name)
	})
}
