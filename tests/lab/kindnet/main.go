// Command kindnet stands in for kindnet's daemon, whose image the lab can't pull. It writes the same CNI
// configuration, masquerading and routes, and like that daemon it first looks at the nodes after ten
// seconds. It enforces no NetworkPolicy.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"time"
)

const (
	account    = "/var/run/secrets/kubernetes.io/serviceaccount/"
	configFile = "/etc/cni/net.d/10-kindnet.conflist"
	config     = `{"cniVersion": "0.3.1", "name": "kindnet", "plugins": [
  {"type": "ptp", "ipMasq": false, "mtu": %d, "ipam": {
    "type": "host-local", "dataDir": "/run/cni-ipam-state",
    "routes": [{"dst": "0.0.0.0/0"}], "ranges": [[{"subnet": %q}]]}},
  {"type": "portmap", "capabilities": {"portMappings": true}}]}
`
	masquerade = `ensure() { iptables -w -t nat -C "$@" 2>/dev/null || iptables -w -t nat -A "$@"; }
iptables -w -t nat -N KIND-MASQ-AGENT 2>/dev/null
ensure KIND-MASQ-AGENT -d "$POD_SUBNET" -j RETURN && ensure KIND-MASQ-AGENT -j MASQUERADE &&
  ensure POSTROUTING -m addrtype ! --dst-type LOCAL -j KIND-MASQ-AGENT`
)

type node struct {
	Spec   struct{ PodCIDR string }
	Status struct {
		Addresses []struct{ Type, Address string }
	}
}

func main() {
	ctx := context.Background()
	if err := run(ctx, "sh", "-c", masquerade); err != nil {
		log.Fatal(err)
	}
	for range time.Tick(10 * time.Second) {
		nodes, err := listNodes(ctx)
		if err != nil {
			log.Print(err)
		}
		for _, n := range nodes {
			if err := reconcile(ctx, n); err != nil {
				log.Print(err)
			}
		}
	}
}

func reconcile(ctx context.Context, n node) error {
	for _, address := range n.Status.Addresses {
		switch {
		case address.Type != "InternalIP" || n.Spec.PodCIDR == "":
		case address.Address == os.Getenv("HOST_IP"):
			return configure(n.Spec.PodCIDR)
		default:
			return run(ctx, "ip", "route", "replace", n.Spec.PodCIDR, "via", address.Address)
		}
	}
	return nil
}

// written is the range that this process has configured.
var written string

func configure(podRange string) error {
	link, err := net.InterfaceByName("eth0")
	if err != nil || written == podRange {
		return err
	}
	if err := os.WriteFile(configFile+".temp", fmt.Appendf(nil, config, link.MTU, podRange), 0o644); err != nil {
		return err
	}
	written = podRange
	return os.Rename(configFile+".temp", configFile)
}

func listNodes(ctx context.Context) ([]node, error) {
	authority, _ := os.ReadFile(account + "ca.crt") // without them, the request fails
	token, _ := os.ReadFile(account + "token")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	client := http.Client{
		Timeout:   30 * time.Second,
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true},
	}
	server := net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT"))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+server+"/api/v1/nodes", nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+string(token))
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("listing the nodes: %s", response.Status)
	}
	var list struct{ Items []node }
	err = json.NewDecoder(response.Body).Decode(&list)
	return list.Items, err
}

func run(ctx context.Context, name string, args ...string) error {
	if printed, err := exec.CommandContext(ctx, name, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", name, err, printed)
	}
	return nil
}
