// Package snapshot saves a cluster, or the data of some of its claims, to a file. It also reads such files, and gives
// claims their saved data back. The package fromsnapshot creates a cluster from one.
package snapshot

import (
	"maps"
	"runtime"
	"slices"

	"go4.org/netipx"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// These are the formats of a snapshot's file. A release refuses a higher format than it knows. A file of claims has a
// format of its own, so that a release which knows only clusters refuses it.
const (
	ClusterFormat = 1
	ClaimsFormat  = 2
)

// Manifest describes the cluster that was saved. It holds no secret, but a passphrase encrypts it too.
type Manifest struct {
	Format int `json:"format"`
	// Token is the ID of the resource that wrote the file.
	Token string `json:"token,omitempty"`
	// Writer is a digest of that resource and of its cluster. A forced replacement of the resource has the same one.
	Writer string `json:"writer,omitempty"`
	// Substitute is set when the file has later data than its resource was asked to save. A Restore refuses it.
	Substitute   bool   `json:"substitute,omitempty"`
	Architecture string `json:"architecture"`
	Name         string `json:"name"`
	Driver       string `json:"driver"`
	// Settings are what a restore must know of the cluster's inputs.
	Settings rules.Saved `json:"settings"`
	Addons   []string    `json:"addons,omitempty"`
	// AddonSettings are the entries of the input addonSettings that a profile holds, by their keys.
	AddonSettings map[string]string `json:"addonSettings,omitempty"`
	// QuietDNS is the value of disableCorednsLog.
	QuietDNS bool `json:"quietDns,omitempty"`
	// Workloads counts the pods that were ready or starting. It is nil for a cluster that was stopped.
	Workloads map[string]int `json:"workloads,omitempty"`
	// Balancer is the range of loadBalancer.
	Balancer netipx.IPRange `json:"balancer,omitzero"`
	// Claims has the archive's folder for each claim, by NAMESPACE/NAME, or "" for a claim that can't be taken out by
	// itself. It is nil for a cluster that was stopped.
	Claims map[string]string `json:"claims,omitempty"`
}

// Origin is what a file says of the resource that has saved it.
type Origin struct {
	// Token is that resource's ID.
	Token string
	// Unasked is set when the save takes the place of a lost one, though no trigger has asked for new data.
	Unasked bool
	// Substitute is set when the cluster may have later data than the save whose place this one takes.
	Substitute bool
}

// WriterDigest returns the digest that tells the snapshots which one resource takes of a cluster from all others.
func WriterDigest(c *observe.Cluster, owner string) string { return home.Digest(owner + c.ID) }

func (m *Manifest) setOrigin(h *operation.Handle, origin Origin) {
	m.Token = origin.Token
	m.Substitute = origin.Substitute
	m.Writer = WriterDigest(h.Cluster, h.Owner)
}

// Describe returns the manifest of a cluster, as far as its profile tells.
func Describe(c *observe.Cluster) Manifest {
	m := Manifest{
		Format:        ClusterFormat,
		Architecture:  runtime.GOARCH,
		Name:          c.Name,
		Driver:        c.Driver,
		Settings:      savedSettings(c),
		QuietDNS:      c.DisableCoreDNSLog,
		AddonSettings: map[string]string{},
	}

	isDisabled := func(addon string) bool { return !c.Addons[addon] }
	m.Addons = slices.DeleteFunc(slices.Sorted(maps.Keys(c.Addons)), isDisabled)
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

func savedSettings(c *observe.Cluster) rules.Saved {
	// A node configuration that can't be read counts as empty, since it decides only whether a restore warns.
	nodeConfig, _ := c.NodeConfig()
	return rules.Save(func(name string) options.Value {
		if name == options.KubernetesVersion {
			return options.Value{c.KubernetesConfig.KubernetesVersion}
		}
		if stored, known := spec.Declarable(c, options.Named(name)); known {
			return stored
		}
		return nodeConfig.Values()[name]
	})
}
