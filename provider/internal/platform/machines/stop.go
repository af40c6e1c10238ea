package machines

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

func (c *containers) Stop(ctx context.Context) error {
	// Pods on workers may need the control plane while they finish.
	for _, controlPlanes := range []bool{false, true} {
		var group errgroup.Group
		for _, n := range c.Nodes {
			if machine := c.Machine(n); n.ControlPlane == controlPlanes && c.State(machine) == job.Running {
				group.Go(func() error { return c.stop(ctx, machine) })
			}
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (c *containers) stop(ctx context.Context, machine string) error {
	if c.HasKubernetes() {
		// If this fails the node's own shutdown still signals every process, only with less order.
		if err := c.stopPods(ctx, machine); err != nil {
			c.log.Notef("stopping the pods of %s: %v", machine, err)
		} else if err := c.Volumes().saveHostPaths(ctx, machine); err != nil {
			return err
		}
	}
	c.log.Notef("stopping the container %s", machine)
	return c.client.Stop(ctx, machine, MaxGrace)
}

func (c *containers) stopPods(ctx context.Context, machine string) error {
	ctx, cancel := context.WithTimeout(ctx, 3*MaxGrace*time.Second) // a node that lacks memory may never answer
	defer cancel()
	listing, err := c.Shell(ctx, machine, "systemctl stop kubelet; "+Crictl+" ps -o json")
	if err != nil {
		return err
	}
	running, err := ParsePodContainers(listing)
	if err != nil {
		return err
	}
	return StopPodContainers(ctx, c, machine, stopOrder(running)...)
}

// statelessContainers of kube-system have nothing to flush, but linger for their clients' sake.
var statelessContainers = []string{
	"coredns", "kindnet-cni", "kube-apiserver", "kube-controller-manager", "kube-proxy", "kube-scheduler", "storage-provisioner",
}

// stopOrder returns the waves in which a node's containers stop: the workloads with their own grace period, then the
// stateless system containers at once, then etcd.
func stopOrder(running []PodContainer) [][]PodContainer {
	var workloads, stateless, etcd []PodContainer
	for _, one := range running {
		system := one.namespace == metav1.NamespaceSystem
		switch {
		case system && slices.Contains(statelessContainers, one.name):
			one.grace = 0
			stateless = append(stateless, one)
		case system && one.name == "etcd":
			one.grace = MaxGrace
			etcd = append(etcd, one)
		default:
			workloads = append(workloads, one)
		}
	}
	return [][]PodContainer{workloads, stateless, etcd}
}
