package faststart

import (
	"context"
	_ "embed"
	"net/netip"
)

//go:embed kindnet.sh
var kindnetScript string

// configureKindnet spares the first node the ten seconds that kindnet lets pass between its start and
// its first look at the nodes. A further node needs kindnet's routes too, and so waits.
func (n *PodRestarter) configureKindnet(ctx context.Context) {
	name := n.target.Name
	node := n.health.Nodes[name]
	if node == nil || n.renewed[kindnet] || !n.target.Machines.Traits().Direct || n.health.NodeTrouble(name) == "" {
		return
	}
	podRange, err := netip.ParsePrefix(node.Spec.PodCIDR)
	if err != nil || !podRange.Addr().Is4() || len(node.Spec.PodCIDRs) > 1 || n.started(kindnet, name) == nil {
		return
	}
	n.renewed[kindnet] = true
	if _, err := n.target.Machines.Shell(ctx, name, kindnetScript, podRange.String()); err != nil {
		n.Log.Notef("configuring kindnet: %v", err)
	}
}

const kindnet = "kindnet"
