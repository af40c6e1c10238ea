package simulation

import (
	"archive/tar"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// The fake runs no script. It recognizes each by a piece of its text or by its arguments, and plays its effect. A new
// script needs a case in task or in shell. The tests of the machines package run the real scripts.

// task is a program that runs in a container of its own, on a volume. args are those of `docker run`.
func (f *fake) task(volume string, args []string, input []byte) (output string, err error) {
	if flagValue(args, "--entrypoint") == "cat" {
		err = f.ask("read volume", func() error {
			ca, err := os.ReadFile(filepath.Join(f.volumes[volume].home, "ca.crt"))
			output = string(ca)
			return err
		})
		return output, err
	}

	// The command line ends in: IMAGE -c SCRIPT bash ARGS…
	start := slices.Index(args, "-c")
	image, script, scriptArgs := args[start-1], args[start+1], args[start+3:]
	action := firstOrEmpty(scriptArgs)
	switch {
	case strings.Contains(script, "its inode number"):
		err = f.ask("look at mounts", func() (err error) {
			output, err = inodesOfBinds(flagValues(args, "--mount"))
			return err
		})
	case strings.Contains(script, "mark=.pulumi-minikube-kept"):
		// Both paths have the form /volumes/NAME/_data.
		own, kept := strings.Split(scriptArgs[2], "/")[2], strings.Split(scriptArgs[3], "/")[2]
		err = f.change("move "+action+" "+own, func() error { f.moveData(own, kept, action == "away"); return nil })
	case isCPUScript(script):
		err = f.ask("probe the CPU", func() error { output = f.probeCPU(scriptArgs); return nil })
	case action == "pack":
		err = f.change("export", func() error {
			output = "<" + f.volumes[volume].data + ">"
			if f.answers(volume) {
				return errors.New("the data is in use")
			}
			return nil
		})
	case action == "stage":
		output = "whole"
		err = f.change("stage", func() error { f.stageSnapshot(volume, input); return nil })
	case strings.Contains(script, "tar --create"):
		err = f.change("pack "+volume, func() error { f.volumes[volume].packed = new(f.packing[image]); return nil })
	default:
		err = f.ask("read volume", func() error { output = f.readVolume(volume, script); return nil })
	}
	return output, err
}

// moveData moves a node's data away to its kept volume, or back from there. It does nothing if that is done already.
func (f *fake) moveData(own, kept string, away bool) {
	if f.volumes[kept].whole == away {
		return
	}
	f.volumes[own], f.volumes[kept] = f.volumes[kept], f.volumes[own]
	f.volumes[own].whole = false
	f.volumes[kept].whole = away
	if away {
		*f.volumes[own] = fakeVolume{}
	} else {
		*f.volumes[kept] = fakeVolume{}
	}
}

// stageSnapshot unpacks a snapshot's archive into a volume.
func (f *fake) stageSnapshot(volume string, archive []byte) {
	if data := regexp.MustCompile(`<(data of .*?)>`).FindSubmatch(archive); data != nil {
		f.volumes[volume].staged = "a copy of the " + string(data[1])
	}
}

// readVolume is the two scripts that ask whether a node has packed files, and whether it has joined.
func (f *fake) readVolume(machine, script string) string {
	if strings.Contains(script, "echo packed") {
		return printIf(f.volumes[machine].packed != nil, "packed")
	}
	return printIf(f.joined(machine), "joined")
}

func printIf(condition bool, output string) string {
	if condition {
		return output
	}
	return ""
}

func firstOrEmpty(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// ignoredScripts has a piece of each script that succeeds, prints nothing, and has no effect on the fake.
var ignoredScripts = []string{
	"shared=$1", "stat -c", "put_back", "stop_one", "ps --quiet", "cgroup/freezer",
	"iptables", "has yet to start", "/etc/hosts", "masterleases", "kube-api-qps",
}

// shell is a script on a running node. The first case that matches wins. A case sets effect to what the script does.
// If the script changes something, the case also sets name, which is then the name of the call.
func (f *fake) shell(machine, script string, args []string) (output string, err error) {
	// node and volume are set just before the effect runs, under the fake's mutex.
	var node *fakeNode
	var volume *fakeVolume
	has := func(part string) bool { return strings.Contains(script, part) }
	action := firstOrEmpty(args)
	name := ""
	effect := func() {}

	switch {
	// A snapshot stops Kubernetes and starts it again, and a restore puts the staged data in place.
	case has("staged=") && action == "rest":
		name = "rest"
		effect = func() { node.kubelet = kubeSettings{} }
	case has("staged=") && action == "resume":
		name = "wake"
		effect = func() {
			f.startKubelet(machine)
			output = time.Now().Format(time.RFC3339)
		}
	case has("staged="):
		name = "adopt"
		effect = func() {
			volume.data = volume.staged
			volume.staged = ""
		}

	case has("remove_pod"): // The control plane gets the saved settings.
		name = "replace manifests"
		effect = func() { volume.controlPlane.applied = volume.controlPlane.saved }
	case has("its inode number"): // Which folders are mounted at these paths?
		effect = func() { output = node.inodesAt(args) }
	case has("30-pulumi-minikube-forward") && action == "close":
		name = "close the firewall of " + machine
	case has("--orig-port-dst"): // Who gets a new connection to this Service?
		effect = func() { output = f.controlPlane(node.cluster).receiver(args[1], args[3]) }
	case has("said kubelet"): // Which of Kubernetes' components listen?
		effect = func() { output = f.componentReport(machine) }
	case has("logins="): // Which registry logins does the node have?
		effect = func() { output = volume.loginDigests() }
	case has("echo whole"): // Is the node configuration with this digest installed?
		effect = func() { output = printIf(node.bundle["digest"] == action, "whole") }
	case action == "guard" || slices.ContainsFunc(ignoredScripts, has):

	// These stop, restart and check the kubelet.
	case has("systemctl stop kubelet; "):
		name = "stop the kubelet of " + machine
		effect = func() {
			node.kubeletStopped = true
			output = "{}"
		}
	case has("&& systemctl restart kubelet"):
		name = "restart the kubelet of " + machine
		effect = func() { f.startKubelet(machine) }
	case has("is-active kubelet"):
		effect = func() {
			output = "active"
			if node.kubeletStopped {
				output = "inactive"
			}
		}

	// A new container takes over the files that were packed from the old one.
	case has("--skip-old-files"):
		name = "unpack " + machine
		effect = func() {
			if volume.packed != nil {
				node.files = *volume.packed
			}
		}
	case has(`rm -f "$1" "$1.new"`):
		name = "tidy " + machine
		effect = func() { volume.packed = nil }
	case has("echo joined") || has("echo packed"):
		effect = func() { output = f.readVolume(machine, script) }

	case has("/dev/tcp/$1/53"): // Does DNS know this name? The response code 0 means yes.
		effect = func() { output = printIf(node.size.Memory != starvingMemory, "0") }
	case has("hosts.toml"): // Only the insecure registries in the arguments stay.
		name = "retire registries"
		effect = func() {
			unwanted := set.Without(node.files.registries, args[1:]...)
			node.files.registries = set.Without(node.files.registries, unwanted...)
		}
	case slices.Contains(args, linked.PausedFile): // Is the cluster paused? The exit status tells.
		effect = func() {
			if !node.podsPaused {
				err = errors.New("exit status 1")
			}
		}
	case has("ls -A"): // Which of these folders have files?
		effect = func() { output = printIf(slices.Contains(args, volume.claimFolder), volume.claimFolder) }

	// These list and remove the runtime's images, and ask which can run.
	case isCPUScript(script):
		effect = func() { output = f.probeCPU(args) }
	case has("images -o json"):
		effect = func() {
			var images []inputs
			for tag, id := range volume.images {
				images = append(images, inputs{"ID": id, "RepoTags": list(tag)})
			}
			output = encode(inputs{"Images": images})
		}
	case has("images rm") || has("docker rmi") || has("still lists it"):
		name = "untag"
		effect = func() { delete(volume.images, action) }

	default:
		f.must(fmt.Errorf("an unknown script: %s", script))
	}

	changing := name != ""
	callErr := f.call(cmp.Or(name, "shell on "+machine), changing, func() error {
		if f.state(machine) != job.Running {
			return fmt.Errorf("%s does not run", machine)
		}
		node, volume = f.nodes[machine], f.volumes[machine]
		effect()
		return nil
	})
	if callErr != nil {
		return output, callErr
	}
	return output, err
}

// feed is a script on a running node that reads a tar archive. That has a node configuration or an image.
func (f *fake) feed(machine, script string, args []string, archive []byte) error {
	return f.change("feed "+machine, func() error {
		if f.state(machine) != job.Running {
			return fmt.Errorf("%s does not run", machine)
		}
		contents := map[string]string{}
		entries := tar.NewReader(bytes.NewReader(archive))
		for header, err := entries.Next(); err == nil; header, err = entries.Next() {
			content, _ := io.ReadAll(entries)
			contents[header.Name] = string(content)
		}
		if strings.Contains(script, "logins=") {
			f.installLogins(machine, contents)
			return nil
		}
		if strings.Contains(script, "store=") {
			f.nodes[machine].bundle = contents
			return nil
		}
		var manifest [1]struct {
			Config   string
			RepoTags []string
		}
		err := json.Unmarshal([]byte(contents["manifest.json"]), &manifest)
		volume := f.volumes[machine]
		volume.images = maps.Collect(maps.All(volume.images))
		tags := manifest[0].RepoTags
		// containerd's script renames the image that its first argument names.
		if len(args) > 0 && slices.Equal(tags, args[:1]) {
			tags = args[1:]
		}
		for _, tag := range tags {
			volume.images[tag] = "sha256:" + manifest[0].Config
		}
		return err
	})
}

func imageID(content string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))) }

// imageArchive returns what `docker save` prints for an image with no layers.
func imageArchive(id string) string {
	var archive strings.Builder
	entries := tar.NewWriter(&archive)
	name := strings.TrimPrefix(id, "sha256:")
	for _, entry := range [][2]string{{name, "{}"}, {"manifest.json", encode(list(inputs{"Config": name}))}} {
		_ = entries.WriteHeader(&tar.Header{Name: entry[0], Size: int64(len(entry[1]))})
		_, _ = io.WriteString(entries, entry[1])
	}
	_ = entries.Close()
	return archive.String()
}
