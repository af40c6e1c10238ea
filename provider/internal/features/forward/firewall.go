package forward

import (
	"context"
	_ "embed"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

//go:embed firewall.sh
var firewallScript string

// Firewalls are those of a cluster's running nodes.
type Firewalls struct {
	Shell func(ctx context.Context, machine, script string, args ...string) (string, error)
	Nodes []string
}

func (w Firewalls) run(ctx context.Context, action string, f Forward) (closed bool, err error) {
	for _, node := range w.Nodes {
		said, err := w.Shell(ctx, node, firewallScript, action, home.Digest(f.Token))
		if err != nil || said == "closed" {
			return err == nil, err
		}
	}
	return false, nil
}

// Block reports whether a node would drop the route's connections.
func (w Firewalls) Block(ctx context.Context, f Forward, route Route) (bool, error) {
	if route.pods == nil {
		return false, nil
	}
	return w.run(ctx, "ask", f)
}

// Fit opens them if the route needs that, and otherwise takes the forward's rule away.
func (w Firewalls) Fit(ctx context.Context, f Forward, route Route) error {
	action := "open"
	if route.pods == nil {
		action = "close"
	}
	_, err := w.run(ctx, action, f)
	return err
}
