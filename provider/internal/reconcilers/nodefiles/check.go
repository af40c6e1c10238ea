package nodefiles

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/registry"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// checkNeededFilesStay refuses the removal of a file that a flag in extraConfig still names, since that component could
// no longer start.
func checkNeededFilesStay(s *spec.Cluster, saved *home.NodeConfig) error {
	if s.IsUnknown(options.Files) {
		return nil
	}
	extraConfig := s.Values[options.ExtraConfig]

	var stillDeclared []string
	for _, paths := range options.FilesRead(extraConfig, s.Values[options.Files].Files()) {
		stillDeclared = append(stillDeclared, paths...)
	}
	for _, file := range saved.Files.Files() {
		if slices.Contains(stillDeclared, file.Path) {
			continue
		}
		readers := slices.Collect(maps.Keys(options.FilesRead(extraConfig, []options.File{file})))
		if len(readers) > 0 {
			return fmt.Errorf("files: lacks %s, which the cluster has and a flag of the %s names; "+
				"add the file again, or remove the flag too", file.Path, readers[0])
		}
	}
	return nil
}

// checkMirrorFlag refuses a registryMirror while the nodes still have a registry as their mirror. minikube would
// restart Docker with the new flag before the old mirror is out of its settings, and Docker does not start with both.
func checkMirrorFlag(s *spec.Cluster, c *observe.Cluster, saved *home.NodeConfig) error {
	for _, access := range saved.Registries {
		if checkMirror(s.Runtime, access.Remote, hasMirrorFlag(c.Site.Library, &s.Parsed)) != nil {
			return fmt.Errorf("registryMirror: can't be set while the cluster has the cache %s; "+
				"first remove that from registries and run `pulumi up`, then set registryMirror", access.Name)
		}
	}
	return nil
}

// hasMirrorFlag reports whether the inputs give the node's Docker a mirror through its flags.
func hasMirrorFlag(library *options.Library, parsed *options.Parsed) bool {
	if library.Known(parsed, options.RegistryMirror) != nil {
		return true
	}
	isMirror := func(flag string) bool { return strings.HasPrefix(flag, "registry-mirror") }
	return slices.ContainsFunc(parsed.Values[options.DockerOpt], isMirror)
}

// checkMirror fails when the runtime can't use a registry as the mirror of a remote one. remote is "" for a registry
// that mirrors nothing. The error reads as the rest of a sentence that begins with the registry's name.
func checkMirror(runtime, remote string, hasMirrorFlag bool) error {
	switch {
	case runtime != constants.Docker || remote == "":
		return nil
	case remote != options.DockerHub:
		return fmt.Errorf("mirrors %s, but the docker runtime takes mirrors of Docker Hub alone; "+
			`set containerRuntime to "containerd" or "crio"`, remoteName(remote))
	case hasMirrorFlag:
		return fmt.Errorf("mirrors Docker Hub, which the docker runtime can't take beside %s; remove one of them",
			options.RegistryMirror)
	}
	return nil
}

// checkRegistriesExist fails unless the cluster can use each listed registry. It runs before a cluster is built or
// changed, so that a wrong name costs nothing.
func checkRegistriesExist(ctx context.Context, s *spec.Cluster, c *observe.Cluster) error {
	for _, name := range s.Values[options.Registries] {
		engine := c.Machines.Engine()
		if engine == nil {
			return fmt.Errorf("%s: %w", options.Registries, rules.NeedsContainers(cmp.Or(c.Driver, "chosen")))
		}
		if _, err := findRegistry(ctx, *engine, name, s.Runtime, hasMirrorFlag(c.Site.Library, &s.Parsed)); err != nil {
			return err
		}
	}
	return nil
}

// CheckRegistries finds, in a preview, the listed registries that the cluster can't use. planned reports whether this
// run declares a registry, and returns the remote that it is to mirror.
func CheckRegistries(
	ctx context.Context, site *observe.Site, parsed *options.Parsed, planned func(name string) (string, bool),
) []options.Problem {
	engine := registry.Engine(site, "")
	clusterDriver := site.Library.Known(parsed, options.Driver).String()
	inContainers := clusterDriver == oci.Docker || clusterDriver == oci.Podman
	onOtherEngine := inContainers && clusterDriver != engine.Program
	mirrorFlag := hasMirrorFlag(site.Library, parsed)

	var problems []options.Problem
	for _, name := range parsed.Values[options.Registries] {
		remote, declared := planned(name)
		if !declared {
			// A registry that is missing now is no problem, since it may be made before the cluster is.
			if found, _ := registry.Find(ctx, engine, name); found != nil {
				remote = found.Remote
			}
		}

		err := checkMirror(parsed.Runtime, remote, mirrorFlag)
		if declared && onOtherEngine {
			err = fmt.Errorf("runs on %s, and the cluster on %s; set MINIKUBE_DRIVER=%[2]s, which decides for both",
				engine.Program, clusterDriver)
		}
		if err != nil {
			reason := fmt.Sprintf("%q %v", name, err)
			problems = append(problems, options.Problem{Property: options.Registries, Reason: reason})
		}
	}
	return problems
}
