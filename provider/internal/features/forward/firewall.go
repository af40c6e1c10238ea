package forward

import (
	"context"
	_ "embed"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// A node's firewall drops connections from outside to a pod's own address. So a forward whose route leads straight to
// a pod needs a rule on every node.

//go:embed firewall.sh
var firewallScript string

// firewallBlocks reports whether a running node lacks a rule that the route needs.
func (f Forward) firewallBlocks(ctx context.Context, c *observe.Cluster, r route) (bool, error) {
	if !r.leadsToPods() {
		return false, nil
	}
	for _, node := range c.RunningMachines() {
		output, err := c.Machines.Shell(ctx, node, firewallScript, "ask", home.Digest(f.Token))
		if err != nil {
			return false, err
		}
		if output == "closed" {
			return true, nil
		}
	}
	return false, nil
}

// syncFirewalls adds the forward's rule to the running nodes if the route needs it, and otherwise removes the rule.
func (f Forward) syncFirewalls(ctx context.Context, c *observe.Cluster, r route) error {
	if r.leadsToPods() {
		return f.changeFirewalls(ctx, c, "open")
	}
	return f.changeFirewalls(ctx, c, "close")
}

// changeFirewalls runs the script's action "open" or "close" on each running node.
func (f Forward) changeFirewalls(ctx context.Context, c *observe.Cluster, action string) error {
	for _, node := range c.RunningMachines() {
		if _, err := c.Machines.Shell(ctx, node, firewallScript, action, home.Digest(f.Token)); err != nil {
			return err
		}
	}
	return nil
}
