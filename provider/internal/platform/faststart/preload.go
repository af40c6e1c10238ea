package faststart

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/spf13/viper"
	"k8s.io/minikube/pkg/drivers/kic"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/download"
	"k8s.io/minikube/pkg/minikube/localpath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// stagingFolder is where the preload is unpacked on the node's volume, until the node adopts it.
const stagingFolder = "/var/.pulumi-minikube-preload"

//go:embed preload.sh
var preloadScript string

// preload is minikube's archive of images and programs for a new node. minikube would unpack it before the node boots,
// and we unpack it during the boot. This code runs under the lock of minikube's log, so it must not log.
type preload struct {
	machine, archive string
	node             kic.Config
}

// findPreload returns the preload that minikube is about to unpack for a machine, and fails if there is none.
func findPreload(machine string) (*preload, error) {
	saved, err := os.ReadFile(filepath.Join(localpath.MachinePath(machine), home.ConfigFile))
	if err != nil {
		return nil, err
	}
	var host struct {
		Driver struct{ NodeConfig kic.Config }
	}
	if err := json.Unmarshal(saved, &host); err != nil {
		return nil, err
	}

	node := host.Driver.NodeConfig
	archive := download.TarballPath(node.KubernetesVersion, node.ContainerRuntime)
	wanted := viper.GetBool("preload") && !viper.GetBool("no-kubernetes")
	if !wanted || !home.Exists(archive) {
		return nil, errors.New("there is no preload to unpack")
	}
	return &preload{machine: machine, archive: archive, node: node}, nil
}

// canUnpackDuringBoot reports whether the shortcut is safe for the node. extraMounts are the node's mounts beyond
// minikube's own.
func (p *preload) canUnpackDuringBoot(extraMounts []options.HostMount) bool {
	// minikube restarts containerd at a known point, and unpacks the preload itself on a first node that lacks it then.
	isFirstNode := p.machine == p.node.ClusterName
	if p.node.ContainerRuntime != constants.Containerd || !isFirstNode {
		return false
	}

	// Adopting the preload removes and writes folders in /var, none of which may be the host's.
	inVar := func(nodePath string) bool { return options.Within(path.Clean(nodePath), "/var") }
	if slices.ContainsFunc(p.node.Mounts, func(mount oci.Mount) bool { return inVar(mount.ContainerPath) }) {
		return false
	}
	return !slices.ContainsFunc(extraMounts, func(mount options.HostMount) bool { return inVar(mount.NodePath) })
}

// unpack fills the staging folder, from a container of its own that has the node's volume.
func (p *preload) unpack(docker container.Client) error {
	ctx, cancel := context.WithTimeout(context.Background(), viper.GetDuration("wait-timeout"))
	defer cancel()
	task := container.Task{
		Name:    machines.TaskOf(p.machine),
		Image:   p.node.ImageDigest,
		Volumes: []string{p.machine + ":/var"},
	}

	// Mounting the archive is faster than streaming it.
	if docker.SharesPaths(ctx) {
		task.File = p.archive
		task.Command = container.Bash(preloadScript, "unpack", stagingFolder, "/file")
		return docker.RunUntilOutput(ctx, task)
	}

	archive, err := os.Open(p.archive)
	if err != nil {
		return err
	}
	defer archive.Close()
	task.Input = archive
	task.Command = container.Bash(preloadScript, "unpack", stagingFolder, "-")
	return docker.RunUntilOutput(ctx, task)
}

// beginPreload starts to unpack the preload in the background, and has minikube skip its own unpacking.
func (w *Worker) beginPreload() {
	p, err := findPreload(w.Node.Machine())
	if err != nil || !p.canUnpackDuringBoot(w.Mounts) {
		return
	}
	unpacked := make(chan error, 1)
	go func() { unpacked <- p.unpack(w.Docker) }()
	w.unpacked = unpacked
	w.SkipPreload()
}

// adoptPreload waits until the preload is unpacked, and moves it into place on the node.
func (w *Worker) adoptPreload() {
	if w.unpacked == nil {
		return
	}
	// After any failure, minikube finds no images and unpacks them itself.
	if err := <-w.unpacked; err == nil {
		_ = w.Node.Run(preloadScript, "adopt", stagingFolder)
	}
	_ = w.Node.Run(`rm -rf ` + stagingFolder)
	w.unpacked = nil
}
