//go:build e2e

package tests

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var faultSeed = flag.Uint64("seed", 1, "chooses the sample of faults that `make e2e` runs")

// fault is something that strikes while Pulumi runs.
type fault struct {
	name string
	// strike gets the CLI's process, and returns what undoes it.
	strike func(s *stack, cluster string, cli int) (repair func())
	// cause is a pattern that the output must match.
	cause string
	// causeAtBoot is one more that may match while minikube boots the node, when we don't watch it yet.
	causeAtBoot string
	// prompt faults must end the run within five seconds.
	prompt bool
	// spares are the operations that it can't hit.
	spares string
}

func send(s *stack, signal syscall.Signal, process int) func() {
	require.NoError(s.t, syscall.Kill(process, signal))
	return func() {}
}

// processes returns those of this host's plugins and workers whose environment has the marker.
func (h *host) processes(marker string) []int {
	var found []int
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range environments {
		environment, _ := os.ReadFile(path)
		if strings.Contains(string(environment), "MINIKUBE_HOME="+h.home) &&
			strings.Contains(string(environment), marker) {
			id, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			found = append(found, id)
		}
	}
	return found
}

// killPlugins kills this host's workers, or else its plugins: Pulumi starts one for the schema too.
func killPlugins(workers bool) func(*stack, string, int) func() {
	return func(s *stack, _ string, _ int) func() {
		killed, allWorkers := 0, s.processes("PULUMI_MINIKUBE_WORKER")
		for _, process := range s.processes("") {
			program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", process))
			if filepath.Base(program) == plugin && slices.Contains(allWorkers, process) == workers &&
				syscall.Kill(process, syscall.SIGKILL) == nil {
				killed++
			}
		}
		require.NotZero(s.t, killed)
		return func() {}
	}
}

const plugin = "pulumi-resource-minikube"

func labDaemon(s *stack) int {
	id, err := strconv.Atoi(s.read("/run/minikube-lab.pid"))
	require.NoError(s.t, err)
	return id
}

// minikubeReason starts an error of minikube's own, such as GUEST_PROVISION. No status line has one.
const minikubeReason = `\b[A-Z]+(_[A-Z]+)+: `

var processFaults = []fault{
	{
		name:   "Ctrl-C",
		cause:  "was cancelled",
		prompt: true,
		strike: func(s *stack, _ string, cli int) func() { return send(s, syscall.SIGINT, cli) },
	},
	{
		name:   "worker killed",
		cause:  "worker process ended early: signal: killed",
		prompt: true,
		spares: "delete",
		strike: killPlugins(true),
	},
	{name: "plugin killed", cause: "EOF|exited prematurely|connection reset", prompt: true, strike: killPlugins(false)},
	{name: "CLI killed", prompt: true, strike: func(s *stack, _ string, cli int) func() {
		send(s, syscall.SIGKILL, cli)
		return func() { s.pulumi("cancel") } // Pulumi asks for this itself, to free its lock
	}},
	{
		name:        "node killed",
		cause:       `[Tt]he container of the node \S+ has stopped`,
		causeAtBoot: minikubeReason,
		spares:      "delete",
		strike: func(s *stack, cluster string, _ int) func() {
			s.eventually("the node runs and is killed",
				func() bool { _, err := s.try("docker", "kill", cluster); return err == nil })
			return func() {}
		},
	},
}

// killingFaults end a run before it can tidy up.
var (
	pluginKilled  = processFaults[2]
	killingFaults = []fault{pluginKilled, processFaults[0], processFaults[3]}
)

