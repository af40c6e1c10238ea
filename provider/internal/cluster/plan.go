package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/cni"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Plan is what it takes to bring a cluster to new inputs.
type Plan struct {
	// Changes holds the inputs that differ, with what each needs on this cluster.
	Changes map[string]options.Change
	// changesMachines is set when a node may get a new container.
	changesMachines bool
	// Drift says how the cluster itself departs from its inputs, or "".
	Drift string
	// Files are the paths of those that are new or changed.
	Files []string
	// Notes tell of changes that do more or less than they seem to.
	Notes []string
}

// Needs reports whether any change needs that.
func (p *Plan) Needs(change options.Change) bool {
	for _, needed := range p.Changes {
		if needed == change {
			return true
		}
	}
	return false
}

// certificateOptions are the live options that take new certificates.
var certificateOptions = []string{options.ApiserverIps, options.ApiserverName, options.ApiserverNames}

// Plan compares inputs for a cluster that is present. It fails on a change that must not be made.
func (m *Manager) Plan(c *Cluster, old options.Values, next *options.Parsed) (*Plan, error) {
	plan := &Plan{Changes: map[string]options.Change{}}
	var refusal error
	nodeConfig, _ := c.NodeConfig() // an update then fails on writing it
	for _, o := range options.All {
		// These are compared with the cluster alone: an old input's source has today's content.
		if slices.Contains(nodeConfigOptions, o.Name) {
			if next.Unknown[o.Name] || !nodeConfigValues(nodeConfig)[o.Name].Equal(next.Values[o.Name]) {
				plan.Changes[o.Name] = c.nodeConfigChange(o.Name, next)
			}
			continue
		}
		if next.Unknown[o.Name] {
			plan.changesMachines = plan.changesMachines || c.machineChangeOf(o) != 0
			plan.Changes[o.Name] = worstChange(c, o)
			continue
		}
		pending := c.isPending(o.Name)
		if !pending && !m.differs(c, o, old, next.Values) {
			continue
		}
		change, err := m.changeFor(c, o, old[o.Name], next.Values, plan)
		plan.Changes[o.Name] = change
		if err != nil {
			refusal = fmt.Errorf("%s: %w", o.Name, err)
		}
	}
	if err := c.checkNodeConfig(nodeConfig, next); err != nil {
		return nil, err
	}
	for _, name := range []string{options.DownloadOnly, options.DryRun} {
		if next.Values[name].Bool() {
			return nil, fmt.Errorf("%s: this resource has a cluster, which %[1]s must not touch; remove it, or use it on another resource", name)
		}
	}
	if next.Unknown[options.Nodes] || next.Values.NodeCount() > len(c.members()) && !plan.Needs(options.Replace) {
		if err := m.checkRoomForNodes(c, next.Values); err != nil {
			plan.Changes[options.Nodes] = options.Replace
			plan.Notes = append(plan.Notes, fmt.Sprintf("More nodes need a new cluster: %v", err))
		}
	}
	if plan.Needs(options.Replace) {
		return plan, nil
	}
	plan.Drift, plan.Files = m.drift(c, next), changedFiles(nodeConfig.Files, next.Values[options.Files])
	if c.healsByStart(next.Values) && !plan.Needs(options.Restart) && c.Config.KubernetesConfig.ContainerRuntime == constants.Docker {
		plan.Notes = append(plan.Notes, "Healing may take a run of minikube's start, which restarts every pod of the docker runtime")
	}
	return plan, cmp.Or(refusal, c.checkDockerSettings(old, next.Values), c.checkLostControlPlanes())
}

// CheckPlan refuses a change in place that is already known to fail on this host.
func (c *Cluster) CheckPlan(ctx context.Context, plan *Plan, next *options.Parsed) error {
	if plan.Needs(options.Replace) {
		return nil
	}
	err := errors.Join(c.checkMachineChange(ctx, plan, next), c.checkBalancer(ctx, next))
	if err == nil && plan.changesMachines && plan.Needs(options.Restart) {
		return c.checkHostPaths(ctx, machines.InNewContainer)
	}
	return err
}

