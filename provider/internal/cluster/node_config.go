package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/nodeconfig"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// nodeConfigOptions are those whose values the profile's node configuration holds.
var nodeConfigOptions = []string{options.CaCertificates, options.Files, options.Registries}

func nodeConfigValues(f *home.NodeConfig) options.Values {
	return options.Values{options.CaCertificates: f.CACertificates, options.Files: f.Files, options.Registries: f.RegistryNames()}
}

// nodeConfigChange returns what a new value of one of those options needs.
func (c *Cluster) nodeConfigChange(name string, next *options.Parsed) options.Change {
	switch {
	case name == options.CaCertificates && c.Config.KubernetesConfig.ContainerRuntime == constants.Docker:
		return options.Restart // its daemon reads them once, and takes the pods down with it
	case name != options.Files:
		return options.Live
	case next.Unknown[name] && !options.NamesPaths(next.Values[options.ExtraConfig]), !next.Unknown[name] && c.Mounts(next.Values[name]):
		return options.Live
	case c.IsHA():
		return options.Replace // as for extraConfig, which holds the mounts
	}
	return options.Restart
}

// checkNodeConfig refuses the changes that would leave Kubernetes or the runtime unable to start.
func (c *Cluster) checkNodeConfig(f *home.NodeConfig, next *options.Parsed) error {
	if !next.Unknown[options.Files] {
		kept := slices.Concat(slices.Collect(maps.Values(options.FilesRead(next.Values[options.ExtraConfig], next.Values[options.Files].Files())))...)
		for _, file := range f.Files.Files() {
			for component := range options.FilesRead(next.Values[options.ExtraConfig], []options.File{file}) {
				if !slices.Contains(kept, file.Path) {
					return fmt.Errorf("files: lacks %s, which the cluster has and a flag of the %s names; declare it, or remove the flag too", file.Path, component)
				}
			}
		}
	}
	// minikube restarts Docker with the new flag before the old mirror can be taken out of its settings.
	for _, wiring := range f.Registries {
		if nodeconfig.CheckMirror(c.Config.KubernetesConfig.ContainerRuntime, wiring.Remote, c.manager.hasMirrors(next)) != nil {
			return fmt.Errorf("registryMirror: can't be set while the cluster has the cache %s; take that out of registries in an `up` of its own", wiring.Name)
		}
	}
	return nil
}

// changedFiles names the files whose content or mode is new, since a preview shows no change of a source.
func changedFiles(held, next options.Value) (paths []string) {
	for _, file := range options.Value(without(next, held...)).Files() {
		paths = append(paths, file.Path)
	}
	return paths
}

// stageNodeConfig writes what the nodes are to have into the profile.
func (c *Cluster) stageNodeConfig(values options.Values) error {
	before, err := c.NodeConfig()
	if err != nil {
		return err
	}
	runtime := c.manager.Library.Effective(values, options.ContainerRuntime).String()
	if c.Config != nil {
		runtime = c.Config.KubernetesConfig.ContainerRuntime
	}
	f := &home.NodeConfig{Files: values[options.Files], CACertificates: values[options.CaCertificates], Proxy: nodeconfig.HostProxy(runtime)}
	for _, name := range values[options.Registries] {
		wiring := home.Wiring{Name: name}
		if i := slices.Index(before.RegistryNames(), name); i >= 0 {
			wiring = before.Registries[i]
		}
		f.Registries = append(f.Registries, wiring)
	}
	f.Unwired = without(union(before.Unwired, before.RegistryNames()), f.RegistryNames()...)
	if f.Empty() && !c.HasNodeConfig() {
		return nil
	}
	return c.SaveNodeConfig(f)
}

// configureHeld is for a node that minikube is starting.
func (c *Cluster) configureHeld(ctx context.Context, f *home.NodeConfig, machine string) error {
	// A registry that is gone must not keep a node from starting. The cluster's own update reports it.
	if err := c.wireRegistries(ctx, f); err != nil {
		c.log.Notef("wiring the registries: %v", err)
	}
	if err := c.SaveNodeConfig(f); err != nil {
		return err
	}
	_, err := c.install(ctx, f, []string{machine})
	return err
}

