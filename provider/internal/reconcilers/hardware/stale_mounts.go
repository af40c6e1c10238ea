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

// gone is what inodes.sh prints in place of a number.
const gone = "gone"

// findings say how the mounts of the running nodes stand.
type findings struct {
	// stale has the node paths that a restart would renew.
	stale []string
	// doubts are sentences about the mounts that are not known to work, and that a restart would not mend.
	doubts []string
}

// recent holds findings by the observation of the machines, since an update plans a dozen times on a few of those.
var recent = cache.NewExpiring()

func examineOnce(ctx context.Context, c *observe.Cluster) findings {
	if known, found := recent.Get(c.Machines); found {
		return known.(findings)
	}
	result := examine(ctx, c)
	recent.Set(c.Machines, result, time.Minute)
	return result
}

// bindMounts returns those of the inputs mounts and mountString.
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

// suspect is a mount with the inode that each running node has for it.
type suspect struct {
	options.HostMount
	inodes []string
}

func (s suspect) everyNodeHas(inode string) bool {
	return !slices.ContainsFunc(s.inodes, func(other string) bool { return other != inode })
}

func examine(ctx context.Context, c *observe.Cluster) (result findings) {
	all, err := askNodes(ctx, c, bindMounts(c))
	if err != nil {
		return findings{doubts: []string{fmt.Sprintf("The nodes can't tell whether their mounts work: %v", err)}}
	}
	var suspects []suspect
	for _, mount := range all {
		if !c.Machines.Traits().Local {
			suspects = append(suspects, mount)
			continue
		}
		// A node that shows the host's own inode number has the right file, which spares most hosts the container.
		info, err := os.Stat(mount.HostPath)
		if err != nil {
			result.doubts = append(result.doubts, fmt.Sprintf("The mount at %s has no source: %v", mount.NodePath, err))
		} else if !mount.everyNodeHas(inodeOf(info)) {
			suspects = append(suspects, mount)
		}
	}
	if len(suspects) == 0 {
		return result
	}

	fresh, err := askNewContainer(ctx, c, suspects)
	if err != nil {
		result.doubts = append(result.doubts, fmt.Sprintf("The nodes' mounts may show old content: %v", err))
		return result
	}
	for i, mount := range suspects {
		if fresh[i] == gone {
			doubt := fmt.Sprintf("The engine can't read %s, which is mounted at %s", mount.HostPath, mount.NodePath)
			result.doubts = append(result.doubts, doubt)
		} else if !mount.everyNodeHas(fresh[i]) {
			result.stale = append(result.stale, mount.NodePath)
		}
	}
	return result
}

func askNodes(ctx context.Context, c *observe.Cluster, mounts []options.HostMount) ([]suspect, error) {
	ctx, cancel := context.WithTimeout(ctx, container.QueryTimeout)
	defer cancel()

	var all []suspect
	var paths []string
	for _, mount := range mounts {
		all = append(all, suspect{HostMount: mount})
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
			all[i].inodes = append(all[i].inodes, inode)
		}
	}
	return all, nil
}

// askNewContainer returns the inodes that a start would give the nodes.
func askNewContainer(ctx context.Context, c *observe.Cluster, mounts []suspect) ([]string, error) {
	engine := c.Machines.Engine()
	nodes, err := engine.Named(ctx, regexp.QuoteMeta(c.Name))
	if err != nil {
		return nil, err
	}
	if nodes[c.Name] == nil {
		return nil, fmt.Errorf("the container of the node %s is gone", c.Name)
	}
	var binds, paths []string
	for i, mount := range mounts {
		path := fmt.Sprint("/mnt/", i)
		paths = append(paths, path)
		binds = append(binds, container.Bind(mount.HostPath, path, true))
	}
	printed, err := engine.RunWithBinds(ctx, nodes[c.Name].Image, binds, container.Bash(inodesScript, paths...))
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
