//go:build e2e

package tests

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// The machine is a node container that the test starts itself, so minikube knows it by SSH alone.
func TestE2ESSHDriver(t *testing.T) {
	const name, machine = "e2e-ssh", "e2e-sshd"
	if !inLab {
		t.Skip("it borrows the lab's node image as an SSH host")
	}
	h := newHost(t)
	key := filepath.Join(h.folder, "key")
	h.run("ssh-keygen", "-q", "-t", "rsa", "-N", "", "-f", key)
	image, cache := os.Getenv("MINIKUBE_BASE_IMAGE"), filepath.Join(os.Getenv("LAB_DIR"), "cache")
	t.Cleanup(func() { h.run("docker", "rm", "--force", "--volumes", machine) })
	h.run("docker", "run", "--detach", "--tty", "--privileged", "--name", machine, "--hostname", name, "--tmpfs",
		"/tmp", "--tmpfs", "/run", "--volume", "/var", "--volume", cache+":/cache:ro", image)
	h.run("docker", "exec", "--user", "docker", machine, "sh", "-c", `echo "$0" >/home/docker/.ssh/authorized_keys`,
		h.read(key+".pub"))
	// minikube would install packages and pull images on such a host; it has them all already.
	h.run("docker", "exec", machine, "sh", "-ec", `
		until systemctl is-active --quiet ssh; do sleep 0.2; done
		systemctl stop docker.socket docker containerd
		rm -r /var/lib/containerd
		tar -I lz4 -C /var -xf /cache/preloaded-tarball/*-`+newRelease+`-containerd-*
		ln -s /bin/true /usr/local/bin/apt-get
		# Debian's client wakes the daemon even for its version, before minikube has configured it.
		printf '#!/bin/sh\n[ "$1" != --version ] || export DOCKER_HOST=unix:///none\nexec /usr/bin/docker "$@"\n' \
			>/usr/local/bin/docker
		chmod +x /usr/local/bin/docker
		systemctl start docker`)

	inputs := object{
		"clusterName":       name,
		"driver":            "ssh",
		"sshIpAddress":      h.inspect(machine, "{{.NetworkSettings.IPAddress}}"),
		"sshUser":           "docker",
		"sshKey":            key,
		"kubernetesVersion": newRelease,
		"cacheImages":       false,
		"containerRuntime":  "containerd",
		"extraConfig": []string{
			"kubeadm.ignore-preflight-errors=SystemVerification," +
				"FileContent--proc-sys-net-bridge-bridge-nf-call-iptables",
			"apiserver.audit-policy-file=/etc/audit/policy.yaml",
			"apiserver.audit-log-path=-",
		},
		"files": []object{{"path": "/etc/audit/policy.yaml", "content": auditPolicy("configmaps")}},
	}
	s := h.clusterStack("ssh", inputs)
	h.run("docker", "tag", webImage, "e2e-over-ssh:1")
	t.Cleanup(func() { h.run("docker", "rmi", "e2e-over-ssh:1") })
	s.resources["image"] = object{
		"type":       "minikube:Image",
		"properties": object{"clusterName": "${cluster.clusterName}", "name": "e2e-over-ssh:1"},
	}
	s.up()
	h.requireUsable(name, "cluster.local")
	require.Contains(t, h.run("docker", "exec", machine, "crictl", "images"), "minikube.invalid/e2e-over-ssh")
	require.Equal(t, "ssh", s.state("cluster").text("driverInUse"))
	require.NotContains(t, h.run("sh", "-c", `cat "$1"/logs/pulumi/*`, "sh", h.home), "PRIVATE KEY")
	require.Empty(t, s.preview())
	require.Contains(t, h.run("docker", "exec", machine, "cat", "/etc/audit/policy.yaml"), "kind: Policy")

	// Only Pulumi's delete erases the cluster, so retainOnDelete holds.
	requireIntact := func() { require.Equal(t, "yes", h.get(name, "configmap/precious", ".data.kept")) }
	h.kubectl(name, "create", "configmap", "precious", "--from-literal=kept=yes")
	require.Contains(t, s.upFails("--refresh", "--replace", s.state("cluster").URN), "can't set it aside")
	requireIntact()
	deletable := s.pulumi("stack", "export")
	s.resource("cluster")["options"] = object{"retainOnDelete": true}
	s.up()
	inputs["dnsDomain"] = "second.test"
	require.Contains(t, s.pulumi("preview"), "Pulumi deletes the old one first")
	require.Contains(t, s.upFails(), "can't set it aside")
	requireIntact()
	s.pulumi("stack", "import", "--file", s.write("state.json", deletable))
	delete(s.resource("cluster"), "options")
	s.up()
	h.requireUsable(name, "second.test")
	require.Empty(t, h.get(name, "configmap/precious", ".kind"))

	s.destroy()
	require.NotContains(t, h.run("docker", "exec", machine, "find", "/etc", "-maxdepth", "2"), "/etc/audit/")
	require.NoDirExists(t, h.profilePath(name, ""))
	require.Empty(t, h.run("docker", "exec", machine, "sh", "-c", "pgrep kube-apiserver || true"))
}
