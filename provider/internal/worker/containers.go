package worker

import (
	"context"
	"os"
	"strconv"

	"k8s.io/minikube/pkg/drivers/kic"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/out"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// amendContainer adds our own settings to a node's container, before minikube creates it.
func amendContainer(j job.Job, node *kic.Config) {
	ctx := context.Background()
	client := engineClient(node.OCIBinary)

	if j.LimitCPUs && node.CPU > 0 && linked.IgnoresCPUs() {
		limitCPUs(ctx, client, node)
	}

	// If this fails, the plugin later finds the node on the wrong network, and reports that.
	if err := joinNetwork(ctx, client, node, firstAddressOf(j.Profile)); err != nil {
		out.WarningT("Can't inspect the node's network: {{.error}}", out.V{"error": err})
	}

	for _, mount := range j.Mounts.Mounts() {
		bind := container.Bind(mount.HostPath, mount.NodePath, mount.ReadOnly)
		node.ExtraArgs = append(node.ExtraArgs, "--mount="+bind)
	}

	isFirstNode := node.MachineName == node.ClusterName
	if !isFirstNode {
		claimsMount := machines.ClaimsMount(ctx, client, node.ClusterName, node.ImageDigest)
		node.ExtraArgs = append(node.ExtraArgs, claimsMount...)
	}
}

// limitCPUs gives the container a CPU limit, or warns if the engine can't apply one.
func limitCPUs(ctx context.Context, client container.Client, node *kic.Config) {
	if err := client.CheckCPULimit(ctx); err != nil {
		out.WarningT("{{.error}}", out.V{"error": err})
		return
	}
	node.ExtraArgs = append(node.ExtraArgs, "--cpus="+strconv.Itoa(node.CPU))
}

// engineClient returns a client that runs docker or podman as minikube does. Call it only once minikube's command
// runs, since that sets the variable for rootless.
func engineClient(program string) container.Client {
	return container.Client{Program: program, Rootless: os.Getenv(constants.MinikubeRootlessEnv) == "true"}
}
