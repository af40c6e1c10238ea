package machines

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/vmpath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kubeconfig"
)

// A node's volume is its /var. What was added to the node elsewhere, such as a hostPath volume under
// /mnt, lies in its container, and reaches the next one through an archive in the volume.
const packedFiles = "/var/pulumi-minikube-files.tar"

const nodeAuthority = vmpath.GuestKubernetesCertsDir + "/ca.crt"

// fleeting matches what a boot makes anew.
var fleeting = regexp.MustCompile(`^/(dev|proc|run|sys|tmp|var)(/|$)`)

//go:embed pack.sh
var packScript string

func (c *Volumes) pack(ctx context.Context, machine string) error {
	c.log.Status("Saving the files of the node " + machine)
	if err := c.readAdded(ctx, machine, container.Task{Volumes: []string{machine + ":/var"}, Command: container.Bash(packScript, packedFiles)}); err != nil {
		return fmt.Errorf("saving the files of the node %s: %w", machine, err)
	}
	return nil
}

// Packed reports whether a node's volume has the files of its last container.
func (c *Volumes) Packed(ctx context.Context, machine string) (bool, error) {
	said, err := c.lookInto(ctx, machine, `test ! -e "$1" || echo packed`, packedFiles)
	return said != "", err
}

// readAdded runs a task on a copy of the container's files, with the paths of the added ones as its
// input. Nothing can run in a stopped container, and a running one has folders of the host in it.
func (c *Volumes) readAdded(ctx context.Context, machine string, task container.Task) error {
	if err := c.RemoveTemporary(ctx); err != nil {
		return err
	}
	added, err := c.client.Images().Added(ctx, machine)
	if err != nil {
		return err
	}
	if err := c.client.Images().Commit(ctx, machine, packingImage(machine), packingLabel+"="+c.Name); err != nil {
		return err
	}
	task.Name, task.Image, task.Privileged = TaskOf(machine), packingImage(machine), true
	task.Input = strings.NewReader(strings.Join(slices.DeleteFunc(added, fleeting.MatchString), "\n"))
	_, err = c.client.Run(ctx, task)
	return cmp.Or(err, c.client.Images().Delete(ctx, "label="+packingLabel+"="+c.Name))
}

func packingImage(machine string) string { return "minikube.invalid/packing:" + machine }

// packingLabel finds such an image, with the node's keys in it, also once it has lost its name.
const packingLabel = "minikube.pulumi.com/packing"

// RemoveTemporary removes what an interrupted reading of a node's files has left. Its task may still run.
func (c *Volumes) RemoveTemporary(ctx context.Context) error {
	if err := c.discardTasks(ctx); err != nil {
		return err
	}
	return c.client.Images().Delete(ctx, "label="+packingLabel+"="+c.Name, "reference="+packingImage(c.Name), "reference="+packingImage(c.Name+"-m[0-9][0-9]"))
}

//go:embed unpack.sh
var unpackScript string

func (c *Volumes) unpack(ctx context.Context, n config.Node) error {
	var kubeletAccess string
	if !n.ControlPlane && c.HasKubernetes() {
		const identity = "/var/lib/kubelet/pki/kubelet-client-current.pem"
		server := "https://" + net.JoinHostPort(constants.ControlPlaneAlias, strconv.Itoa(c.Config.Nodes[0].Port))
		data, err := kubeconfig.WithPaths("kubelet", server, nodeAuthority, identity, identity)
		if err != nil {
			return err
		}
		kubeletAccess = string(data)
	}
	if _, err := c.Shell(ctx, c.Machine(n), unpackScript, packedFiles, kubeletAccess); err != nil || !c.HasKubernetes() {
		return err
	}
	return c.KeepHostPaths(ctx, c.Machine(n))
}

// RemovePackedFiles clears what a remake left on a node that has been started since.
func (c *Volumes) RemovePackedFiles(ctx context.Context, machine string) error {
	_, err := c.Shell(ctx, machine, `rm -f "$1" "$1.new"`, packedFiles)
	return err
}

// lookInto runs a script that reads a node's volume, whether the node runs or not.
func (c *Volumes) lookInto(ctx context.Context, machine, script string, args ...string) (string, error) {
	return c.onVolume(ctx, machine, "ro", script, args...)
}

func (c *Volumes) onVolume(ctx context.Context, machine, mode, script string, args ...string) (string, error) {
	if c.State(machine) == job.Running {
		return c.Shell(ctx, machine, script, args...)
	}
	return c.client.Run(ctx, container.Task{Image: c.KicBaseImage, Volumes: []string{machine + ":/var:" + mode}, Command: container.Bash(script, args...)})
}
