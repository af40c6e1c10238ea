package worker

import (
	"context"
	"strconv"

	"k8s.io/minikube/pkg/drivers/kic"
	"k8s.io/minikube/pkg/minikube/out"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// amendment returns what a node's container gets beyond minikube's own settings.
func amendment(j job.Job) func(*kic.Config) {
	return func(node *kic.Config) {
		ctx, client := context.Background(), container.Client{Program: node.OCIBinary, Rootless: forcedRootless()}
		if j.LimitCPUs && node.CPU > 0 && linked.IgnoresCPUs() {
			if err := client.CheckCPULimit(ctx); err != nil {
				out.WarningT("{{.error}}", out.V{"error": err})
			} else {
				node.ExtraArgs = append(node.ExtraArgs, "--cpus="+strconv.Itoa(node.CPU))
			}
		}
		// After a failure, the plugin finds the node on the wrong network, and says so.
		if err := joinNetwork(ctx, client, node, firstAddressOf(j.Profile)); err != nil {
			out.WarningT("Can't inspect the node's network: {{.error}}", out.V{"error": err})
		}
		for _, mount := range j.Mounts.Mounts() {
			node.ExtraArgs = append(node.ExtraArgs, "--mount="+container.Bind(mount.HostPath, mount.NodePath, mount.ReadOnly))
		}
		if node.MachineName != node.ClusterName {
			node.ExtraArgs = append(node.ExtraArgs, machines.ClaimsMount(ctx, client, node.ClusterName, node.ImageDigest)...)
		}
	}
}
