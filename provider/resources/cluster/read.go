package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/loops"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

type clusterReading = infer.ReadResponse[ClusterArgs, ClusterState]

// Read refreshes the outputs, or adopts a cluster by its profile's name.
func (r *Cluster) Read(ctx context.Context, req infer.ReadRequest[ClusterArgs, ClusterState]) (clusterReading, error) {
	resp := clusterReading(req)
	if req.State.hasNoCluster() {
		return resp, nil
	}
	site, err := r.Config.Site(req.State.MinikubeHome)
	if err != nil {
		return resp, err
	}
	if req.State.ClusterID == "" {
		return r.adopt(ctx, site, req.ID)
	}
	c, err := site.Observe(ctx, req.State.ref(req.ID))
	if errors.Is(err, observe.ErrReplaced) {
		// A replacement that failed late leaves both clusters in the state.
		resp.State.Status, resp.State.NodeList = statusMissing, []Node{}
		return resp, nil
	} else if err != nil {
		return resp, explainForeign(ctx, err)
	}
	c.NoteHolder(string(protocol.CallOf(ctx).URN))
	if c.Status != observe.Running {
		r.Config.Run().Note(protocol.CallOf(ctx).URN, func(seen *instance.Observation) { seen.FoundDown = true })
	}
	// A cluster that is gone stays in the state. Its workloads would otherwise lose their deletedWith,
	// and no destroy could remove them.
	if c.Presence == observe.Absent {
		where, _, err := r.elsewhere(ctx, req.State, c)
		if where != "" {
			protocol.Log(ctx).Warning(where + ". It stays in the state as it was")
		} else if err == nil {
			protocol.Log(ctx).Warning("The cluster is gone. `pulumi up` makes it anew with its workloads, and `pulumi destroy` forgets them. " +
				"A protected one needs `pulumi state unprotect` first")
			resp.State.Status, resp.State.NodeList = statusMissing, []Node{}
		}
		return resp, err
	}
	resp.State, err = stateOf(c, req.State)
	resp.State.place(ctx, c)
	showUpgrade(site.Library, c, req.State, &resp)
	return resp, err
}

// showUpgrade puts an upgrade that was made outside Pulumi into the inputs, which alone a refresh shows.
func showUpgrade(library *options.Library, c *observe.Cluster, stored ClusterState, resp *clusterReading) {
	if c.Presence != observe.Present || c.Record.LastWorking[options.KubernetesVersion] != nil || c.Version == "" {
		return
	}
	version := library.Normalize(options.Named(options.KubernetesVersion), []string{protocol.Text(resp.Inputs.KubernetesVersion)})
	if _, err := library.Upgrade(c.Version, version); errors.Is(err, options.ErrDowngrade) {
		resp.Inputs.KubernetesVersion, resp.State.UpgradedFrom = &c.Version, cmp.Or(stored.UpgradedFrom, new(version.String()))
	} else if options.Floating(version) && stored.ServerVersion != "" && stored.ServerVersion != c.Version {
		resp.Inputs.KubernetesVersion = &c.Version
	}
}

// adopt takes a profile's name, or NAME@TAG for a cluster that a replacement has set aside.
func (r *Cluster) adopt(ctx context.Context, site *observe.Site, id string) (resp clusterReading, err error) {
	name, tag, kept := strings.Cut(id, "@")
	c, err := site.Observe(ctx, observe.Ref{Name: name, ID: tag})
	switch {
	case kept && (errors.Is(err, observe.ErrForeign) || err == nil && c.Presence != observe.SetAside):
		return resp, fmt.Errorf("no cluster %q is set aside in %s; the folder set-aside there lists those that are", id, site.Home.Dir)
	case err != nil:
		return resp, err
	case !kept && c.Presence != observe.Present:
		return resp, c.RequirePresent()
	case c.Status != observe.Running:
		r.Config.Run().Note(protocol.CallOf(ctx).URN, func(seen *instance.Observation) { seen.FoundDown = true })
	}
	if resp.Inputs, err = argsOf(loops.Import(ctx, c)); err != nil {
		return resp, err
	}
	resp.ID = name
	resp.State, err = stateOf(c, ClusterState{})
	resp.State.place(ctx, c)
	nodeConfig, _ := c.NodeConfig() // an update then fails on writing it
	for _, file := range nodeConfig.Files.Files() {
		resp.State.ImportedFiles = append(resp.State.ImportedFiles, file.Path)
	}
	// The resource that left it would otherwise erase it.
	if kept || !c.Record.Tracked {
		c.NoteHolder(string(protocol.CallOf(ctx).URN))
	}
	r.Config.Run().NoteHome(resp.State.ref(resp.State.ClusterName), resp.State.MinikubeHome, nil)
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
