package minikube

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"
)

// stop shuts the cluster down so that workloads and etcd flush their data.
func (op *operation) stop(ctx context.Context) error {
	c := op.c
	if err := op.unpause(ctx); err != nil {
		return err
	}
	op.status("Stopping the cluster")
	if !c.inContainers() {
		if err := op.run(ctx, job{Kind: jobCommand, Args: []string{"stop", "--keep-context-active"}}, nil); err != nil {
			return err
		}
		return op.reload(ctx)
	}
	// Pods on workers may need the control plane while they finish.
	for _, controlPlanes := range []bool{false, true} {
		var group errgroup.Group
		for _, n := range c.profile.Nodes {
			if machine := c.machineName(n); n.ControlPlane == controlPlanes && c.machines[machine] == machineRunning {
				group.Go(func() error { return op.stopContainer(ctx, machine) })
			}
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return op.reload(ctx)
}

// maxGrace caps the seconds that a container gets between SIGTERM and SIGKILL.
const maxGrace = 30

// stopScript stops containers, each given as SECONDS:ID, in waves that "wait" separates.
const stopScript = `for item; do
  if [[ $item == wait ]]; then wait; else crictl stop --timeout "${item%:*}" "${item#*:}" >/dev/null & fi
done`

func (op *operation) stopContainer(ctx context.Context, machine string) error {
	if hasKubernetes(op.c.profile) {
		// If this fails the node's own shutdown still signals every process, only with less order.
		listing, err := op.shell(ctx, op.c, machine, "systemctl stop kubelet; "+crictl+" ps -o json")
		var order []string
		if err == nil {
			order, err = stopOrder(listing)
		}
		if err == nil {
			_, err = op.shell(ctx, op.c, machine, stopScript, order...)
		}
		if err != nil {
			op.note("stopping the pods of %s: %v", machine, err)
		}
	}
	op.note("stopping the container %s", machine)
	_, err := op.c.engine.run(ctx, "stop", "-t", strconv.Itoa(maxGrace), machine)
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
	for _, container := range parsed.Containers {
		grace, err := strconv.Atoi(container.Annotations["io.kubernetes.pod.terminationGracePeriod"])
		if err != nil || grace > maxGrace {
			grace = maxGrace
		}
		system, name := container.Labels["io.kubernetes.pod.namespace"] == "kube-system", container.Labels["io.kubernetes.container.name"]
		switch {
		case system && slices.Contains(statelessContainers, name):
			stateless = append(stateless, "0:"+container.ID)
		case system && name == "etcd":
			etcd = append(etcd, strconv.Itoa(maxGrace)+":"+container.ID)
		default:
			workloads = append(workloads, strconv.Itoa(grace)+":"+container.ID)
		}
	}
	wait := []string{"wait"}
	return slices.Concat(workloads, wait, stateless, wait, etcd, wait), nil
}
