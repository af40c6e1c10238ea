package machines

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strconv"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// minikube lets the engine choose the host's port for the API server, and the engine chooses another at each start.
// Where that port is in the kubeconfig, we give the first node's container a fixed one.

// APIPortLabel holds that fixed port on the container. A container of the minikube CLI or of release 0.2.0 has none.
const APIPortLabel = "minikube.pulumi.com/api-port"

// fixedAPIPort returns the fixed port of the first node's container, or 0.
func (c *containers) fixedAPIPort() int {
	first := c.found[c.Name]
	if first == nil {
		return 0
	}
	port, _ := strconv.Atoi(first.Config.Labels[APIPortLabel])
	return port
}

// apiPortIsTaken reports whether the first node is stopped, and something else has its fixed port.
func (c *containers) apiPortIsTaken(ctx context.Context) (bool, error) {
	port := c.fixedAPIPort()
	if port == 0 || c.found[c.Name].State.Running {
		return false, nil
	}
	ports, err := c.client.HostPorts(ctx)
	if err != nil {
		return false, err
	}
	return ports.Check(port) != nil, nil
}

// APIPortStaysTaken reports whether the stopped first node needs a new container, because it can't have its fixed port.
// It waits some seconds for a port that may still be the node's own.
func (v *Volumes) APIPortStaysTaken(ctx context.Context) bool {
	port := v.fixedAPIPort()
	if port == 0 || v.found[v.Name].State.Running {
		return false
	}
	return v.staysTaken(ctx, port) && ctx.Err() == nil
}

// staysTaken asks the engine too, since this process may not see the ports of the engine's host.
func (v *Volumes) staysTaken(ctx context.Context, port int) bool {
	if v.client.CheckPortIsReleased(ctx, port) != nil {
		return true
	}
	node := cmp.Or(v.found[v.Name], v.found[v.Name+spareSuffix])
	return node != nil && v.client.RefusesPort(ctx, node.Image, port)
}

// nextAPIPort returns the fixed port for the first node's next container. oldPort is that of its last one, or 0. That
// container must have stopped.
func (v *Volumes) nextAPIPort(ctx context.Context, oldPort int) (int, error) {
	if oldPort != 0 && !v.staysTaken(ctx, oldPort) {
		return oldPort, nil
	}
	if err := context.Cause(ctx); err != nil {
		return 0, err
	}

	port, err := ChooseAPIPort(ctx, v.client)
	if err != nil || port == 0 {
		return 0, err
	}
	if oldPort != 0 {
		v.log.Warning(fmt.Sprintf("Something else has taken the API server's port %d, so the cluster now has %d. "+
			"Run `pulumi up` in each other stack that uses its kubeconfig", oldPort, port))
	}
	return port, v.Update(func(r *home.Record) { r.APIPort = port })
}

// ChooseAPIPort returns a free port for a cluster's API server. It returns 0 where clients use the node's own address.
func ChooseAPIPort(ctx context.Context, engine container.Client) (int, error) {
	forwarded, err := engine.ForwardsPorts(ctx)
	if err != nil || !forwarded {
		return 0, err
	}
	ports, err := engine.HostPorts(ctx)
	if err != nil {
		return 0, err
	}
	// The port may be taken in a way that can't be seen from here, so a second try must get another.
	return ports.Choose(rand.Text())
}
