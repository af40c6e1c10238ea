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

// preload fills a new node's volume while the node boots, where minikube would do so first.
// It runs under the log's lock, so it must not log.
type preload struct {
	machine, archive string
	node             kic.Config
}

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
	if !viper.GetBool("preload") || viper.GetBool("no-kubernetes") || !home.Exists(archive) {
		return nil, errors.New("there is no preload to unpack")
	}
	return &preload{machine: machine, archive: archive, node: node}, nil
}

// overlaps reports whether the node may boot meanwhile. minikube restarts containerd at a known point,
// and unpacks the preload itself on a first node that still lacks it. The adoption must meet no folder of the host.
func (p *preload) overlaps(further []options.HostMount) bool {
	inVar := func(nodePath string) bool { return options.Within(path.Clean(nodePath), "/var") }
	return p.node.ContainerRuntime == constants.Containerd && p.machine == p.node.ClusterName &&
		!slices.ContainsFunc(p.node.Mounts, func(mount oci.Mount) bool { return inVar(mount.ContainerPath) }) &&
		!slices.ContainsFunc(further, func(mount options.HostMount) bool { return inVar(mount.NodePath) })
}

const asideFolder = "/var/.pulumi-minikube-preload"

//go:embed preload.sh
var preloadScript string

func (p *preload) unpack() error {
	ctx, cancel := context.WithTimeout(context.Background(), viper.GetDuration("wait-timeout"))
	defer cancel()
	return container.Client{Program: oci.Docker}.RunUntilOutput(ctx, container.Task{
		Name: machines.TaskOf(p.machine), Image: p.node.ImageDigest, File: p.archive, Volumes: []string{p.machine + ":/var"},
		Command: container.Bash(preloadScript, "unpack", asideFolder),
	})
}

func (w *Worker) beginPreload() {
	p, err := findPreload(w.Node.Machine())
	if err != nil || !p.overlaps(w.Mounts) {
		return
	}
	unpacked := make(chan error, 1)
	go func() { unpacked <- p.unpack() }()
	w.unpacked = unpacked
	w.SkipPreload()
}

func (w *Worker) adoptPreload() {
	if w.unpacked == nil {
		return
	}
	// After any failure, minikube finds no images and unpacks them itself.
	if err := <-w.unpacked; err == nil {
		_ = w.Node.Run(preloadScript, "adopt", asideFolder)
	}
	_ = w.Node.Run(`rm -rf ` + asideFolder)
	w.unpacked = nil
}
