package hardware

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/minikube/pkg/drivers/kic/oci"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// A bind mount follows its file and not the file's name, and only a start of the container looks the name up again.
// So a mount is stale when a container that starts now gets another inode than a node has. That needs no record of
// earlier starts, and compares two numbers of one kernel, also where the engine runs in a virtual machine.

//go:embed inodes.sh
var inodesScript string

// inodeGone is what inodes.sh prints in place of a number.
const inodeGone = "gone"

// mountReport says which mounts of the running nodes do not work.
type mountReport struct {
	// stale has the node paths that a restart would renew.
	stale []string
	// warnings are about the mounts that are not known to work, and that a restart would not fix.
	warnings []string
}

func (r *mountReport) warnf(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}

// mountReports has a report for each recent observation of the machines. An update plans a dozen times, on only a few
// of those.
var mountReports = cache.NewExpiring()

func cachedMountReport(ctx context.Context, c *observe.Cluster) mountReport {
	if cached, found := mountReports.Get(c.Machines); found {
		return cached.(mountReport)
	}
	report := inspectMounts(ctx, c)
	mountReports.Set(c.Machines, report, time.Minute)
	return report
}

// bindMounts returns the mounts that the inputs mounts and mountString have given the nodes.
func bindMounts(c *observe.Cluster) []options.HostMount {
	mounts := c.Record.Mounts.Mounts()
	shared, err := oci.ParseMountString(c.MountInUse())
	if err != nil || shared.HostPath == "" {
		return mounts
	}
	// The node lays a folder of its own over some paths, as do images built on minikube's. No restart changes that.
	if c.Site.Library.Covers(linked.BaseImageName, shared.ContainerPath) != "" {
		return mounts
	}
	return append(mounts, options.HostMount{HostPath: shared.HostPath, NodePath: shared.ContainerPath})
}

// observedMount is a mount with the inode that each running node has for it.
type observedMount struct {
	options.HostMount
	inodes []string
}

func (m observedMount) everyNodeHas(inode string) bool {
	return !slices.ContainsFunc(m.inodes, func(other string) bool { return other != inode })
}

// inspectMounts compares the inodes that the running nodes have with those that a restart would give them.
func inspectMounts(ctx context.Context, c *observe.Cluster) mountReport {
	var report mountReport
	observed, err := observeMounts(ctx, c, bindMounts(c))
	if err != nil {
		report.warnf("The nodes can't tell whether their mounts work: %v", err)
		return report
	}

	var suspects []observedMount
	for _, mount := range observed {
		if !c.Machines.Traits().Local {
			suspects = append(suspects, mount)
			continue
		}
		// A node that shows the host's own inode number has the right file. So most hosts need no new container.
		info, err := os.Stat(mount.HostPath)
		if err != nil {
			report.warnf("The mount at %s has no source: %v", mount.NodePath, err)
		} else if !mount.everyNodeHas(inodeOf(info)) {
			suspects = append(suspects, mount)
		}
	}
	if len(suspects) == 0 {
		return report
	}

	fresh, err := inodesInNewContainer(ctx, c, suspects)
	if err != nil {
		report.warnf("The nodes' mounts may show old content: %v", err)
		return report
	}
	for i, mount := range suspects {
		if fresh[i] == inodeGone {
			report.warnf("The engine can't read %s, which is mounted at %s", mount.HostPath, mount.NodePath)
		} else if !mount.everyNodeHas(fresh[i]) {
			report.stale = append(report.stale, mount.NodePath)
		}
	}
	return report
}

// observeMounts asks each running node for the inodes of the mounts.
func observeMounts(ctx context.Context, c *observe.Cluster, mounts []options.HostMount) ([]observedMount, error) {
	ctx, cancel := context.WithTimeout(ctx, container.QueryTimeout)
	defer cancel()

	var observed []observedMount
	var paths []string
	for _, mount := range mounts {
		observed = append(observed, observedMount{HostMount: mount})
		paths = append(paths, mount.NodePath)
	}

	for _, machine := range c.RunningMachines() {
		printed, err := c.Machines.Shell(ctx, machine, inodesScript, paths...)
		if err != nil {
			return nil, err
		}
		inodes, err := parseInodes(printed, len(paths))
		if err != nil {
			return nil, err
		}
		for i, inode := range inodes {
			observed[i].inodes = append(observed[i].inodes, inode)
		}
	}
	return observed, nil
}

// inodesInNewContainer returns the inodes that a start would give the nodes. It runs a temporary container with the
// same mounts, from the first node's image.
func inodesInNewContainer(ctx context.Context, c *observe.Cluster, mounts []observedMount) ([]string, error) {
	engine := c.Machines.Engine()
	containers, err := engine.Named(ctx, regexp.QuoteMeta(c.Name))
	if err != nil {
		return nil, err
	}
	firstNode := containers[c.Name]
	if firstNode == nil {
		return nil, fmt.Errorf("the container of the node %s is gone", c.Name)
	}

	var binds, paths []string
	for i, mount := range mounts {
		source, err := enginePath(ctx, c, mount.HostPath)
		if err != nil {
			return nil, err
		}
		path := fmt.Sprint("/mnt/", i)
		paths = append(paths, path)
		binds = append(binds, container.Bind(source, path, true))
	}
	printed, err := engine.RunWithBinds(ctx, firstNode.Image, binds, container.Bash(inodesScript, paths...))
	if err != nil {
		return nil, err
	}
	return parseInodes(printed, len(paths))
}

func parseInodes(printed string, count int) ([]string, error) {
	inodes := strings.Fields(printed)
	if len(inodes) != count {
		return nil, fmt.Errorf("asked for %d inode numbers, and got %q", count, printed)
	}
	return inodes, nil
}
