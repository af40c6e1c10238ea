package nodefiles

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// stage writes what the nodes are to have into the profile.
func (r Cluster) stage(ctx context.Context, e *reconcile.Env) error {
	before, err := e.Op.Cluster.NodeConfig()
	if err != nil {
		return err
	}
	values := r.Spec.Values
	f := &home.NodeConfig{Files: values[options.Files], CACertificates: values[options.CaCertificates], Proxy: HostProxy(r.Spec.Runtime)}
	for _, name := range values[options.Registries] {
		wiring := home.RegistryAccess{Name: name}
		if i := slices.Index(before.RegistryNames(), name); i >= 0 {
			wiring = before.Registries[i]
		}
		f.Registries = append(f.Registries, wiring)
	}
	f.RemovedRegistries = set.Without(set.Union(before.RemovedRegistries, before.RegistryNames()), f.RegistryNames()...)

	// The control plane mounts the files that its flags name, and those mounts are a part of extraConfig.
	if e.Op.Cluster.Config != nil && !e.Op.Cluster.Mounts(f.Files) {
		mount := func(c *home.Config) error { return c.Mount(f.Files) }
		if err := e.Op.Store.Stage(options.ExtraConfig, nil, mount); err != nil {
			return err
		}
	}
	if f.Empty() && !e.Op.Cluster.HasNodeConfig() {
		return nil
	}
	return e.Op.Cluster.SaveNodeConfig(f)
}

// configureHeld is for a node that minikube is starting.
func configureHeld(ctx context.Context, c *observe.Cluster, f *home.NodeConfig, machine string) error {
	// A registry that is gone must not keep a node from starting. The cluster's own update reports it.
	if err := wireRegistries(ctx, c, f); err != nil {
		c.Log.Notef("wiring the registries: %v", err)
	}
	if err := c.SaveNodeConfig(f); err != nil {
		return err
	}
	_, err := install(ctx, c, f, []string{machine})
	return err
}

func install(ctx context.Context, c *observe.Cluster, f *home.NodeConfig, nodes []string) (changed bool, err error) {
	bundle := For(c.Profile, f)
	if nodes, err = bundle.Lacking(ctx, c.Machines, nodes); len(nodes) == 0 {
		return false, err
	}
	c.Log.Status("Putting files, certificates and registries on the nodes")
	return true, bundle.Install(ctx, c.Machines, nodes)
}

// configureRunning brings the nodes that run to the profile's node configuration. The others get it when they start.
func (r Cluster) configureRunning(ctx context.Context, e *reconcile.Env) error {
	// minikube removes the profile's folder before it tries again.
	if err := step.If(e.Boot.Built && !e.Op.Cluster.HasNodeConfig(), step.On(e, r.stage))(ctx); err != nil {
		return err
	}
	f, err := e.Op.Cluster.NodeConfig()
	if err != nil || !e.Op.Cluster.HasNodeConfig() {
		return err
	}
	if err := errors.Join(wireRegistries(ctx, e.Op.Cluster, f), e.Op.Cluster.SaveNodeConfig(f)); err != nil {
		return err
	}
	changed, err := install(ctx, e.Op.Cluster, f, e.Op.Cluster.RunningMachines())
	return step.Run(ctx,
		step.Result(err),
		step.If(changed && e.Op.Cluster.HasKubernetes(), step.On(e, r.awaitReaders)),
		step.If(e.Op.Cluster.HasKubernetes(), func(ctx context.Context) error { return announceFirst(ctx, e.Op.Cluster.API, f) }),
		step.If(f.Empty() && len(e.Op.Cluster.RunningMachines()) == len(e.Op.Cluster.Nodes), step.Local(e.Op.Cluster.ForgetNodeConfig)),
	)
}

//go:embed reader.sh
var readerScript string

// awaitReaders waits for the components that read files, and fails with the words of one that refuses a file.
func (r Cluster) awaitReaders(ctx context.Context, e *reconcile.Env) error {
	read := e.Op.Cluster.FilesRead(r.Spec.Values[options.Files])
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	return e.Op.Poll(ctx, func(ctx context.Context) string {
		for _, component := range options.ControlPlane {
			if read[component] == nil {
				continue
			}
			trouble, err := e.Op.Cluster.Machines.Shell(ctx, e.Op.Cluster.Name, readerScript, component)
			if words, failed := strings.CutPrefix(trouble, "failed: "); failed && !passing.MatchString(words) {
				abort(fmt.Errorf("files: the %s stops with %s; correct that. It said: %s", component, strings.Join(read[component], ", "), words))
			}
			if err != nil || trouble != "" {
				return fmt.Sprintf("the %s %s", component, cmp.Or(trouble, "can't be seen"))
			}
		}
		return e.Op.Probed(nil)(ctx)
	})
}

// passing matches the last words of a component that only lost another.
var passing = regexp.MustCompile(`deadline|refused|timed out|timeout|address already in use`)

// Withdraw is for the machines that outlive their cluster. One that does not answer is left as it is.
func Withdraw(ctx context.Context, c *observe.Cluster) error {
	if c.Config == nil || !c.HasNodeConfig() || !driver.IsSSH(c.Driver) && !driver.IsNone(c.Driver) {
		return nil
	}
	if _, err := install(ctx, c, &home.NodeConfig{}, []string{c.Name}); err != nil {
		c.Log.Warning(fmt.Sprintf("The files and certificates may stay on the machine: %v", err))
	}
	return nil
}
