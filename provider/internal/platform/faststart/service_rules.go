package faststart

import (
	"context"
	_ "embed"
	"net"
	"strconv"

	"k8s.io/minikube/pkg/util"
)

//go:embed service_rules.sh
var serviceRulesScript string

// editServiceRules adds or drops the NAT rules that serve the API's Service on the first node until kube-proxy does.
// action is "add" or "drop".
func (s *Shortcuts) editServiceRules(ctx context.Context, t *Target, action string) error {
	service, err := util.ServiceClusterIP(t.KubernetesConfig.ServiceCIDR)
	if err != nil {
		return err
	}
	server := net.JoinHostPort(t.Nodes[0].IP, strconv.Itoa(t.Nodes[0].Port))
	if _, err := t.Machines.Shell(ctx, t.Name, serviceRulesScript, action, service.String(), server); err != nil {
		s.Log.Notef("standing in for kube-proxy: %v", err)
		return err
	}
	return nil
}

// RemoveServiceRules drops those NAT rules. Call it once Services are known to work. It also runs with the shortcuts
// off, since a failed operation may have left the rules.
func (s *Shortcuts) RemoveServiceRules(ctx context.Context, t *Target) {
	if t.Machines.Traits().Direct {
		_ = s.editServiceRules(ctx, t, "drop")
	}
}
