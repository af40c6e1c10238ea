package machines

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// hostPathsScript preserves what pods write to hostPath volumes outside /var. Without it, a node's /tmp would be lost
// at each stop, and its other folders with its container.
//
//go:embed hostpaths.sh
var hostPathsScript string

// memoryTrees are folders that live in memory, and so are emptied by each stop. The script never preserves them.
var memoryTrees = []string{"/dev/shm", "/run", "/var/lock", "/var/run"}

// systemTrees are paths that belong to one node's system. The script never preserves them either.
var systemTrees = []string{
	"/bin", "/boot", "/dev", "/kind", "/lib", "/lib64", "/proc", "/sbin", "/sys",
	"/home/docker/.ssh", "/opt/cni", "/root/.kube",
	"/etc/cni", "/etc/containerd", "/etc/crio", "/etc/docker", "/etc/hostname", "/etc/hosts", "/etc/kubernetes",
	"/etc/localtime", "/etc/machine-id", "/etc/resolv.conf", "/etc/ssh", "/etc/ssl", "/etc/systemd",
	"/usr/bin", "/usr/lib", "/usr/libexec", "/usr/local/bin", "/usr/local/lib", "/usr/sbin",
	"/usr/share/ca-certificates", "/usr/share/zoneinfo",
	"/var/lib/cni", "/var/lib/kubelet", "/var/lib/minikube/certs",
	"/var/log/containers", "/var/log/journal", "/var/log/pods", "/var/tmp/minikube",
}

// Transfer is an event that a node's data has to survive.
type Transfer int

// Each transfer loses at least what the one before it loses.
const (
	InStop         Transfer = iota // the node is stopped and started
	InNewContainer                 // the node gets a new container
	InSnapshot                     // the node is saved to a snapshot, and restored from it
)

// Loses reports whether the transfer would lose data at a host path.
//
// A pod that mounts a system folder directly is assumed to inspect the node, and not to store data. So only
// PersistentVolumes count there. The exception is a pod that mounts all of /, /etc or /usr, where it has room for files
// of its own, unless it is an agent that runs on every node.
func (t Transfer) Loses(used kube.HostPath) bool {
	volumeInMemory := used.Volume && isUnder(used.Path, memoryTrees...)
	volumeInSystem := used.Volume && isUnder(used.Path, systemTrees...) && !isUnder(used.Path, "/dev")
	mountsWholeTree := slices.Contains([]string{"/", "/etc", "/usr"}, used.Path) && !used.Agent

	switch t {
	case InNewContainer:
		return volumeInMemory
	case InSnapshot:
		return volumeInMemory || volumeInSystem || mountsWholeTree
	}
	return false
}

// isUnder reports whether a path is one of the trees, or lies inside one.
func isUnder(path string, trees ...string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return strings.HasPrefix(path+"/", tree+"/") })
}

// KeepHostPaths installs hostpaths.sh on a running node. From then on the node itself preserves what pods write outside
// its volume, whoever stops and starts it.
func (v *Volumes) KeepHostPaths(ctx context.Context, machine string) error {
	nodeConfig, err := v.NodeConfig()
	if err != nil {
		return err
	}

	skipped := slices.Concat(memoryTrees, systemTrees)
	for _, file := range nodeConfig.Files.Files() {
		skipped = append(skipped, file.Path)
	}
	for _, mount := range v.HostMounts(machine) {
		skipped = append(skipped, mount.NodePath)
	}

	args := append([]string{"guard", hostPathsScript}, skipped...)
	_, err = v.Shell(ctx, machine, hostPathsScript, args...)
	return err
}

// saveHostPaths archives the recorded host paths into the node's volume. The node's pods must have stopped.
func (v *Volumes) saveHostPaths(ctx context.Context, machine string) error {
	if len(v.Record.HostPaths) == 0 {
		return nil
	}

	const failed = "saving what pods keep outside the volume of the node %s: %w"
	if err := v.KeepHostPaths(ctx, machine); err != nil {
		return fmt.Errorf(failed, machine, err)
	}
	args := append([]string{"save"}, v.Record.HostPaths...)
	if _, err := v.Shell(ctx, machine, hostPathsScript, args...); err != nil {
		return fmt.Errorf(failed, machine, err)
	}
	return nil
}