var daemonFaults = []fault{
	{
		name:   "Docker frozen, then Ctrl-C",
		cause:  "was cancelled",
		prompt: true,
		strike: func(s *stack, _ string, cli int) func() {
			daemon := labDaemon(s)
			s.t.Cleanup(func() { _ = syscall.Kill(daemon, syscall.SIGCONT) })
			send(s, syscall.SIGSTOP, daemon)
			send(s, syscall.SIGINT, cli)
			return func() {
				require.Contains(s.t, s.upFails(), "docker gave no answer")
				send(s, syscall.SIGCONT, daemon)
			}
		},
	},
	{
		name: "Docker stopped",
		cause: "docker does not answer|Cannot connect to the Docker daemon|" +
			"failed to connect to the docker API|has stopped",
		strike: func(s *stack, _ string, _ int) func() {
			daemon := labDaemon(s)
			send(s, syscall.SIGTERM, daemon)
			restart := func() {
				s.eventually("the daemon has ended",
					func() bool { return !fileExists("/run/minikube-lab.pid") || labDaemon(s) != daemon })
				// Not with this host's environment, by which the daemon would pass for one of its processes.
				require.NoError(s.t, exec.Command(filepath.Join(root, "tests/lab/lab"), "run", "true").Run())
			}
			s.t.Cleanup(restart)
			return restart
		},
	},
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// The status lines at which a fault strikes.
var (
	createPoints = []string{"Creating docker container", "Booting up control plane", "Verifying Kubernetes"}
	updatePoints = []string{"Preparing Kubernetes", "Restarting existing docker container", "Verifying Kubernetes"}
	deletePoints = []string{"Running docker rm", "Running docker volume rm", "Running docker rm"}
)

// slowDocker returns a PATH on which one command of Docker's starts a second late. On a fast disk a
// delete could otherwise end before its fault lands.
func (h *host) slowDocker(command string) string {
	return h.dockerShim("'" + command + "'*) sleep 1 ;;")
}

// dockerShim returns a PATH whose docker first runs the branches of a shell's case on its arguments. REAL in them is
// Docker's own.
func (h *host) dockerShim(branches string) string {
	docker, err := exec.LookPath("docker")
	require.NoError(h.t, err)
	shim := h.write(
		"shim/docker",
		fmt.Sprintf("#!/bin/sh\ncase \"$*\" in %s esac\nexec %s \"$@\"\n", strings.ReplaceAll(branches, "REAL", docker),
			docker),
	)
	require.NoError(h.t, os.Chmod(shim, 0o755))
	return strings.Replace(pathWithoutMinikube(), "=", "="+filepath.Dir(shim)+":", 1)
}

// interrupt runs Pulumi until its output shows the point, lets the fault strike, and checks how
// the run ends. minikube survives some faults by its own retry; that is a fine ending too.
func (s *stack) interrupt(f fault, cluster, point, operation string) {
	command := s.pulumiCommand(operation, "--skip-preview")
	if removal, found := strings.CutPrefix(point, "Running docker "); found {
		command.Env = append(command.Env, s.slowDocker(removal))
	}
	reader, writer, err := os.Pipe()
	require.NoError(s.t, err)
	defer reader.Close()
	command.Stdout, command.Stderr = writer, writer
	require.NoError(s.t, command.Start())
	require.NoError(s.t, writer.Close())

	var printed strings.Builder
	lines := bufio.NewReader(io.TeeReader(reader, &printed))
	for line := ""; !strings.Contains(line, point); {
		line, err = lines.ReadString('\n')
		require.NoError(s.t, err, "the run never got to %q:\n%s", point, &printed)
	}
	repair := f.strike(s, cluster, command.Process.Pid)
	struck := time.Now()
	_, _ = io.Copy(io.Discard, lines)
	failure := command.Wait()
	took := time.Since(struck)
	s.t.Logf("ended %.1f s after the fault: %v", took.Seconds(), failure)

	if f.prompt {
		require.Error(s.t, failure, "%s", &printed)
		require.Less(s.t, took, scaled(5*time.Second), "%s", &printed)
	}
	if f.causeAtBoot != "" && strings.HasSuffix(point, "docker container") {
		f.cause += "|" + f.causeAtBoot
	}
	if failure != nil {
		require.Regexp(s.t, f.cause, printed.String())
	}
	s.requireNoWorker()
	repair()
}

func (h *host) requireNoWorker() {
	h.t.Helper()
	require.Eventually(
		h.t,
		func() bool { return len(h.processes("PULUMI_MINIKUBE_WORKER")) == 0 },
		scaled(2*time.Second),
		50*time.Millisecond,
	)
}

// markData stores something in etcd and on the node's disk, and returns a check for both.
func (h *host) markData(cluster string) (requireIntact func()) {
	h.kubectl(cluster, "create", "configmap", "precious", "--from-literal=kept=yes")
	h.run("docker", "exec", cluster, "sh", "-c", "echo yes >/var/precious && sync")
	return func() {
		h.t.Helper()
		require.Equal(h.t, "yes", h.get(cluster, "configmap/precious", ".data.kept"))
		require.Equal(h.t, "yes", h.run("docker", "exec", cluster, "cat", "/var/precious"))
	}
}

// survive takes one cluster through a struck create, a struck update and a struck delete.
func (h *host) survive(cluster string, create, update, remove fault, point int) {
	inputs := object{"clusterName": cluster}
	s := h.clusterStack(fmt.Sprintf("round%d", time.Now().UnixMilli()), inputs)
	h.step(fmt.Sprintf("%s in create at %s", create.name, createPoints[point]), func(*testing.T) {
		s.interrupt(create, cluster, createPoints[point], "up")
		s.up()
		h.requireUsable(cluster, "cluster.local")
	})
	h.step(fmt.Sprintf("%s in update at %s", update.name, updatePoints[point]), func(t *testing.T) {
		requireIntact := h.markData(cluster)
		inputs["extraConfig"] = []string{"kubelet.max-pods=50", restartingFlag}
		s.interrupt(update, cluster, updatePoints[point], "up")
		s.up()
		require.Equal(t, "50", h.get(cluster, "node/"+cluster, ".status.capacity.pods"))
		requireIntact()
	})
	if remove.spares == "delete" {
		s.destroy()
	} else {
		h.step(fmt.Sprintf("%s in delete at %s", remove.name, deletePoints[point]), func(*testing.T) {
			s.interrupt(remove, cluster, deletePoints[point], "destroy")
			s.destroy()
		})
	}
	h.requireGone(cluster)
	h.requireOwnContextIntact()
}

func TestE2EFaultSample(t *testing.T) {
	random := rand.New(rand.NewPCG(*faultSeed, 0))
	order := random.Perm(len(processFaults))
	newHost(
		t,
	).survive(
		"e2e-fault",
		processFaults[order[0]],
		processFaults[order[1]],
		processFaults[order[2]],
		random.IntN(len(createPoints)),
	)
}

// withBystander adds a stopped cluster of the CLI's, and returns a check that it is unchanged.
func (h *host) withBystander() (requireUnchanged func()) {
	const name = "bystander"
	h.run("env", "-u", "MINIKUBE_KUBERNETES_VERSION", "minikube", "start", "--profile", name, "--no-kubernetes",
		"--keep-context")
	h.run("docker", "stop", name)
	look := func() string {
		return h.inspect(
			name,
			"{{.Id}} {{.State.StartedAt}} {{.Mounts | len}}",
		) + h.run("docker", "network", "inspect", "--format", "{{.Id}}", name) +
			h.run("find", h.profilePath(name, ""), filepath.Join(h.home, "machines", name), "-ls")
	}
	before := look()
	return func() { require.Equal(h.t, before, look()) }
}

func TestFaultsAtSteps(t *testing.T) {
	faults := processFaults
	if inLab { // the daemon of any other machine is not ours to stop
		faults = append(faults, daemonFaults...)
	}
	for point := range createPoints {
		t.Run(fmt.Sprint("pass", point), func(t *testing.T) {
			h := newHost(t)
			requireUnchanged := h.withBystander()
			for i, f := range faults {
				h.survive("faults-step", f, f, f, (point+i)%len(createPoints))
				requireUnchanged()
			}
		})
	}
}

// No step event falls between minikube's saving of kubeadm's settings and its applying them.
func TestFaultsWhileReconfiguring(t *testing.T) {
	const name = "faults-settings"
	h := newHost(t)
	inputs := object{"clusterName": name}
	s := h.clusterStack("settings", inputs)
	s.up()
	requireIntact := h.markData(name)

	inputs["extraConfig"] = []string{"apiserver.event-ttl=2h", restartingFlag}
	s.interrupt(fault{cause: "worker process ended early", strike: func(s *stack, cluster string, cli int) func() {
		logs, _ := filepath.Glob(filepath.Join(h.home, "logs", "pulumi", "*-update-*"))
		require.Eventually(
			t,
			func() bool { return strings.Contains(h.read(logs[0]), "init phase kubeconfig all") },
			scaled(time.Minute),
			10*time.Millisecond,
		)
		return killPlugins(true)(s, cluster, cli)
	}}, name, "Preparing Kubernetes", "up")
	require.Contains(t, h.run("docker", "exec", name, "cat", "/var/tmp/minikube/kubeadm.yaml"), "event-ttl",
		"the fault came too early")
	require.NotContains(t, h.run("docker", "exec", name, "cat", "/etc/kubernetes/manifests/kube-apiserver.yaml"),
		"event-ttl", "the fault came too late")
	s.up()
	require.Contains(t, h.apiServerFlags(name), "--event-ttl=2h")
	h.requireOrdinary(name)
	requireIntact()
	s.destroy()
	h.requireGone(name)
}
