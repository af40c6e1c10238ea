package machines

import (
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

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kubeconfig"
)

// A node's volume holds only its /var. Files that were added elsewhere, such as a hostPath volume under /mnt, live in
// the node's container. To reach the next container, they are packed into an archive in the volume.

// packedFiles is the path of that archive.
const packedFiles = "/var/pulumi-minikube-files.tar"

// nodeCAFile is where a node has the cluster's CA certificate.
const nodeCAFile = vmpath.GuestKubernetesCertsDir + "/ca.crt"

// notPacked matches the paths that stay out of the archive: /var, and the folders that every boot fills anew.
var notPacked = regexp.MustCompile(`^/(dev|proc|run|sys|tmp|var)(/|$)`)

// packingLabel holds the cluster's name on a temporary image of a node's container. Such an image has the node's keys
// in it, so it must be found and removed even after it has lost its name.
const packingLabel = "minikube.pulumi.com/packing"

// packingImage returns the name of the temporary image of a node's container.
func packingImage(machine string) string { return "minikube.invalid/packing:" + machine }

//go:embed pack.sh
var packScript string

// pack writes the files that were added to a node's container to packedFiles.
func (v *Volumes) pack(ctx context.Context, machine string) error {
	v.log.Status("Saving the files of the node " + machine)
	task := container.Task{Volumes: []string{machine + ":/var"}, Command: container.Bash(packScript, packedFiles)}
	if err := v.runOnAddedFiles(ctx, machine, task); err != nil {
		return fmt.Errorf("saving the files of the node %s: %w", machine, err)
	}
	return nil
}

// Packed reports whether a node's volume holds the archive of its previous container's files.
func (v *Volumes) Packed(ctx context.Context, machine string) (bool, error) {
	output, err := v.readVolume(ctx, machine, `test ! -e "$1" || echo packed`, packedFiles)
	return output != "", err
}

// runOnAddedFiles runs a task in a temporary image of a node's container, with the paths of the added files as its
// standard input. The container itself would not do: nothing can run in a stopped one, and a running one has the host's
// folders mounted.
func (v *Volumes) runOnAddedFiles(ctx context.Context, machine string, task container.Task) error {
	if err := v.RemoveTemporary(ctx); err != nil {
		return err
	}
	images := v.client.Images()
	added, err := images.Added(ctx, machine)
	if err != nil {
		return err
	}
	added = slices.DeleteFunc(added, notPacked.MatchString)

	label := packingLabel + "=" + v.Name
	if err := images.Commit(ctx, machine, packingImage(machine), label); err != nil {
		return err
	}

	task.Name = TaskOf(machine)
	task.Image = packingImage(machine)
	task.Privileged = true
	task.Input = strings.NewReader(strings.Join(added, "\n"))
	_, taskErr := v.client.Run(ctx, task)

	// The image is removed even if the task failed.
	deleteErr := images.Delete(ctx, "label="+label)
	if taskErr != nil {
		return taskErr
	}
	return deleteErr
}

// RemoveTemporary removes the tasks and the temporary images that an interrupted operation has left. Such a task may
// still be running.
func (v *Volumes) RemoveTemporary(ctx context.Context) error {
	if err := v.removeTasks(ctx); err != nil {
		return err
	}
	return v.client.Images().Delete(ctx,
		"label="+packingLabel+"="+v.Name,
		"reference="+packingImage(v.Name),
		"reference="+packingImage(v.Name+"-m[0-9][0-9]"),
	)
}

//go:embed unpack.sh
var unpackScript string

// unpack extracts packedFiles into a node's new container.
func (v *Volumes) unpack(ctx context.Context, n config.Node) error {
	machine := v.Machine(n)
	var kubeletAccess []byte
	if !n.ControlPlane && v.HasKubernetes() {
		var err error
		kubeletAccess, err = v.kubeletKubeconfig()
		if err != nil {
			return err
		}
	}

	if _, err := v.Shell(ctx, machine, unpackScript, packedFiles, string(kubeletAccess)); err != nil {
		return err
	}
	if !v.HasKubernetes() {
		return nil
	}
	return v.KeepHostPaths(ctx, machine)
}

// kubeletKubeconfig returns a kubeconfig for a worker node's kubelet, in case the node's own was lost with its
// container. The credentials that it names are in the volume.
func (v *Volumes) kubeletKubeconfig() ([]byte, error) {
	const certificateAndKey = "/var/lib/kubelet/pki/kubelet-client-current.pem"
	server := "https://" + net.JoinHostPort(constants.ControlPlaneAlias, strconv.Itoa(v.Config.Nodes[0].Port))
	return kubeconfig.WithPaths("kubelet", server, nodeCAFile, certificateAndKey, certificateAndKey)
}

// RemovePackedFiles removes the archive from a node that has been started since Recreate, and so no longer needs it.
func (v *Volumes) RemovePackedFiles(ctx context.Context, machine string) error {
	_, err := v.Shell(ctx, machine, `rm -f "$1" "$1.new"`, packedFiles)
	return err
}
