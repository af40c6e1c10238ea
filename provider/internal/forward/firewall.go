package forward

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
)

// A node passes connections from outside on to Services, and drops those to a pod's own address. The rule
// comes last, so a NetworkPolicy still decides first. The kubelet's drop-in brings it back after a restart.
const firewallScript = `set -e; rule="FORWARD -i eth0 -m comment --comment forward-$2 -j ACCEPT"
file=/etc/systemd/system/kubelet.service.d/30-pulumi-minikube-forward-$2.conf
has() { iptables -w -C $rule 2>/dev/null; }
case $1 in
  ask) [[ -e $file ]] && has || echo closed ;;
  open) printf '[Service]\nExecStartPre=-/bin/sh -c "iptables -w -C %s || iptables -w -A %s"\n' "$rule" "$rule" >"$file"; has || iptables -w -A $rule ;;
  close) ! has || iptables -w -D $rule; rm -f "$file" ;;
esac`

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
