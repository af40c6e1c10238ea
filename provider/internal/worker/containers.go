package worker

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"k8s.io/minikube/pkg/drivers/kic"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/out"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// amendContainer adds our own settings to a node's container, before minikube creates it.
func amendContainer(j job.Job, node *kic.Config) error {
	ctx := context.Background()
	client := engineClient(node.OCIBinary)

	if j.LimitCPUs && node.CPU > 0 && linked.IgnoresCPUs() {
		limitCPUs(ctx, client, node)
	}

	known := addressesInHome(j.Profile, node.MachineName)
	if j.BalancerRange != nil {
		known.reserved = append(known.reserved, j.BalancerRange.Range())
	}
	// If this fails, the plugin later finds the node on the wrong network, and reports that.
	if err := joinNetwork(ctx, client, node, known); err != nil {
		out.WarningT("Can't inspect the node's network: {{.error}}", out.V{"error": err})
	}

	if err := addMounts(ctx, client, node, j.Mounts.Mounts()); err != nil {
		return err
	}

	isFirstNode := node.MachineName == node.ClusterName
	if !isFirstNode {
		claimsMount := machines.ClaimsMount(ctx, client, node.ClusterName, node.ImageDigest)
		node.ExtraArgs = append(node.ExtraArgs, claimsMount...)
	}
	if isFirstNode && j.APIPort != 0 {
		linked.FixAPIPort(node, j.APIPort)
		node.ExtraArgs = append(node.ExtraArgs, "--label", machines.APIPortLabel+"="+strconv.Itoa(j.APIPort))
	}
	return nil
}

// addMounts gives the container the mounts of the input mounts. It names their sources, and that of mountString, as the
// engine's host knows them.
func addMounts(ctx context.Context, client container.Client, node *kic.Config, mounts []options.HostMount) error {
	caller, err := client.Caller(ctx)
	if err != nil {
		return err
	}
	for i, mount := range node.Mounts {
		node.Mounts[i].HostPath, err = caller.EnginePath(mount.HostPath)
		if err != nil {
			return fmt.Errorf("%s: %w", options.MountString, err)
		}
	}
	for _, mount := range mounts {
		source, err := caller.EnginePath(mount.HostPath)
		if err != nil {
			return fmt.Errorf("%s: %w", options.Mounts, err)
		}
		node.ExtraArgs = append(node.ExtraArgs, "--mount="+container.Bind(source, mount.NodePath, mount.ReadOnly))
	}
	return nil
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
	return container.Client{
		Program:   program,
		Rootless:  os.Getenv(constants.MinikubeRootlessEnv) == "true",
		Enclosure: container.ThisEnclosure(),
	}
}
