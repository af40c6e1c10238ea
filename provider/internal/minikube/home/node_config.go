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

// NodeConfig is what every node gets beyond minikube's own set-up. The profile keeps it for the starts
// that don't know the cluster's inputs, such as a pool's.
type NodeConfig struct {
	Format         int           `json:"format"`
	Files          options.Value `json:"files,omitempty"`
	CACertificates options.Value `json:"caCertificates,omitempty"`
	Registries     []RegistryAccess      `json:"registries,omitempty"`
	// Proxy is the host's, as of the last operation that changed the cluster.
	Proxy *Proxy `json:"proxy,omitempty"`
	// RemovedRegistries registries are no longer listed, and may still be on the cluster's network.
	RemovedRegistries []string `json:"unwired,omitempty"`
}

// Proxy is what the runtime pulls through. Its addresses may hold passwords.
type Proxy struct {
	HTTP   string `json:"http,omitempty"`
	HTTPS  string `json:"https,omitempty"`
	Except string `json:"except,omitempty"`
}

// RegistryAccess is how nodes reach a registry. Only Name is set until it has joined their network.
type RegistryAccess struct {
	Name    string     `json:"name"`
	Network string     `json:"network,omitempty"`
	Address netip.Addr `json:"address,omitzero"`
	// HostPort is where the host has it, and Remote the URL of the registry that it mirrors, or "".
	HostPort int    `json:"hostPort,omitempty"`
	Remote   string `json:"remote,omitempty"`
}

// RegistryPort is where a registry listens in its container.
const RegistryPort = 5000

// HostName is the registry's name on the host, and so in images' names.
func (w RegistryAccess) HostName() string { return fmt.Sprint("localhost:", w.HostPort) }

// Names are all those under which a pod can name the registry.
func (w RegistryAccess) Names() []string {
	return []string{w.HostName(), fmt.Sprint("127.0.0.1:", w.HostPort), fmt.Sprint(w.Name, ":", RegistryPort), w.Endpoint()}
}

// Endpoint is where nodes and pods reach it.
func (w RegistryAccess) Endpoint() string { return fmt.Sprint(w.Address, ":", RegistryPort) }

// RegistryNames returns the value of the option registries.
func (f *NodeConfig) RegistryNames() (names options.Value) {
	for _, wiring := range f.Registries {
		names = append(names, wiring.Name)
	}
	return names
}

// Values returns it as the inputs that it is made from.
func (f *NodeConfig) Values() options.Values {
	return options.Values{options.CaCertificates: f.CACertificates, options.Files: f.Files, options.Registries: f.RegistryNames()}
}

// Empty reports whether it gives the nodes nothing.
func (f *NodeConfig) Empty() bool {
	return len(f.Files)+len(f.CACertificates)+len(f.Registries) == 0 && f.Proxy == nil
}

// HasNodeConfig reports whether a node may have anything of ours.
func (p *Profile) HasNodeConfig() bool { return Exists(p.Path(nodeConfigFile)) }

// NodeConfig returns an empty one for a file that is missing or damaged. The next update writes it again.
func (p *Profile) NodeConfig() (*NodeConfig, error) {
	data, err := os.ReadFile(p.Path(nodeConfigFile))
	if err != nil && !os.IsNotExist(err) {
		return &NodeConfig{}, err
	}
	var saved NodeConfig
	damaged := json.Unmarshal(data, &saved) != nil
	if saved.Format > nodeConfigFormat {
		return &NodeConfig{}, fmt.Errorf("%s was written by a newer pulumi-minikube; upgrade the provider", p.Path(nodeConfigFile))
	} else if damaged {
		saved = NodeConfig{}
	}
	return &saved, nil
}

// SaveNodeConfig writes it for this user alone, since a file may be secret.
func (p *Profile) SaveNodeConfig(f *NodeConfig) error {
	f.Format = nodeConfigFormat
	return WriteJSON(p.Path(nodeConfigFile), f)
}

// ForgetNodeConfig is for when no node has anything of ours.
func (p *Profile) ForgetNodeConfig() error { return os.RemoveAll(p.Path(nodeConfigFile)) }
