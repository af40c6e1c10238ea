package minikube

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Inputs returns the options that would make this cluster on this machine: only those that differ
// from what minikube would choose.
func (e *Engine) Inputs(ctx context.Context, c *Cluster) options.Values {
	values := options.Values{"clusterName": {c.Name}}
	for _, o := range options.All {
		stored, known := e.stored(c, o)
		if !known || !o.UsedBy(c.Driver) || stored.Equal(e.Library.Unset(o)) {
			continue
		}
		if settings := settingsOf(o, stored); settings != nil {
			stored = e.joinSettings(o, slices.DeleteFunc(settings, func(s string) bool { return slices.Contains(automaticSettings, s) }))
		}
		if stored != nil && !e.chosenByMinikube(ctx, c, o, stored) {
			values[o.Name] = stored
		}
	}
	if c.Status == Stopped {
		values["running"] = options.Value{"false"}
	}
	if !hasKubernetes(c.profile) {
		return values
	}
	if unset := e.Library.Unset(options.Named("kubernetesVersion")); c.Version != cmp.Or(e.Library.Release(unset.String()), constants.DefaultKubernetesVersion) {
		values["kubernetesVersion"] = options.Value{c.Version}
	}
	for _, addon := range e.Library.Addons {
		if c.profile.Addons[addon] && !slices.Contains(defaultAddons(), addon) {
			values["addons"] = append(values["addons"], addon)
		}
	}
	return values
}

// chosenByMinikube recognises values that minikube fills in when no default says so.
func (e *Engine) chosenByMinikube(ctx context.Context, c *Cluster, o *options.Option, stored options.Value) bool {
	switch o.Name {
	case "baseImage":
		return strings.Contains(stored.String(), "kicbase")
	case "nodes":
		return isHA(c.profile) && stored.Int() == options.HANodes
	case "memory":
		suggested, err := askEngineInfo(ctx, func() string {
			host, engine, _ := memoryLimits(c.Driver)
			return strconv.Itoa(suggestMemoryAllocation(host, engine, len(c.members())))
		})
		return err == nil && e.Library.Unset(o) == nil && stored.String() == suggested+"mb"
	}
	// Profiles of older releases lack some fields.
	return o.Field != "" && profileField(c.profile, o).IsZero() && o.Zero == "" && o.Syntax.Type != options.Bool
}
