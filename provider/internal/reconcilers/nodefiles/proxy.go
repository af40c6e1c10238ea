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

// hostProxy returns the proxy from this process's environment through which a runtime is to pull, or nil. The docker
// runtime gets nil, since minikube itself hands it the proxy.
func hostProxy(runtime string) *home.Proxy {
	if runtime == constants.Docker {
		return nil
	}
	settings := httpproxy.FromEnvironment()
	proxy := &home.Proxy{
		HTTP:   reachableProxy(settings.HTTPProxy),
		HTTPS:  reachableProxy(settings.HTTPSProxy),
		Except: settings.NoProxy,
	}
	if proxy.HTTP == "" && proxy.HTTPS == "" {
		return nil
	}
	return proxy
}

// reachableProxy returns the address of a proxy, or "" if a node can't use it. A node would look for a proxy on the
// host's loopback on its own loopback.
func reachableProxy(proxy string) string {
	address := proxy
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}

	ip, _ := netip.ParseAddr(parsed.Hostname())
	if ip.IsLoopback() || parsed.Hostname() == "localhost" {
		return ""
	}
	return proxy
}

// addProxy adds a systemd drop-in that gives the runtime the proxy.
func (b *bundle) addProxy(p *home.Profile, nodeConfig *home.NodeConfig) {
	if nodeConfig.Proxy == nil {
		return
	}
	variables := []string{
		"HTTP_PROXY=" + nodeConfig.Proxy.HTTP,
		"HTTPS_PROXY=" + nodeConfig.Proxy.HTTPS,
		"NO_PROXY=" + noProxy(p, nodeConfig),
	}
	dropIn := "[Service]\n"
	for _, variable := range variables {
		// systemd would take a single % for the start of a specifier.
		dropIn += "Environment=" + strings.ReplaceAll(strconv.Quote(variable), "%", "%%") + "\n"
	}

	path := "/etc/systemd/system/" + b.runtime + ".service.d/pulumi-minikube-proxy.conf"
	b.files[path] = bundleFile{
		File:    options.File{Path: path, Mode: 0o600, Content: []byte(dropIn)},
		actions: []string{reloadUnits, restartRuntime},
	}
}

// noProxy returns the host's NO_PROXY, with the cluster's own addresses and its registries added.
func noProxy(p *home.Profile, nodeConfig *home.NodeConfig) string {
	entries := []string{
		nodeConfig.Proxy.Except,
		".minikube.internal",
		p.KubernetesConfig.ServiceCIDR,
		"." + p.KubernetesConfig.DNSDomain,
	}
	for _, access := range nodeConfig.Registries {
		if access.Address.IsValid() {
			entries = append(entries, access.Address.String())
		}
	}

	// A setting that is empty has left "" or ".".
	isEmpty := func(entry string) bool { return len(entry) < 2 && entry != "*" }
	return strings.Join(slices.DeleteFunc(entries, isEmpty), ",")
}
