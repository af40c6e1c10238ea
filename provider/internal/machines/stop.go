package machines

import (
	"context"
	_ "embed"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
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

// maxGrace caps the seconds that a container gets between SIGTERM and SIGKILL.
const maxGrace = 30

//go:embed stop.sh
var stopScript string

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
	return c.client.Stop(ctx, machine, maxGrace)
}

func (c *containers) stopPods(ctx context.Context, machine string) error {
	ctx, cancel := context.WithTimeout(ctx, 3*maxGrace*time.Second) // a node that lacks memory may never answer
	defer cancel()
	listing, err := c.Shell(ctx, machine, "systemctl stop kubelet; "+Crictl+" ps -o json")
	if err != nil {
		return err
	}
	order, err := stopOrder(listing)
	if err == nil {
		_, err = c.Shell(ctx, machine, stopScript, order...)
	}
	return err
}

// statelessContainers of kube-system have nothing to flush, but linger for their clients' sake.
var statelessContainers = []string{
	"coredns", "kindnet-cni", "kube-apiserver", "kube-controller-manager", "kube-proxy", "kube-scheduler", "storage-provisioner",
}

// stopOrder turns crictl's listing into stopScript's arguments: workloads with their own grace
// period, then the stateless system containers at once, then etcd.
func stopOrder(listing string) ([]string, error) {
	var parsed struct {
		Containers []struct {
			ID                  string
			Labels, Annotations map[string]string
		}
	}
	if err := json.Unmarshal([]byte(listing), &parsed); err != nil {
		return nil, err
	}
	var workloads, stateless, etcd []string
	for _, listed := range parsed.Containers {
		grace, err := strconv.Atoi(listed.Annotations["io.kubernetes.pod.terminationGracePeriod"])
		if err != nil || grace > maxGrace {
			grace = maxGrace
		}
		system, name := listed.Labels["io.kubernetes.pod.namespace"] == "kube-system", listed.Labels["io.kubernetes.container.name"]
		switch {
		case system && slices.Contains(statelessContainers, name):
			stateless = append(stateless, "0:"+listed.ID)
		case system && name == "etcd":
			etcd = append(etcd, strconv.Itoa(maxGrace)+":"+listed.ID)
		default:
			workloads = append(workloads, strconv.Itoa(grace)+":"+listed.ID)
		}
	}
	wait := []string{"wait"}
	return slices.Concat(workloads, wait, stateless, wait, etcd, wait), nil
}
