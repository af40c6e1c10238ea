// Package snapshot is the file that a cluster is saved to. docs/snapshots.md describes its format.
package snapshot

import (
	"maps"
	"runtime"
	"slices"

	"go4.org/netipx"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Format is that of the files that this release writes. A higher one is refused.
const Format = 1

// Manifest describes the cluster that was saved. It holds no secret.
type Manifest struct {
	Format int `json:"format"`
	// Token is the ID of the resource that wrote the file.
	Token string `json:"token,omitempty"`
	// Writer is a digest of that resource and of its cluster, which a forced replacement of the resource shares.
	Writer       string `json:"writer,omitempty"`
	Architecture string `json:"architecture"`
	Name         string `json:"name"`
	Driver       string `json:"driver"`
	// Settings are what a restore must know of the cluster's inputs.
	Settings options.Saved `json:"settings"`
	Addons   []string      `json:"addons,omitempty"`
	// AddonSettings are those that a profile holds, by their keys in the option of that name.
	AddonSettings map[string]string `json:"addonSettings,omitempty"`
	// QuietDNS is the value of disableCorednsLog.
	QuietDNS bool `json:"quietDns,omitempty"`
	// Workloads counts the pods that were ready. It is nil for a cluster that was stopped.
	Workloads map[string]int `json:"workloads,omitempty"`
	// Balancer is the range of loadBalancer.
	Balancer netipx.IPRange `json:"balancer,omitzero"`
}

// Describe returns the manifest of a profile's cluster.
func Describe(p *home.Profile, settings options.Saved) Manifest {
	m := Manifest{
		Format: Format, Architecture: runtime.GOARCH, Name: p.Name, Driver: p.Config.Driver, Settings: settings,
		QuietDNS: p.Config.DisableCoreDNSLog, AddonSettings: map[string]string{},
	}
	m.Addons = slices.DeleteFunc(slices.Sorted(maps.Keys(p.Config.Addons)), func(addon string) bool { return !p.Config.Addons[addon] })
	for _, key := range p.Record.AddonSettings {
		if value, _ := p.AddonSetting(key); value != "" {
			m.AddonSettings[key] = value
		}
	}
	if p.Record.Balancer != nil {
		m.Balancer = p.Record.Balancer.Range
	}
	return m
}
