// Package snapshot saves a cluster to a file. docs/architecture.md describes its format.
package snapshot

import (
	"maps"
	"runtime"
	"slices"

	"go4.org/netipx"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
)

// A file of claims has a format of its own, so that a release which knows only clusters refuses it. A higher one is refused.
const (
	ClusterFormat = 1
	ClaimsFormat  = 2
)

// Manifest describes the cluster that was saved. It holds no secret.
type Manifest struct {
	Format int `json:"format"`
	// Token is the ID of the resource that wrote the file.
	Token string `json:"token,omitempty"`
	// Writer is a digest of that resource and of its cluster, which a forced replacement of the resource shares.
	Writer string `json:"writer,omitempty"`
	// Substitute is set when the file has later data than its resource was asked to save. A Restore refuses it.
	Substitute   bool   `json:"substitute,omitempty"`
	Architecture string `json:"architecture"`
	Name         string `json:"name"`
	Driver       string `json:"driver"`
	// Settings are what a restore must know of the cluster's inputs.
	Settings rules.Saved `json:"settings"`
	Addons   []string    `json:"addons,omitempty"`
	// AddonSettings are those that a profile holds, by their keys in the option of that name.
	AddonSettings map[string]string `json:"addonSettings,omitempty"`
	// QuietDNS is the value of disableCorednsLog.
	QuietDNS bool `json:"quietDns,omitempty"`
	// Workloads counts the pods that were ready or starting. It is nil for a cluster that was stopped.
	Workloads map[string]int `json:"workloads,omitempty"`
	// Balancer is the range of loadBalancer.
	Balancer netipx.IPRange `json:"balancer,omitzero"`
	// Claims has the archive's folder for each claim, by NAMESPACE/NAME. It is nil for a cluster that was stopped.
	Claims map[string]string `json:"claims,omitempty"`
}

// Describe returns the manifest of a cluster.
func Describe(c *observe.Cluster) Manifest {
	nodeConfig, _ := c.NodeConfig() // it decides only a warning
	settings := rules.Save(func(name string) options.Value {
		if name == options.KubernetesVersion {
			return options.Value{c.KubernetesConfig.KubernetesVersion}
		} else if stored, known := spec.Declarable(c, options.Named(name)); known {
			return stored
		}
		return nodeConfig.Values()[name]
	})
	m := Manifest{
		Format: ClusterFormat, Architecture: runtime.GOARCH, Name: c.Name, Driver: c.Driver, Settings: settings,
		QuietDNS: c.DisableCoreDNSLog, AddonSettings: map[string]string{},
	}
	m.Addons = slices.DeleteFunc(slices.Sorted(maps.Keys(c.Addons)), func(addon string) bool { return !c.Addons[addon] })
	for _, key := range c.Record.AddonSettings {
		if value, _ := c.AddonSetting(key); value != "" {
			m.AddonSettings[key] = value
		}
	}
	if c.Record.Balancer != nil {
		m.Balancer = c.Record.Balancer.Range
	}
	return m
}
