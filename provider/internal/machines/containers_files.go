package machines

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/vmpath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kubeconfig"
)

// A node's volume is its /var. What was added to the node elsewhere, such as a hostPath volume under
// /mnt, lies in its container, and reaches the next one through an archive in the volume.
const packedFiles = "/var/pulumi-minikube-files.tar"

const nodeAuthority = vmpath.GuestKubernetesCertsDir + "/ca.crt"

// fleeting matches what a boot makes anew.
var fleeting = regexp.MustCompile(`^/(dev|proc|run|sys|tmp|var)(/|$)`)

const packScript = `umask 077; trap 'rm -f "$1.new"' EXIT
tar --create --file "$1.new" --xattrs --numeric-owner --ignore-failed-read --directory / --verbatim-files-from --files-from - &&
  sync "$1.new" && mv "$1.new" "$1"`

func (c *containers) pack(ctx context.Context, machine string) error {
	c.log.Status("Saving the files of the node " + machine)
	if err := c.readAdded(ctx, machine, container.Task{Volumes: []string{machine + ":/var"}, Command: bash(packScript, packedFiles)}); err != nil {
		return fmt.Errorf("saving the files of the node %s: %w", machine, err)
	}
	c.Record.Packing, c.Record.Packed = "", append(c.Record.Packed, machine)
	return c.SaveRecord()
}

// readAdded runs a task on a copy of the container's files, with the paths of the added ones as its
// input. Nothing can run in a stopped container, and a running one has folders of the host in it.
func (c *containers) readAdded(ctx context.Context, machine string, task container.Task) error {
	if err := c.dropPackingImages(ctx); err != nil {
		return err
	}
	c.Record.Packing = machine
	if err := c.SaveRecord(); err != nil {
		return err
	}
	added, err := c.client.Added(ctx, machine)
	if err != nil {
		return err
	}
	if err := c.client.Commit(ctx, machine, packingImage(machine), packingLabel+"="+c.Name); err != nil {
		return err
	}
	task.Name, task.Image, task.Privileged = TaskOf(machine), packingImage(machine), true
	task.Input = strings.NewReader(strings.Join(slices.DeleteFunc(added, fleeting.MatchString), "\n"))
	_, err = c.client.Run(ctx, task)
	return cmp.Or(err, c.client.RemoveImages(ctx, packingLabel+"="+c.Name))
}

func packingImage(machine string) string { return "minikube.invalid/packing:" + machine }

// packingLabel finds such an image, with the node's keys in it, also once it has lost its name.
const packingLabel = "minikube.pulumi.com/packing"

// dropPackingImages is for what an interrupted run has left. Its task may still run.
func (c *containers) dropPackingImages(ctx context.Context) error {
	if err := c.discardTasks(ctx); err != nil {
		return err
	}
	if c.Record.Packing != "" { // release 0.1.0 set no label
		if err := c.client.RemoveImage(ctx, packingImage(c.Record.Packing)); err != nil {
			return err
		}
	}
	return c.client.RemoveImages(ctx, packingLabel+"="+c.Name)
}

// unpackScript writes beneath the node's mounts, so never into a folder of the host, and leaves what
// the new container has of its own. A worker that comes without its kubelet's kubeconfig gets $2.
const unpackScript = `set -e
if [[ -e $1 ]]; then
  unshare --mount bash -ec 'root=$(mktemp -d -p /run); mount --bind / "$root"
    tar --extract --file "$1" --xattrs --xattrs-include="*" --numeric-owner --skip-old-files --directory "$root"' bash "$1"
fi
if [[ -n $2 && ! -e /etc/kubernetes/kubelet.conf ]]; then
  mkdir -p /etc/kubernetes/manifests && (umask 077 && echo "$2" >/etc/kubernetes/kubelet.conf)
fi`

func (c *containers) unpack(ctx context.Context, n config.Node) error {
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
	return c.GuardHostPaths(ctx, c.Machine(n))
}

func (c *containers) Tidy(ctx context.Context, machine string) error {
	_, err := c.Shell(ctx, machine, `rm -f "$1" "$1.new"`, packedFiles)
	return err
}
