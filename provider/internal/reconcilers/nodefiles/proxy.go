package nodefiles

import (
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpproxy"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// HostProxy returns the proxy of this process for a runtime's pulls, or nil. minikube hands it to Docker itself.
func HostProxy(runtime string) *home.Proxy {
	settings := httpproxy.FromEnvironment()
	proxy := home.Proxy{HTTP: reachable(settings.HTTPProxy), HTTPS: reachable(settings.HTTPSProxy), Except: settings.NoProxy}
	if runtime == constants.Docker || proxy.HTTP+proxy.HTTPS == "" {
		return nil
	}
	return &proxy
}

// reachable leaves out a proxy on the host's loopback, which a node would look for on its own.
func reachable(proxy string) string {
	address := proxy
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	if ip, _ := netip.ParseAddr(parsed.Hostname()); ip.IsLoopback() || parsed.Hostname() == "localhost" {
		return ""
	}
	return proxy
}

// useProxy keeps the cluster's own addresses and its registries away from the proxy.
func (b *Bundle) useProxy(p *home.Profile, f *home.NodeConfig) {
	if f.Proxy == nil {
		return
	}
	direct := []string{f.Proxy.Except, ".minikube.internal", p.KubernetesConfig.ServiceCIDR, "." + p.KubernetesConfig.DNSDomain}
	for _, w := range f.Registries {
		if w.Address.IsValid() {
			direct = append(direct, w.Address.String())
		}
	}
	unit := "[Service]\n"
	for _, variable := range []string{
		"HTTP_PROXY=" + f.Proxy.HTTP, "HTTPS_PROXY=" + f.Proxy.HTTPS,
		"NO_PROXY=" + strings.Join(slices.DeleteFunc(direct, func(entry string) bool { return len(entry) < 2 && entry != "*" }), ","),
	} {
		unit += "Environment=" + strings.ReplaceAll(strconv.Quote(variable), "%", "%%") + "\n"
	}
	path := "/etc/systemd/system/" + b.runtime + ".service.d/pulumi-minikube-proxy.conf"
	b.items[path] = item{options.File{Path: path, Mode: 0o600, Content: []byte(unit)}, []string{"units", "runtime"}}
}
