//go:build e2e

package tests

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The database takes a second to stop, and notes that it did. Its second claim is a local volume, with a subPath.
const databaseManifest = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: logs}
spec:
  capacity: {storage: 1Mi}
  accessModes: [ReadWriteOnce]
  storageClassName: by-hand
  local: {path: %[3]s}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: Exists}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: logs}
spec: {accessModes: [ReadWriteOnce], storageClassName: by-hand, volumeName: logs, resources: {requests: {storage: 1Mi}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: unbound}
spec: {accessModes: [ReadWriteOnce], storageClassName: none, resources: {requests: {storage: 1Mi}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      volumes: [{name: logs, persistentVolumeClaim: {claimName: logs}}]
      containers:
        - name: db
          image: %[1]s
          command: [sh, -c,
            'trap "sleep %[2]d; touch /data/flushed; exit" TERM; cat /data/rows >/tmp/at-start; httpd -f -p 80 & wait']
          readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}
          volumeMounts: [{name: data, mountPath: /data}, {name: logs, mountPath: /logs, subPath: db}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
`

// database is a StatefulSet on a cluster, with a stack that saves and resets its claims.
type database struct {
	*stack
	cluster string
	round   int
}

func (h *host) newDatabase(cluster string, secondsToStop int, logs string) *database {
	h.buildSlowImage()
	h.run("sh", "-c", `docker save "$1" | docker exec -i "$2" ctr -n k8s.io images import -`, "sh", slowImage, cluster)
	h.run("docker", "exec", cluster, "mkdir", "-p", logs)
	h.kubectl(cluster, "apply", "--filename",
		h.write("db.yaml", fmt.Sprintf(databaseManifest, slowImage, secondsToStop, logs)))
	d := &database{stack: h.newStack("data-" + cluster), cluster: cluster}
	d.await()
	return d
}

func (d *database) ready() bool {
	return d.get(d.cluster, "pod/db-0", ".status.containerStatuses[0].ready") == "true"
}

func (d *database) await() {
	d.eventually("the database runs", func() bool {
		_, err := d.try("kubectl", "--context", d.cluster, "exec", "db-0", "--", "true")
		return err == nil && d.ready()
	})
}

func (d *database) sh(script string) string {
	d.t.Helper()
	return d.kubectl(d.cluster, "exec", "db-0", "--", "sh", "-ec", script)
}

func (d *database) save(claims ...string) {
	d.resources["seed"] = object{
		"type":       "minikube:Snapshot",
		"properties": object{"clusterName": d.cluster, "path": "seed.snapshot", "claims": claims},
	}
}

// reset has the next up restore the file.
func (d *database) reset(path string, claims ...string) {
	d.round++
	d.resources["reset"] = object{
		"type":       "minikube:Restore",
		"properties": object{"clusterName": d.cluster, "path": path, "claims": claims, "triggers": []int{d.round}},
	}
}

var pluginVersion = regexp.MustCompile(`const Version = "(.*)"`)

// restoreCommand returns the command that restores the file at once, with no program and no stack.
func (s *stack) restoreCommand(cluster, path string, flags ...string) *exec.Cmd {
	args := []string{"do", "minikube:index:Restore", "create", "--yes", "--cluster-name", cluster, "--path", path}
	if strings.Contains(s.pulumi("do", "--help"), "--stateless") {
		args = append(args, "--stateless")
	}

	// `pulumi do` does not look on PATH, so the plugin is installed as a user has it.
	pulumiHome := "PULUMI_HOME=" + filepath.Join(s.folder, "pulumi-home")
	program := filepath.Join(root, "bin", plugin)
	version := pluginVersion.FindStringSubmatch(s.read(filepath.Join(root, "provider", "version.go")))[1]
	install := s.pulumiCommand("plugin", "install", "resource", "minikube", version, "--file", program)
	install.Env = append(install.Env, pulumiHome)
	printed, err := output(install)
	require.NoError(s.t, err, printed)

	command := s.pulumiCommand(append(args, flags...)...)
	command.Env = append(command.Env, pulumiHome)
	return command
}

func (d *database) requireTidy() {
	d.t.Helper()
	d.eventually("the node has tidied up, and its kubelet runs", func() bool {
		return d.run(
			"docker",
			"exec",
			d.cluster,
			"sh",
			"-c",
			`find /var/hostpath-provisioner /var/data /mnt -name '.pulumi-minikube-*' -prune 2>&1; `+
				`grep '^State:.T' /proc/$(pidof kubelet)/status; true`,
		) == ""
	})
}

const describeData = `cd /data; stat -c '%N %u:%g %a %h' . rows private private/* | sort; ` +
	`cat rows /tmp/at-start /logs/log`

func TestE2EClaims(t *testing.T) {
	const name = "e2e-claims"
	h := newHost(t)
	platform := h.clusterStack("platform", object{"clusterName": name})
	platform.addWorkloads()
	platform.up()
	d := h.newDatabase(name, 1, "/data/logs")
	requireOthers := platform.markWorkloads(name)
	others := func() string {
		return h.get(name, "pods", ".items[*].status.containerStatuses[*].containerID", "--all-namespaces",
			"--selector=app!=db")
	}
	running := others()
	d.sh(
		`cd /data; echo saved | tee rows >/logs/log; mkdir -m 700 private; ln rows private/hard; ` +
			`ln -s /etc/passwd private/soft; chown -Rh 70:71 private; chown 5:6 .; chmod 2770 .`,
	)
	spoil := func() { d.sh(`cd /data; rm -r rows private; echo later | tee rows extra >/logs/log; chmod 777 .`) }
	var saved string
	requireSaved := func() {
		h.t.Helper()
		require.True(h.t, d.ready())
		require.Equal(h.t, saved, d.sh(describeData+"; test ! -e extra"))
		d.requireTidy()
	}

	h.step("a claim that can't be saved is refused by name", func(t *testing.T) {
		d.save("data-db-0", "other/missing", "unbound")
		require.Regexp(t, `warning: claims: the cluster has no claim other/missing;.* It has .*default/data-db-0`,
			d.pulumi("preview"))
		require.Regexp(t, `(?s)default/unbound is not bound.*has no claim other/missing`, d.upFails())
	})
	h.step("a save stops only its own pods, and lets them flush", func(t *testing.T) {
		d.save(" Default/data-db-0 ", "logs")
		d.up()
		require.True(t, d.ready())
		saved = d.sh(describeData)
		require.Contains(
			t,
			h.run("docker", "run", "--rm", "--volume", d.project+":/project:ro", "--entrypoint", "sh",
				h.inspect(name, "{{.Image}}"), "-c", "lz4 -dc /project/seed.snapshot | tar --list --ignore-zeros"),
			"default/data-db-0/flushed",
		)
		require.Less(t, d.state("seed").Outputs["sizeBytes"], float64(1<<20))
		require.Equal(t, running, others())
	})
	h.step("a reset, time after time", func(t *testing.T) {
		for range 2 {
			spoil()
			d.reset("${seed.path}")
			require.Contains(t, d.pulumi("up"), "overwrites the data of the claims default/data-db-0, default/logs")
			requireSaved()
		}
		require.Equal(t, running, others())
	})
	h.step("only its triggers cause one", func(t *testing.T) {
		spoil()
		d.inputs("reset")["claims"] = []string{"logs"}
		require.Empty(t, d.preview("--refresh"))
		delete(d.resources, "reset")
		d.up()
		require.Equal(t, "later", d.sh("cat /data/rows"))
	})
	file := filepath.Join(d.project, "seed.snapshot")
	h.step("a damaged file changes nothing, and no cluster is made from claims", func(t *testing.T) {
		d.reset(h.write("altered.snapshot", strings.Replace(h.read(file), "saved", "fault", 1)))
		require.Contains(t, d.upFails(), "is cut or altered")
		require.Equal(t, "later", d.sh("cat /data/rows"))
		require.Contains(t, h.clusterStack("misuse", object{"fromSnapshot": file}).fails("preview"),
			"holds only claims")
		d.reset(file)
		d.up()
		requireSaved()
	})
	h.step("pulumi do resets with no program", func(t *testing.T) {
		spoil()
		printed, err := output(d.restoreCommand(d.cluster, file))
		require.NoError(t, err, printed)
		requireSaved()
	})
	h.step("a claim comes out of a whole snapshot", func(t *testing.T) {
		d.resources["whole"] = object{
			"type":       "minikube:Snapshot",
			"properties": object{"clusterName": name, "path": "whole.snapshot"},
		}
		d.up()
		d.await()
		spoil()
		platform.inWeb(name, "echo newer >/data/other")
		d.reset("${whole.path}", "data-db-0", "logs")
		d.up()
		requireSaved()
		requireOthers()
		require.Equal(t, "newer", platform.inWeb(name, "cat /data/other"))
	})
	platform.destroy()
	h.step("the file works in another cluster", func(*testing.T) {
		other := h.clusterStack("other", object{"clusterName": "e2e-other"})
		other.up()
		first := d
		d = h.newDatabase("e2e-other", 0, "/mnt/logs")
		d.reset(file)
		d.up()
		requireSaved()
		first.destroy()
		other.destroy()
		d.destroy()
	})
}

func TestFaultsClaims(t *testing.T) {
	const name = "faults-claims"
	h := newHost(t)
	platform := h.clusterStack("platform", object{"clusterName": name})
	platform.up()
	d := h.newDatabase(name, 2, "/data/logs")
	fill := func(word string) {
		d.sh("cd /data; echo " + word + " >rows; head -c 200M /dev/urandom >bulk; sha256sum bulk rows >sums; sync")
	}
	// content fails on a mixture.
	content := func() string { return d.sh("cd /data; sha256sum -c sums >/dev/null; cat rows") }
	heal := func() {
		if h.inspect(name, "{{.State.Running}}") == "false" {
			platform.up()
		}
		d.requireTidy()
		d.eventually("no pod is still being stopped", func() bool {
			_, err := h.try("docker", "exec", name, "sh", "-c", "! pidof crictl")
			return err == nil
		})
		d.await()
	}
	fill("saved")
	d.save("data-db-0")
	for _, f := range killingFaults {
		h.step(f.name+" in a save", func(t *testing.T) {
			d.interrupt(f, name, "Stopping the pods that use", "up")
			heal()
			require.Equal(t, "saved", content())
		})
	}
	d.up()
	tempFiles, _ := filepath.Glob(filepath.Join(d.project, "*.partial"))
	require.Empty(t, tempFiles)
	for _, f := range append([]fault{processFaults[4]}, killingFaults...) {
		for _, point := range []string{"Unpacking the claims", "Stopping the pods that use"} {
			h.step(f.name+" at "+point, func(t *testing.T) {
				fill("old")
				d.reset("${seed.path}")
				d.interrupt(f, name, point, "up")
				heal()
				require.Contains(t, []string{"old", "saved"}, content())
				d.up()
				require.Equal(t, "saved", content())
			})
		}
	}
	shims := map[string]string{
		"before": `*' bash swap '*) echo >MARK; sleep 2 ;;`,
		"after":  `*' bash swap '*) REAL "$@"; echo >MARK; sleep 2; exit ;;`,
	}
	for moment, shim := range shims {
		h.step("plugin killed just "+moment+" the swap", func(t *testing.T) {
			fill("old")
			d.reset("${seed.path}")
			mark := filepath.Join(h.folder, moment)
			d.extraEnv = []string{h.dockerShim(strings.ReplaceAll(shim, "MARK", mark))}
			d.interrupt(fault{cause: pluginKilled.cause, strike: func(s *stack, cluster string, cli int) func() {
				h.eventually("the swap is reached", func() bool { return fileExists(mark) })
				return pluginKilled.strike(s, cluster, cli)
			}}, name, "Stopping the pods that use", "up")
			d.extraEnv = nil
			heal()
			require.Equal(t, map[string]string{"before": "old", "after": "saved"}[moment], content())
			d.up()
		})
	}
	h.step("the node is stopped in a reset", func(t *testing.T) {
		fill("old")
		d.reset("${seed.path}")
		d.extraEnv = []string{
			h.dockerShim(`*' bash halt '*) REAL stop ` + name + ` >/dev/null & set -- exec ` + name + ` sleep 60 ;;`),
		}
		printed := d.upFails()
		d.extraEnv = nil
		require.Contains(t, printed, "The container of the node "+name+" has stopped")
		require.NotContains(t, printed, "exit status 1")
		heal()
		require.Equal(t, "old", content())
		d.up()
	})
	h.step("a file can't write outside its claim", func(t *testing.T) {
		d.reset(h.hostileSnapshot("default/data-db-0"))
		require.Contains(t, d.upFails(), "with no claim changed")
		require.Equal(t, "saved", content())
		require.Empty(t, h.run("docker", "exec", name, "find", "/etc", "/var/hostpath-provisioner", "-name", "escaped"))
		d.requireTidy()
	})
	h.step("a long pause leaves the node and its other pods ready", func(t *testing.T) {
		d.extraEnv = []string{h.dockerShim(`*' bash pack '*) sleep 65 ;;`)}
		delete(d.resources, "reset")
		d.inputs("seed")["triggers"] = []int{1}
		since := func() string {
			return h.get(name, "nodes,pods", `.items[*].status.conditions[?(@.type=="Ready")].lastTransitionTime`,
				"--namespace=kube-system")
		}
		// After the node's restart above, the scheduler reports that it is ready only some 20 seconds later.
		h.kubectl(
			name,
			"wait",
			"pods",
			"--all",
			"--for=condition=Ready",
			"--namespace=kube-system",
			"--request-timeout=0",
		)
		before := since()
		d.up()
		require.Equal(t, before, since())
	})
	d.destroy()
	platform.destroy()
}

// hostileSnapshot writes a file of claims that is whole, and whose entries lead out of the claim.
func (h *host) hostileSnapshot(claim string) string {
	var archive bytes.Buffer
	entries := tar.NewWriter(&archive)
	for _, header := range []tar.Header{
		{Name: claim, Typeflag: tar.TypeDir},
		{Name: claim + "/link", Typeflag: tar.TypeSymlink, Linkname: "/etc"},
		{Name: claim + "/link/escaped"},
		{Name: claim + "/../escaped"},
		{Name: claim + "/hard", Typeflag: tar.TypeLink, Linkname: "/etc/passwd"},
	} {
		require.NoError(h.t, entries.WriteHeader(&header))
	}
	require.NoError(h.t, entries.Close())
	compress := h.command("docker", "run", "--rm", "--interactive", "--entrypoint", "lz4",
		h.inspect("faults-claims", "{{.Image}}"))
	compress.Stdin = &archive
	contents, err := compress.Output()
	require.NoError(h.t, err)
	frame := func(content []byte) []byte {
		return append(
			binary.LittleEndian.AppendUint32([]byte{0x50, 0x2a, 0x4d, 0x18}, uint32(len(content))),
			content...)
	}
	file := append(
		frame(fmt.Appendf(nil, "pulumi-minikube snapshot\n"+`{"format": 2, "claims": {%q: %[1]q}}`, claim)),
		contents...)
	sum := sha256.Sum256(file)
	return h.write("hostile.snapshot", string(append(file, frame(sum[:])...)))
}

// Until the pod is ready again, against the CLI's create.
func TestBenchReset(t *testing.T) {
	h := newHost(t)
	record := samples{}
	for run := -1; run < *benchRuns; run++ {
		seconds, _ := h.measure(h.command("minikube", "start", "--profile", benchCluster, sameRuntime))
		if run >= 0 {
			record.add("cli create", seconds)
		}
		h.minikube(benchCluster, "delete")
	}
	platform := h.clusterStack("bench", object{"clusterName": benchCluster})
	platform.up()
	d := h.newDatabase(benchCluster, 0, "/data/logs")
	d.benchReset(record, 100, *benchRuns)
	d.benchReset(record, 10_000, 1)
	d.destroy()
	platform.destroy()
	record.report(t, "bench-reset.json", comparison{"reset", "reset 100 MB", "cli create", 0.2})
}

// The passphrase's key takes 256 MB to derive, and the memory must not grow with the data on top of that.
func TestBenchEncryptedMemory(t *testing.T) {
	h := newHost(t)
	record := samples{}
	platform := h.clusterStack("bench", object{"clusterName": benchCluster})
	platform.up()
	d := h.newDatabase(benchCluster, 0, "/data/logs")
	var comparisons []comparison
	for _, megabytes := range []int{100, 2000} {
		// A save over an encrypted file would derive that file's key too.
		require.NoError(t, os.RemoveAll(filepath.Join(d.project, "seed.snapshot")))
		d.fill(megabytes)
		d.save("data-db-0")
		d.inputs("seed")["triggers"] = []int{megabytes}
		d.inputs("seed")["passphrase"] = "sesame"
		d.timeUntilReady(record, fmt.Sprint("save ", megabytes, " MB"), d.pulumiCommand("up"))
		d.reset("${seed.path}")
		d.inputs("reset")["passphrase"] = "sesame"
		d.timeUntilReady(record, fmt.Sprint("reset ", megabytes, " MB"), d.pulumiCommand("up"))
	}
	for _, operation := range []string{"save", "reset"} {
		peak := "peak MB, plugin, " + operation
		comparisons = append(comparisons, comparison{"memory, " + operation, peak + " 2000 MB", peak + " 100 MB", 1.2})
	}
	d.destroy()
	platform.destroy()
	record.report(t, "bench-encrypted-memory.json", comparisons...)
}

// A reset by `pulumi do`, against one by `pulumi up`.
func TestBenchResetWithoutProgram(t *testing.T) {
	h := newHost(t)
	record := samples{}
	platform := h.clusterStack("bench", object{"clusterName": benchCluster})
	platform.up()
	d := h.newDatabase(benchCluster, 0, "/data/logs")
	d.saveMegabytes(record, 100)
	for range *benchRuns {
		d.reset("${seed.path}")
		d.timeUntilReady(record, "pulumi up", d.pulumiCommand("up"))
		d.sh("touch /data/later")
		d.timeUntilReady(record, "pulumi do", d.restoreCommand(d.cluster, "seed.snapshot"))
		d.sh("test ! -e /data/later")
	}
	d.destroy()
	platform.destroy()
	record.report(t, "bench-reset-without-program.json", comparison{"reset", "pulumi do", "pulumi up", 0.6})
}

func (d *database) benchReset(record samples, megabytes, runs int) {
	d.saveMegabytes(record, megabytes)
	for range runs {
		d.reset("${seed.path}")
		d.timeUntilReady(record, fmt.Sprint("reset ", megabytes, " MB"), d.pulumiCommand("up"))
	}
}

// fill replaces the claim's data with that much noise.
func (d *database) fill(megabytes int) {
	d.sh(fmt.Sprintf(
		"rm -f /data/*; head -c 100M /dev/urandom >/data/0; for i in $(seq %d); do cp /data/0 /data/$i; done",
		megabytes/100-1))
}

// saveMegabytes fills the claim, and saves it.
func (d *database) saveMegabytes(record samples, megabytes int) {
	d.fill(megabytes)
	d.save("data-db-0")
	d.inputs("seed")["triggers"] = []int{megabytes}
	d.timeUntilReady(record, fmt.Sprint("save ", megabytes, " MB"), d.pulumiCommand("up"))
}

func (d *database) timeUntilReady(record samples, what string, command *exec.Cmd) {
	d.run("sync")
	began := time.Now()
	_, peaks := d.measure(command)
	require.True(d.t, d.ready())
	record.add(what, time.Since(began).Seconds())
	record.add("peak MB, plugin, "+what, peaks["plugin"])
}
