//go:build e2e

package tests

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// jobContainer is the container in which the lab runs these tests.
const jobContainer = "lab-job"

func newJobHost(t *testing.T) *host {
	require.True(t, inLab && shape == devcontainerShape, "run it in the lab, with `make e2e-container`")
	return newHost(t)
}

// inAnotherJob runs a script in the stack's folder, in a new container with this one's mounts and variables.
func (s *stack) inAnotherJob(script string, flags ...string) (string, error) {
	command := s.pulumiCommand() // This writes the program.
	args := []string{
		"run",
		"--rm",
		"--volumes-from",
		jobContainer,
		"--workdir",
		s.project,
		"--env",
		"PULUMI_STACK=test",
	}
	for _, variable := range command.Env {
		if !strings.HasPrefix(variable, "HOSTNAME=") {
			args = append(args, "--env", variable)
		}
	}
	return s.try("docker", slices.Concat(args, flags, []string{"lab/debian", "sh", "-ec", script})...)
}

func TestContainerRefusals(t *testing.T) {
	h := newJobHost(t)
	before := h.engineObjects()
	inputs := object{"clusterName": "job-refused"}
	s := h.clusterStack("refused", inputs)

	h.step("a mount that only the container has", func(t *testing.T) {
		inputs["mounts"] = []object{mount("/usr/share", "/src")}
		require.Contains(t, s.fails("preview"), "mounts: /usr/share exists only inside the container")
		delete(inputs, "mounts")
		inputs["mountString"] = "/usr/share:/src"
		require.Contains(t, s.fails("preview"), "mountString: /usr/share exists only inside the container")
		delete(inputs, "mountString")
	})
	h.step("root without force", func(t *testing.T) {
		s.extraEnv = []string{"MINIKUBE_FORCE="}
		require.Contains(t, s.fails("preview"), "set MINIKUBE_FORCE=true")
		s.extraEnv = nil
	})
	h.step("a container that the engine does not know", func(t *testing.T) {
		// A pod's /etc/hosts is not Docker's either.
		printed, err := s.inAnotherJob(
			`cp /etc/hosts /tmp/hosts; umount /etc/hosts; mount --bind /tmp/hosts /etc/hosts
			pulumi preview --non-interactive`, "--cap-add=SYS_ADMIN", "--security-opt=apparmor=unconfined")
		require.Error(t, err)
		require.Contains(t, printed, "Run the container on that Docker")
	})
	require.Equal(t, before, h.engineObjects())
}

