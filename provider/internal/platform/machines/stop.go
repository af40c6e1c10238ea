package machines

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
)

// Stop stops the worker nodes first, because their pods may need the control plane while they finish.
func (c *containers) Stop(ctx context.Context) error {
	if err := c.stopNodes(ctx, func(n config.Node) bool { return !n.ControlPlane }); err != nil {
		return err
	}
	return c.stopNodes(ctx, func(n config.Node) bool { return n.ControlPlane })
}

// stopNodes stops the chosen nodes that are running, all at the same time.
func (c *containers) stopNodes(ctx context.Context, chosen func(config.Node) bool) error {
	var group errgroup.Group
	for _, n := range c.Nodes {
		machine := c.Machine(n)
		if chosen(n) && c.State(machine) == job.Running {
			group.Go(func() error { return c.stopNode(ctx, machine) })
		}
	}
	return group.Wait()
}

// stopNode stops a node's pods, saves their data outside the volume, and stops the node's container.
func (c *containers) stopNode(ctx context.Context, machine string) error {
	if c.HasKubernetes() {
		if err := c.stopPods(ctx, machine); err != nil {
			// The node's own shutdown still signals every process, only in no particular order.
			c.log.Notef("stopping the pods of %s: %v", machine, err)
		} else if err := c.Volumes().saveHostPaths(ctx, machine); err != nil {
			return err
		}
	}

	c.log.Notef("stopping the container %s", machine)
	return c.client.Stop(ctx, machine, MaxGraceSeconds)
}

// stopPods stops a node's kubelet, and then the containers of all its pods.
func (c *containers) stopPods(ctx context.Context, machine string) error {
	// A node that is out of memory may never answer.
	ctx, cancel := context.WithTimeout(ctx, 3*MaxGraceSeconds*time.Second)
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

// statelessContainers are the containers of kube-system that have nothing to flush. They get no grace period, which
// they would only spend waiting for their clients.
var statelessContainers = []string{
	"coredns",
	"kindnet-cni",
	"kube-apiserver",
	"kube-controller-manager",
	"kube-proxy",
	"kube-scheduler",
	"storage-provisioner",
}

// stopOrder returns the waves in which a node's containers stop: the workloads with their own grace period, then the
// stateless system containers at once, then etcd.
func stopOrder(running []PodContainer) [][]PodContainer {
	var workloads, stateless, etcd []PodContainer
	for _, one := range running {
		isSystem := one.namespace == metav1.NamespaceSystem
		switch {
		case isSystem && slices.Contains(statelessContainers, one.name):
			one.grace = 0
			stateless = append(stateless, one)
		case isSystem && one.name == "etcd":
			one.grace = MaxGraceSeconds
			etcd = append(etcd, one)
		default:
			workloads = append(workloads, one)
		}
	}
	return [][]PodContainer{workloads, stateless, etcd}
}
