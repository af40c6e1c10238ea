package cluster

import (
	"errors"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/snapshot"
)

// Check checks a program's inputs for the runtime that the cluster has or will get. old is empty for a new resource.
func (m *Manager) Check(inputs map[string]any, old options.Values) *options.Parsed {
	return m.Library.CheckFor(inputs, func(next options.Values) string {
		if name := old[options.ClusterName].String(); checkName(name) == nil && options.KeepsRuntime(old, next) {
			if p, err := m.Home.Load(name); err == nil && p.Config != nil {
				return p.Config.KubernetesConfig.ContainerRuntime
			}
		}
		if next[options.FromSnapshot] == nil {
			return ""
		}
		return m.savedRuntime(next[options.FromSnapshot].String())
	})
}

// savedRuntime returns that of a snapshot or of a cluster that is set aside, or "". The create says what is wrong with either.
func (m *Manager) savedRuntime(source string) string {
	path, _ := home.AbsolutePath(source)
	if file, err := snapshot.Open(path); err == nil {
		defer file.Close()
		return m.Library.Parse(map[string]any{options.ContainerRuntime: file.Manifest.Settings.Fixed[options.ContainerRuntime]}).Values[options.ContainerRuntime].String()
	}
	if handover, _ := home.HandoverIn(path); handover != nil {
		if p, err := (home.Home{Dir: path}).Load(handover.Name); err == nil && p.Config != nil {
			return p.Config.KubernetesConfig.ContainerRuntime
		}
	}
	return ""
}

// checkDockerSettings refuses a new one that the cluster's runtime would ignore.
func (c *Cluster) checkDockerSettings(old, next options.Values) error {
	var refusals []error
	runtime := c.Config.KubernetesConfig.ContainerRuntime
	for _, name := range without(options.IgnoredBy(runtime, next), options.IgnoredBy(runtime, old)...) {
		refusals = append(refusals, fmt.Errorf(`%s: is for the docker runtime, and the cluster has %s; %s, or set containerRuntime: "docker", which replaces the cluster`,
			name, runtime, options.Instead(name)))
	}
	return errors.Join(refusals...)
}
