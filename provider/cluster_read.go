package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

type clusterReading = infer.ReadResponse[ClusterArgs, ClusterState]

// Read refreshes the outputs, or adopts a cluster by its profile's name.
func (r *Cluster) Read(ctx context.Context, req infer.ReadRequest[ClusterArgs, ClusterState]) (clusterReading, error) {
	resp := clusterReading(req)
	if req.State.hasNoCluster() {
		return resp, nil
	}
	manager, err := r.config.manager(req.State.MinikubeHome)
	if err != nil {
		return resp, err
	}
	if req.State.ClusterID == "" {
		return r.adopt(ctx, manager, req.ID)
	}
	c, err := manager.Observe(ctx, req.State.ref(req.ID))
	if errors.Is(err, cluster.ErrReplaced) {
		// A replacement that failed late leaves both clusters in the state.
		resp.State.Status, resp.State.NodeList = statusMissing, []Node{}
		return resp, nil
	} else if err != nil {
		return resp, explainForeign(ctx, err)
	}
	c.NoteHolder(string(callOf(ctx).urn))
	if c.Status != cluster.Running {
		r.config.run.note(callOf(ctx).urn, func(seen *observation) { seen.foundDown = true })
	}
	// A cluster that is gone stays in the state. Its workloads would otherwise lose their deletedWith,
	// and no destroy could remove them.
	if c.Presence == cluster.Absent {
		where, _, err := r.elsewhere(ctx, req.State, c)
		if where != "" {
			p.GetLogger(ctx).Warning(where + ". It stays in the state as it was")
		} else if err == nil {
			p.GetLogger(ctx).Warning("The cluster is gone. `pulumi up` makes it anew with its workloads, and `pulumi destroy` forgets them. " +
				"A protected one needs `pulumi state unprotect` first")
			resp.State.Status, resp.State.NodeList = statusMissing, []Node{}
		}
		return resp, err
	}
	resp.State, err = stateOf(manager, c, req.State)
	resp.State.place(ctx, c)
	showUpgrade(manager.Library, c, req.State, &resp)
	return resp, err
}

// showUpgrade puts an upgrade that was made outside Pulumi into the inputs, which alone a refresh shows.
func showUpgrade(library *options.Library, c *cluster.Cluster, stored ClusterState, resp *clusterReading) {
	if c.Presence != cluster.Present || c.Record.PriorVersion != "" || c.Version == "" {
		return
	}
	version := library.Normalize(options.Named(options.KubernetesVersion), []string{text(resp.Inputs.KubernetesVersion)})
	if _, err := library.Upgrade(c.Version, version); errors.Is(err, options.ErrDowngrade) {
		resp.Inputs.KubernetesVersion, resp.State.UpgradedFrom = &c.Version, cmp.Or(stored.UpgradedFrom, new(version.String()))
	} else if options.Floating(version) && stored.ServerVersion != "" && stored.ServerVersion != c.Version {
		resp.Inputs.KubernetesVersion = &c.Version
	}
}

// adopt takes a profile's name, or NAME@TAG for a cluster that a replacement has set aside.
func (r *Cluster) adopt(ctx context.Context, manager *cluster.Manager, id string) (resp clusterReading, err error) {
	name, tag, kept := strings.Cut(id, "@")
	c, err := manager.Observe(ctx, cluster.Ref{Name: name, ID: tag})
	switch {
	case kept && (errors.Is(err, cluster.ErrForeign) || err == nil && c.Presence != cluster.SetAside):
		return resp, fmt.Errorf("no cluster %q is set aside in %s; the folder set-aside there lists those that are", id, manager.Home.Dir)
	case err != nil:
		return resp, err
	case !kept && c.Presence != cluster.Present:
		return resp, c.RequirePresent()
	case c.Status != cluster.Running:
		r.config.run.note(callOf(ctx).urn, func(seen *observation) { seen.foundDown = true })
	}
	if resp.Inputs, err = argsOf(manager.Inputs(ctx, c)); err != nil {
		return resp, err
	}
	resp.ID = name
	resp.State, err = stateOf(manager, c, ClusterState{})
	resp.State.place(ctx, c)
	for _, file := range c.KeepFiles(nil)[options.Files].Files() {
		resp.State.ImportedFiles = append(resp.State.ImportedFiles, file.Path)
	}
	// The resource that left it would otherwise erase it.
	if kept || !c.Record.Tracked {
		c.NoteHolder(string(callOf(ctx).urn))
	}
	r.config.run.noteHome(resp.State, nil)
	return resp, err
}

func argsOf(values options.Values) (args ClusterArgs, err error) {
	inputs := map[string]any{}
	for name, value := range values {
		inputs[name] = options.Named(name).Input(value)
	}
	// encoding/json matches the names to the fields whatever their letter case.
	encoded, err := json.Marshal(inputs)
	if err != nil {
		return args, err
	}
	err = json.Unmarshal(encoded, &args)
	return args, err
}
