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

// The fake knows each script by a telling part of it. The tests of machines run the real ones.

// task is a program in a container of its own, on a volume.
func (f *fake) task(volume string, args []string) (output string, err error) {
	if flagValue(args, "--entrypoint") == "cat" {
		err = f.ask("read volume", func() error {
			authority, err := os.ReadFile(filepath.Join(f.volumes[volume].home, "ca.crt"))
			output = string(authority)
			return err
		})
		return output, err
	}
	start := slices.Index(args, "-c")
	image, script, words := args[start-1], args[start+1], append(slices.Clone(args[start+3:]), "")
	switch {
	case strings.Contains(script, "its inode number"):
		err = f.ask("look at mounts", func() (err error) {
			output, err = inodesOfBinds(flagValues(args, "--mount"))
			return err
		})
		return output, err
	case strings.Contains(script, "mark=.pulumi-minikube-kept"):
		own, kept := strings.Split(words[2], "/")[2], strings.Split(words[3], "/")[2]
		return "", f.change("move "+words[0]+" "+own, func() error {
			if away := words[0] == "away"; away != f.volumes[kept].whole {
				f.volumes[own], f.volumes[kept] = f.volumes[kept], f.volumes[own]
				f.volumes[own].whole, f.volumes[kept].whole = false, away
				*f.volumes[map[bool]string{true: own, false: kept}[away]] = fakeVolume{}
			}
			return nil
		})
	case words[0] == "pack":
		err = f.change("export", func() error {
			if output = "<" + f.volumes[volume].data + ">"; f.answers(volume) {
				return errors.New("the data is in use")
			}
			return nil
		})
		return output, err
	case words[0] == "stage":
		return "whole", f.change("stage", func() error {
			saved, err := os.ReadFile(strings.Split(strings.TrimPrefix(flagValue(args, "--mount"), `type=bind,"source=`), `"`)[0])
			if data := regexp.MustCompile(`<(data of .*?)>`).FindSubmatch(saved); data != nil {
				f.volumes[volume].staged = "a copy of the " + string(data[1])
			}
			return err
		})
	case strings.Contains(script, "tar --create"):
		return "", f.change("pack "+volume, func() error { f.volumes[volume].packed = new(f.packing[image]); return nil })
	}
	err = f.ask("read volume", func() error { output = f.readVolume(volume, script); return nil })
	return output, err
}

func (f *fake) readVolume(machine, script string) string {
	if strings.Contains(script, "echo packed") {
		return map[bool]string{true: "packed"}[f.volumes[machine].packed != nil]
	}
	return map[bool]string{true: "joined"}[f.joined(machine)]
}

// shell is a script on a node.
func (f *fake) shell(machine, script string, args []string) (output string, err error) {
	var node *fakeNode
	var volume *fakeVolume
	has := func(part string) bool { return strings.Contains(script, part) }
	action := append(slices.Clone(args), "")[0]
	name, effect := "", func() {}
	switch {
	case has("staged=") && action == "rest":
		name, effect = "rest", func() { node.kubelet = kubeSettings{} }
	case has("staged=") && action == "resume":
		name, effect = "wake", func() { f.startKubelet(machine); output = time.Now().Format(time.RFC3339) }
	case has("staged="):
		name, effect = "adopt", func() { volume.data, volume.staged = volume.staged, "" }
	case has("its inode number"):
		effect = func() { output = node.inodesAt(args) }
	case has("30-pulumi-minikube-forward") && action == "close":
		name = "close the firewall of " + machine
	case has("said kubelet"):
		effect = func() { output = f.componentReport(machine) }
	case has("echo whole"):
		effect = func() { output = map[bool]string{true: "whole"}[node.bundle["digest"] == action] }
	case action == "guard" || has("shared=$1") || has("stat -c") || has("put_back") || has("stop_one") || has("ps --quiet") || has("cgroup/freezer"),
		has("iptables") || has("has yet to start") || has("/etc/hosts") || has("masterleases") || has("kube-api-qps"):
	case has("systemctl stop kubelet; "):
		name, effect = "stop the kubelet of "+machine, func() { node.kubeletStopped, output = true, "{}" }
	case has("&& systemctl restart kubelet"):
		name, effect = "restart the kubelet of "+machine, func() { f.startKubelet(machine) }
	case has("is-active kubelet"):
		effect = func() { output = map[bool]string{false: "active", true: "inactive"}[node.kubeletStopped] }
	case has("--skip-old-files"):
		name, effect = "unpack "+machine, func() { node.files = *cmp.Or(volume.packed, &node.files) }
	case has(`rm -f "$1" "$1.new"`):
		name, effect = "tidy "+machine, func() { volume.packed = nil }
	case has("echo joined") || has("echo packed"):
		effect = func() { output = f.readVolume(machine, script) }
	case has("/dev/tcp/$1/53"):
		effect = func() { output = map[bool]string{true: "0"}[node.size.Memory != starvingMemory] } // DNS's code for success
	case has("hosts.toml"):
		name, effect = "retire registries", func() {
			node.files.registries = set.Without(node.files.registries, set.Without(node.files.registries, args[1:]...)...)
		}
	case slices.Contains(args, linked.PausedFile):
		effect = func() { err = map[bool]error{false: errors.New("exit status 1")}[node.podsPaused] }
	case has("ls -A"):
		effect = func() { output = map[bool]string{true: volume.claimFolder}[slices.Contains(args, volume.claimFolder)] }
	case has("images -o json"):
		effect = func() {
			var images []inputs
			for tag, id := range volume.images {
				images = append(images, inputs{"ID": id, "RepoTags": list(tag)})
			}
			output = encode(inputs{"Images": images})
		}
	case has("images rm") || has("docker rmi") || has("still lists it"):
		name, effect = "untag", func() { delete(volume.images, action) }
	default:
		f.must(fmt.Errorf("an unknown script: %s", script))
	}
	failure := f.call(cmp.Or(name, "shell on "+machine), name != "", func() error {
		if node, volume = f.nodes[machine], f.volumes[machine]; f.state(machine) != job.Running {
			return fmt.Errorf("%s does not run", machine)
		}
		effect()
		return nil
	})
	return output, cmp.Or(failure, err)
}

// feed takes an archive with an image, or else with a node configuration.
func (f *fake) feed(machine, script string, archive []byte) error {
	return f.change("feed "+machine, func() error {
		if f.state(machine) != job.Running {
			return fmt.Errorf("%s does not run", machine)
		}
		contents, entries := map[string]string{}, tar.NewReader(bytes.NewReader(archive))
		for header, err := entries.Next(); err == nil; header, err = entries.Next() {
			content, _ := io.ReadAll(entries)
			contents[header.Name] = string(content)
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
		for _, tag := range manifest[0].RepoTags {
			volume.images[tag] = "sha256:" + manifest[0].Config
		}
		return err
	})
}

func imageID(content string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))) }

func imageArchive(id string) string {
	var archive strings.Builder
	entries, name := tar.NewWriter(&archive), strings.TrimPrefix(id, "sha256:")
	for _, entry := range [][2]string{{name, "{}"}, {"manifest.json", encode(list(inputs{"Config": name}))}} {
		_ = entries.WriteHeader(&tar.Header{Name: entry[0], Size: int64(len(entry[1]))})
		_, _ = io.WriteString(entries, entry[1])
	}
	_ = entries.Close()
	return archive.String()
}
