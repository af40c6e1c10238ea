package home

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"os"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

const (
	nodeConfigFile   = "pulumi-furnishing.json"
	nodeConfigFormat = 1
)

// NodeConfig is what we give every node beyond minikube's own set-up. It is stored in the profile's folder for
// operations that start a node without knowing the cluster's inputs, such as those of a pool.
type NodeConfig struct {
	Format         int              `json:"format"`
	Files          options.Value    `json:"files,omitempty"`
	CACertificates options.Value    `json:"caCertificates,omitempty"`
	Registries     []RegistryAccess `json:"registries,omitempty"`
	// Proxy is the proxy that the host had during the last operation that changed the cluster.
	Proxy *Proxy `json:"proxy,omitempty"`
	// RemovedRegistries names registries that are no longer listed, and may still be on the cluster's network.
	RemovedRegistries []string `json:"unwired,omitempty"`
}

// Proxy is the HTTP proxy through which a node's runtime pulls images. Its addresses may hold passwords.
type Proxy struct {
	HTTP   string `json:"http,omitempty"`
	HTTPS  string `json:"https,omitempty"`
	Except string `json:"except,omitempty"`
}

// RegistryAccess says how nodes reach a registry. Only Name is set until the registry has joined their network.
type RegistryAccess struct {
	Name    string     `json:"name"`
	Network string     `json:"network,omitempty"`
	Address netip.Addr `json:"address,omitzero"`
	// HostPort is the registry's port on the host.
	HostPort int `json:"hostPort,omitempty"`
	// Remote is the URL of the registry that this one mirrors, or "".
	Remote string `json:"remote,omitempty"`
}

// RegistryPort is the port on which a registry listens in its container.
const RegistryPort = 5000

// HostName returns the registry's name on the host, which is also how its images' names begin.
func (r RegistryAccess) HostName() string { return fmt.Sprint("localhost:", r.HostPort) }

// Names returns every HOST:PORT by which a pod's image can name the registry.
func (r RegistryAccess) Names() []string {
	return []string{
		r.HostName(),
		fmt.Sprint("127.0.0.1:", r.HostPort),
		fmt.Sprint(r.Name, ":", RegistryPort),
		r.Endpoint(),
	}
}

// Endpoint returns the address and port at which nodes and pods reach the registry.
func (r RegistryAccess) Endpoint() string { return fmt.Sprint(r.Address, ":", RegistryPort) }

// RegistryNames returns the value of the option registries.
func (c *NodeConfig) RegistryNames() options.Value {
	var names options.Value
	for _, registry := range c.Registries {
		names = append(names, registry.Name)
	}
	return names
}

// Values returns the inputs that the node configuration was made from.
func (c *NodeConfig) Values() options.Values {
	return options.Values{
		options.CaCertificates: c.CACertificates,
		options.Files:          c.Files,
		options.Registries:     c.RegistryNames(),
	}
}

// Empty reports whether the node configuration gives the nodes nothing.
func (c *NodeConfig) Empty() bool {
	return len(c.Files) == 0 && len(c.CACertificates) == 0 && len(c.Registries) == 0 && c.Proxy == nil
}

// HasNodeConfig reports whether a node configuration is stored, and so whether a node may have any part of one.
func (p *Profile) HasNodeConfig() bool { return Exists(p.Path(nodeConfigFile)) }

// NodeConfig reads the stored node configuration. The result is never nil. It is empty when the file is missing or
// damaged, and the next update then writes the file again.
func (p *Profile) NodeConfig() (*NodeConfig, error) {
	path := p.Path(nodeConfigFile)
	data, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		return &NodeConfig{}, nil
	}
	if err != nil {
		return &NodeConfig{}, err
	}

	var saved NodeConfig
	damaged := json.Unmarshal(data, &saved) != nil
	// The format is checked first, because a newer file may not fit our struct.
	if saved.Format > nodeConfigFormat {
		return &NodeConfig{}, newerFormatError(path)
	}
	if damaged {
		return &NodeConfig{}, nil
	}
	return &saved, nil
}

// SaveNodeConfig stores the node configuration. Only this user can read it, since it may hold secret files.
func (p *Profile) SaveNodeConfig(c *NodeConfig) error {
	c.Format = nodeConfigFormat
	return WriteJSON(p.Path(nodeConfigFile), c)
}

// ForgetNodeConfig removes the stored node configuration. Call it once no node has any part of it.
func (p *Profile) ForgetNodeConfig() error { return os.RemoveAll(p.Path(nodeConfigFile)) }
