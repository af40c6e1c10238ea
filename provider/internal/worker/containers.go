package worker

import (
	"context"
	"strconv"

	"k8s.io/minikube/pkg/drivers/kic"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
)

// amendment returns what a node's container gets beyond minikube's own settings.
func amendment(j job.Job) func(*kic.Config) error {
	return func(node *kic.Config) error {
		if j.LimitCPUs && node.CPU > 0 {
			node.ExtraArgs = append(node.ExtraArgs, "--cpus="+strconv.Itoa(node.CPU))
		}
		if node.MachineName == node.ClusterName {
			return nil
		}
		claims, err := machines.ClaimsMount(context.Background(), container.Client{Program: node.OCIBinary, Rootless: forcedRootless()}, node.ClusterName)
		node.ExtraArgs = append(node.ExtraArgs, claims)
		return err
	}
}