func (c *Cluster) install(ctx context.Context, f *home.NodeConfig, nodes []string) (changed bool, err error) {
	bundle := nodeconfig.For(c.Profile, f)
	if nodes, err = bundle.Lacking(ctx, c.machines, nodes); len(nodes) == 0 {
		return false, err
	}
	c.log.Status("Putting files, certificates and registries on the nodes")
	return true, bundle.Install(ctx, c.machines, nodes)
}

// configureRunning brings the nodes that run to the profile's node configuration. The others get it when they start.
func (s *starter) configureRunning(ctx context.Context) error {
	c := s.c
	f, err := c.NodeConfig()
	if err != nil || !c.HasNodeConfig() {
		return err
	}
	if err := errors.Join(c.wireRegistries(ctx, f), c.SaveNodeConfig(f)); err != nil {
		return err
	}
	running := c.machineNames(c.nodesIn(job.Running))
	changed, err := c.install(ctx, f, running)
	if err != nil {
		return err
	}
	return inOrder(ctx,
		when(changed && c.HasKubernetes(), s.awaitReaders),
		when(c.HasKubernetes(), s.awaitAPI, func(ctx context.Context) error { return c.announceRegistry(ctx, f) }),
		when(f.Empty() && len(running) == len(c.Config.Nodes), local(c.ForgetNodeConfig)),
	)
}

// readerScript prints nothing while the component $1 runs and has done so for some seconds. Otherwise it says why.
const readerScript = `id=$(crictl ps -aq --latest --name "^kube-$1\$") && [[ -n $id ]] || { echo "has yet to start"; exit; }
read -r state started < <(crictl inspect -o go-template --template '{{.status.state}} {{.status.startedAt}}' "$id")
if [[ $state == CONTAINER_EXITED ]]; then echo "failed: $(crictl logs --tail 3 "$id" 2>&1 | tail -c 600)"
elif [[ $state != CONTAINER_RUNNING ]] || (($(date +%s) - $(date -d "$started" +%s) < 4)); then echo "is starting"; fi`

// awaitReaders waits for the components that read files, and fails with the words of one that refuses a file.
func (s *starter) awaitReaders(ctx context.Context) error {
	c, read := s.c, s.c.FilesRead(s.values[options.Files])
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	return s.poll(ctx, func(ctx context.Context) string {
		for _, component := range options.ControlPlane {
			if read[component] == nil {
				continue
			}
			trouble, err := c.machines.Shell(ctx, c.Name, readerScript, component)
			if words, failed := strings.CutPrefix(trouble, "failed: "); failed && !passing.MatchString(words) {
				abort(fmt.Errorf("files: the %s stops with %s; correct that. It said: %s", component, strings.Join(read[component], ", "), words))
			}
			if err != nil || trouble != "" {
				return fmt.Sprintf("the %s %s", component, cmp.Or(trouble, "can't be seen"))
			}
		}
		return c.afterProbe(noTrouble)(ctx)
	})
}

// passing matches the last words of a component that only lost another.
var passing = regexp.MustCompile(`deadline|refused|timed out|timeout|address already in use`)

// nodeConfigTrouble says what a running cluster lacks of its node configuration, or "". Only containers are quick to ask.
func (c *Cluster) nodeConfigTrouble(ctx context.Context) string {
	if !c.HasNodeConfig() || !c.machines.Traits().Direct {
		return ""
	}
	f, _ := c.NodeConfig() // without it the inputs differ
	if trouble := c.wiringTrouble(ctx, f); trouble != "" {
		return trouble
	}
	if lacking, _ := nodeconfig.For(c.Profile, f).Lacking(ctx, c.machines, c.machineNames(c.nodesIn(job.Running))); lacking != nil {
		return fmt.Sprintf("the node %s has other files, certificates or registries", lacking[0])
	}
	return ""
}

// unconfigureHost is for the machines that outlive their cluster. One that does not answer is left as it is.
func (c *Cluster) unconfigureHost(ctx context.Context) error {
	if c.Config == nil || !c.HasNodeConfig() || !driver.IsSSH(c.Driver) && !driver.IsNone(c.Driver) {
		return nil
	}
	if _, err := c.install(ctx, &home.NodeConfig{}, []string{c.Name}); err != nil {
		c.log.Warning(fmt.Sprintf("The files and certificates may stay on the machine: %v", err))
	}
	return nil
}
