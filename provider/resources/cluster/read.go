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
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

type readResponse = infer.ReadResponse[Args, State]

// Read refreshes the outputs, or imports a cluster by its profile's name.
func (r *Cluster) Read(ctx context.Context, req infer.ReadRequest[Args, State]) (readResponse, error) {
	if req.State.hasNoCluster() {
		return readResponse(req), nil
	}
	site, err := r.config.Site(req.State.MinikubeHome)
	if err != nil {
		return readResponse{}, err
	}

	if req.State.ClusterID == "" {
		return r.importCluster(ctx, site, req.ID)
	}
	return r.refresh(ctx, site, readResponse(req))
}

// refresh returns what Pulumi has stored, brought up to date.
func (r *Cluster) refresh(ctx context.Context, site *observe.Site, stored readResponse) (readResponse, error) {
	c, err := site.Observe(ctx, stored.State.ref(stored.ID))
	if errors.Is(err, observe.ErrReplaced) {
		// A replacement that failed late leaves both clusters in the state, and this is the old one.
		return asMissing(stored), nil
	}
	if err != nil {
		return readResponse{}, explainForeign(ctx, err)
	}

	c.NoteHolder(string(protocol.CallOf(ctx).URN))
	r.noteIfDown(ctx, c)
	if c.Presence == observe.Absent {
		return r.refreshAbsent(ctx, c, stored)
	}

	resp := stored
	resp.State, err = stateOf(c, stored.State)
	if err != nil {
		return readResponse{}, err
	}
	resp.State.setLocation(ctx, c)
	showOutsideUpgrade(site.Library, c, stored.State, &resp)
	return resp, nil
}

// refreshAbsent keeps a cluster that is gone in the state. Its workloads would otherwise lose their deletedWith, and no
// destroy could remove them.
func (r *Cluster) refreshAbsent(ctx context.Context, c *observe.Cluster, stored readResponse) (readResponse, error) {
	configured, err := r.config.Site("")
	if err != nil {
		return readResponse{}, err
	}
	if stored.State.mayRunElsewhere(ctx, c, configured) {
		protocol.Log(ctx).Warning(stored.State.describeLocation(c) + ". It stays in the state as it was")
		return stored, nil
	}

	protocol.Log(ctx).Warning("The cluster is gone. `pulumi up` creates it again with its workloads, " +
		"and `pulumi destroy` forgets them. A protected one needs `pulumi state unprotect` first")
	return asMissing(stored), nil
}

func asMissing(stored readResponse) readResponse {
	stored.State.Status = statusMissing
	stored.State.NodeList = []Node{}
	return stored
}

// noteIfDown tells a later Update in this run that the Kubernetes provider may have found the cluster unreachable.
func (r *Cluster) noteIfDown(ctx context.Context, c *observe.Cluster) {
	if c.Status != observe.Running {
		r.notes.Update(protocol.CallOf(ctx).URN, func(n *note) { n.foundDown = true })
	}
}

// showOutsideUpgrade puts the version of an upgrade that was made outside Pulumi into the response's inputs, because a
// refresh shows only changes of inputs.
func showOutsideUpgrade(library *options.Library, c *observe.Cluster, stored State, resp *readResponse) {
	ownUpgradeUnderWay := c.Record.LastWorking[options.KubernetesVersion] != nil
	if c.Presence != observe.Present || c.Version == "" || ownUpgradeUnderWay {
		return
	}

	given := protocol.Text(resp.Inputs.KubernetesVersion)
	declared := library.Normalize(options.Named(options.KubernetesVersion), []string{given})
	versionChanged := stored.ServerVersion != "" && stored.ServerVersion != c.Version
	switch {
	case isDowngrade(library, c.Version, declared):
		resp.Inputs.KubernetesVersion = &c.Version
		resp.State.UpgradedFrom = cmp.Or(stored.UpgradedFrom, new(declared.String()))
	case options.Floating(declared) && versionChanged:
		resp.Inputs.KubernetesVersion = &c.Version
	}
}

// importCluster returns the inputs and outputs of a cluster that the stack does not have yet. id is a profile's name,
// or NAME@TAG for a cluster that a replacement has set aside.
func (r *Cluster) importCluster(ctx context.Context, site *observe.Site, id string) (readResponse, error) {
	name, _, isSetAside := strings.Cut(id, "@")
	c, err := findForImport(ctx, site, id)
	if err != nil {
		return readResponse{}, err
	}
	r.noteIfDown(ctx, c)

	args, err := argsOf(loops.Import(ctx, c))
	if err != nil {
		return readResponse{}, err
	}
	state, err := stateOf(c, State{})
	if err != nil {
		return readResponse{}, err
	}
	state.setLocation(ctx, c)

	nodeConfig, _ := c.NodeConfig() // if it can't be read, the next update fails when it writes it
	for _, file := range nodeConfig.Files.Files() {
		state.ImportedFiles = append(state.ImportedFiles, file.Path)
	}

	// This resource now holds the cluster. The resource that left it behind would otherwise erase it.
	if isSetAside || !c.Record.Tracked {
		c.NoteHolder(string(protocol.CallOf(ctx).URN))
	}
	r.config.Run().NoteCluster(state.ref(state.ClusterName), state.MinikubeHome)
	return readResponse{ID: name, Inputs: args, State: state}, nil
}

// findForImport observes the cluster that an import's ID names, and fails if there is none.
func findForImport(ctx context.Context, site *observe.Site, id string) (*observe.Cluster, error) {
	name, tag, wantsSetAside := strings.Cut(id, "@")
	c, err := site.Observe(ctx, observe.Ref{Name: name, ID: tag})
	if wantsSetAside && errors.Is(err, observe.ErrForeign) {
		return nil, notSetAsideError(site, id)
	}
	if err != nil {
		return nil, err
	}

	if wantsSetAside && c.Presence != observe.SetAside {
		return nil, notSetAsideError(site, id)
	}
	if !wantsSetAside && c.Presence != observe.Present {
		return nil, c.RequirePresent()
	}
	return c, nil
}

func notSetAsideError(site *observe.Site, id string) error {
	return fmt.Errorf("no cluster %q is set aside in %s; the folder set-aside there lists those that are",
		id, site.Home.Dir)
}

// argsOf converts the values of options to typed inputs.
func argsOf(values options.Values) (Args, error) {
	inputs := map[string]any{}
	for name, value := range values {
		inputs[name] = options.Named(name).Input(value)
	}

	// encoding/json matches the names to the fields whatever their letter case.
	encoded, err := json.Marshal(inputs)
	if err != nil {
		return Args{}, err
	}
	var args Args
	if err := json.Unmarshal(encoded, &args); err != nil {
		return Args{}, err
	}
	return args, nil
}
