package machines

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// A node's own /tmp is gone at each stop, and the rest outside /var with its container. hostpaths.sh keeps what pods write there.

//go:embed hostpaths.sh
var hostPathsScript string

// memoryTrees are gone at each stop, and systemTrees belong to one node. Neither is ever carried.
var (
	memoryTrees = []string{"/dev/shm", "/run", "/var/lock", "/var/run"}
	systemTrees = []string{
		"/bin", "/boot", "/dev", "/kind", "/lib", "/lib64", "/proc", "/sbin", "/sys", "/home/docker/.ssh", "/opt/cni", "/root/.kube",
		"/etc/cni", "/etc/containerd", "/etc/crio", "/etc/docker", "/etc/hostname", "/etc/hosts", "/etc/kubernetes", "/etc/localtime", "/etc/machine-id",
		"/etc/resolv.conf", "/etc/ssh", "/etc/ssl", "/etc/systemd", "/usr/bin", "/usr/lib", "/usr/libexec", "/usr/local/bin", "/usr/local/lib", "/usr/sbin",
		"/usr/share/ca-certificates", "/usr/share/zoneinfo", "/var/lib/cni", "/var/lib/kubelet", "/var/lib/minikube/certs",
		"/var/log/containers", "/var/log/journal", "/var/log/pods", "/var/tmp/minikube",
	}
)

// Transfer is a way by which a node's data goes on.
type Transfer int

// Each keeps no more than the one before.
const (
	InStop Transfer = iota
	InNewContainer
	InSnapshot
)

// Loses reports whether the passage would drop data at the path. Pods that mount the system's folders
// do so to look at the node, unless they take all of one that has room for their own files.
func (p Transfer) Loses(used kube.HostPath) bool {
	in := func(trees ...string) bool {
		return slices.ContainsFunc(trees, func(tree string) bool { return strings.HasPrefix(used.Path+"/", tree+"/") })
	}
	whole := slices.Contains([]string{"/", "/etc", "/usr"}, used.Path)
	return p >= InNewContainer && used.Volume && in(memoryTrees...) ||
		p == InSnapshot && (used.Volume && in(systemTrees...) && !in("/dev") || whole && !used.Agent)
}

// KeepHostPaths has a running node keep what pods write outside its volume, however it is stopped and started.
func (c *Volumes) KeepHostPaths(ctx context.Context, machine string) error {
	nodeConfig, err := c.NodeConfig()
	if err != nil {
		return err
	}
	args := slices.Concat([]string{"guard", hostPathsScript}, memoryTrees, systemTrees)
	for _, file := range nodeConfig.Files.Files() {
		args = append(args, file.Path)
	}
	for _, mount := range c.HostMounts(machine) {
		args = append(args, mount.NodePath)
	}
	_, err = c.Shell(ctx, machine, hostPathsScript, args...)
	return err
}

// saveHostPaths is for a node whose pods have stopped.
func (c *Volumes) saveHostPaths(ctx context.Context, machine string) error {
	if len(c.Record.HostPaths) == 0 {
		return nil
	}
	err := c.KeepHostPaths(ctx, machine)
	if err == nil {
		_, err = c.Shell(ctx, machine, hostPathsScript, append([]string{"save"}, c.Record.HostPaths...)...)
	}
	if err != nil {
		return fmt.Errorf("saving what pods keep outside the volume of the node %s: %w", machine, err)
	}
	return nil
}