func TestContainerHandsOverToTheNextJob(t *testing.T) {
	const name = "job-handed"
	h := newJobHost(t)
	const attachments = "{{json .NetworkSettings.Networks}}"
	ownAttachments, before := h.inspect(jobContainer, attachments), h.engineObjects()
	tunnels := func() string { return h.run("docker", "ps", "--all", "--quiet", "--filter", "name=_tunnel_") }
	exits := func() string { return h.run("docker", "ps", "--quiet", "--filter", "name=_hostservice_.*_exit") }
	s := h.clusterStack("handed", object{"clusterName": name, "ports": []string{"127.0.0.1:18080:30080"}})
	s.addWorkloads()
	s.addService("shop", object{})
	s.outputs["url"] = "${to-shop.url}"
	s.addForward("shop", "http")
	port := unusedPort(t)
	s.addHostService("api", 80, port)

	h.step("a job that ends without a destroy leaves no tunnel", func(t *testing.T) {
		printed, err := s.inAnotherJob(
			`pulumi up --non-interactive --skip-preview >&2; curl -sS "$(pulumi stack output url)"`)
		require.NoError(t, err, printed)
		require.Regexp(t, "^web-", printed)
		h.eventually("nothing is in the job's network", func() bool { return tunnels()+exits() == "" })
	})
	h.step("the next job gets the same outputs to work, and restarts nothing", func(t *testing.T) {
		booted, kubeconfig := h.inspect(name, "{{.State.StartedAt}}"), s.state("cluster").text("kubeconfig")
		// What listens on one of the cluster's ports must not keep Pulumi from the cluster.
		serveOnHost(t, "127.0.0.1", 18080, "own", 0)
		serveOnHost(t, "127.0.0.1", port, "job", 0)
		require.Equal(t, steps{"to-shop": "update", "host-api": "update"}, s.preview())
		s.up()
		require.Equal(t, "job", s.answersInPod(name, "http://api"))
		require.Regexp(t, "^web-", page(s.url("shop")))
		h.requireKubeconfigWorks(kubeconfig, name)
		require.Equal(t, booted, h.inspect(name, "{{.State.StartedAt}}"))
		require.Equal(t, ownAttachments, h.inspect(jobContainer, attachments))
	})
	h.step("a job on the host's network needs no tunnel", func(t *testing.T) {
		had := tunnels()
		printed, err := s.inAnotherJob(`pulumi up --non-interactive --skip-preview >&2
			curl -sS "$(pulumi stack output url)"; kubectl --context `+name+` get nodes -o name`, "--network=host")
		require.NoError(t, err, printed)
		require.Regexp(t, `^web-\S+\s+node/`+name, printed)
		require.Equal(t, had, tunnels())
	})
	h.step("the API server moves when a process on the engine's host has taken its port", func(t *testing.T) {
		s.up()
		old := s.state("cluster").text("host")
		h.run("docker", "stop", name)
		holder := h.run("docker", "run", "--detach", "--network=host", webImage,
			"httpd", "-f", "-p", strings.TrimPrefix(old, "https://"))
		defer h.run("docker", "rm", "--force", holder)
		require.Contains(t, s.up(), "Something else has taken the API server's port")
		h.requireKubeconfigWorks(s.state("cluster").text("kubeconfig"), name)
	})
	h.step("a snapshot may lie where only the container has it", func(t *testing.T) {
		folder, err := os.MkdirTemp("/var/tmp", "")
		require.NoError(t, err)
		s.addSnapshot(filepath.Join(folder, "dev.snapshot"))
		s.up()
		require.Equal(t, s.state("snapshot").text("digest"), h.digestOf(filepath.Join(folder, "dev.snapshot")))
	})
	s.destroy()
	h.requireGone(name)
	require.Equal(t, before, h.engineObjects())
}

func TestContainerIsLikeTheExample(t *testing.T) {
	h := newJobHost(t)
	var example struct{ ContainerEnv map[string]string }
	require.NoError(t, yaml.Unmarshal([]byte(h.read(root+"/examples/devcontainer/devcontainer.json")), &example))
	require.NotEmpty(t, example.ContainerEnv)
	for name, value := range example.ContainerEnv {
		require.Equal(t, value, os.Getenv(name), name)
	}
}

func TestGitLabExample(t *testing.T) {
	require.True(t, inLab && shape == gitlabShape, "run it in the lab, with `make e2e-container`")
	h := newHost(t)
	project := filepath.Join(h.folder, "gitlab")
	require.NoError(t, os.CopyFS(project, os.DirFS(filepath.Join(root, "examples", "gitlab"))))
	var pipeline struct {
		Test struct {
			Variables map[string]string
			Script    []string
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(h.read(filepath.Join(project, ".gitlab-ci.yml"))), &pipeline))
	for name, value := range pipeline.Test.Variables {
		h.env = append(h.env, name+"="+value)
	}
	// The lab has no nginx.
	h.run("sed", "-i", `s|"nginx:[^"]*"|`+webImage+"|", filepath.Join(project, "Pulumi.yaml"))
	inProject := func(script string) string { return h.run("sh", "-ec", `cd "$1"; `+script, "sh", project) }

	require.Regexp(t, "hello$", inProject(strings.Join(pipeline.Test.Script, "\n")))
	cluster := inProject("pulumi stack output clusterName")
	inProject("pulumi destroy --yes")
	h.requireGone(cluster)
}