// worstChange is the most that a value not known yet could need, so that no replacement comes
// without having been previewed.
func worstChange(c *Cluster, o *options.Option) options.Change {
	if o.Name == options.KubernetesVersion || o.Name == options.ExtraConfig || o.Name == options.FeatureGates && c.IsHA() {
		return options.Replace
	}
	if c.machineChangeOf(o) != 0 {
		return options.Restart
	}
	return o.Change
}

// differs reports whether an input changed to something that the cluster does not have already.
func (m *Manager) differs(c *Cluster, o *options.Option, old, next options.Values) bool {
	if old[o.Name].Equal(next[o.Name]) {
		return false
	}
	if o.Name == options.KubernetesVersion {
		return next[o.Name].String() != c.Version
	}
	if o.Chosen != "" && o.Change != options.Replace || o.Name == options.Cpus && c.relimitsCPUs(next) {
		return true
	}
	wanted := m.Library.Effective(next, o.Name)
	if o.Name == options.Nodes {
		return next.NodeCount() != len(c.members())
	}
	if stored, known := m.stored(c, o); known {
		return !stored.Equal(m.withAutomatic(o, wanted, stored, old[o.Name]))
	}
	return !m.Library.Effective(old, o.Name).Equal(wanted)
}

func (m *Manager) changeFor(c *Cluster, o *options.Option, old options.Value, next options.Values, plan *Plan) (options.Change, error) {
	value := next[o.Name]
	switch {
	case o.Name == options.KubernetesVersion:
		return m.versionChange(c, value, plan)
	case o.Change == options.Replace && o.Chosen != "" && value == nil && !c.isPending(o.Name):
		plan.Notes = append(plan.Notes, fmt.Sprintf("The cluster keeps its %s; leaving it unset counts for the next cluster", o.Name))
		return options.Operation, nil
	case o.Name == options.ExtraConfig && !slices.Equal(kubeadmEntries(old), kubeadmEntries(value)),
		(o.Name == options.ExtraConfig || o.Name == options.FeatureGates) && c.IsHA():
		return options.Replace, nil
	case c.machineChangeOf(o) != 0:
		plan.changesMachines = true
		lifts := value.String() == "no-limit" || o.Name == options.Cpus && value == nil && c.relimitsCPUs(next)
		if c.machineChangeOf(o) == options.NewLimits && (!c.machines.Traits().LiveLimits || lifts) {
			return options.Restart, nil
		}
		return c.machineChangeOf(o).Change(), nil
	case o.Change == options.Replace && !o.UsedBy(c.Driver):
		return options.Operation, nil
	case o.Change == options.Restart && !o.UsedBy(c.Driver):
		return options.Live, nil
	}
	return o.Change, nil
}

func kubeadmEntries(extraConfig options.Value) []string {
	return slices.DeleteFunc(slices.Clone(extraConfig), func(entry string) bool { return !strings.HasPrefix(entry, "kubeadm.") })
}

// checkRoomForNodes fails when the cluster can't carry a further node. declared, if not nil, has the
// values that change in place before nodes are added.
func (m *Manager) checkRoomForNodes(c *Cluster, declared options.Values) error {
	limits := options.SingleNodeLimits(func(name string) options.Value {
		if declared != nil && c.machineChangeOf(options.Named(name)) != 0 {
			return m.Library.Effective(declared, name)
		}
		value, _ := m.stored(c, options.Named(name))
		return value
	})
	if len(limits) > 0 {
		return fmt.Errorf("its %s %s", limits[0].Property, limits[0].Reason)
	}
	if manager, _ := cni.New(c.Config); c.HasKubernetes() {
		if _, bridged := manager.(cni.Bridge); bridged {
			return errors.New(`minikube gave it the bridge CNI, which can't carry a second node; cni: "kindnet" can`)
		}
	}
	return nil
}

// KeepsAccess reports whether the plan leaves the cluster's address and credentials as they are.
func (p *Plan) KeepsAccess(c *Cluster) bool {
	if c.Access == nil {
		return !c.HasKubernetes()
	}
	_, renamed := p.Changes[options.ApiserverName]
	if renamed && c.Access.Forwarded || c.handover != nil {
		return false
	}
	return !c.Access.Movable || c.FirstNodeRuns() && !p.Needs(options.Restart) && !p.changesMachines && !c.Record.Unfinished // that may end in a restart
}
