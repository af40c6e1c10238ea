package boot

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil/kverify"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// StartArgs returns the flags that minikube needs again with every start.
func StartArgs(values options.Values) []string {
	return values.Args(func(o *options.Option) bool { return o.Resend })
}

// CreateArgs returns the command that makes the cluster. Addons follow in a job of their own,
// because `start` only warns when one fails.
func CreateArgs(library *options.Library, values options.Values) []string {
	values = valuesForMinikube(library, values)
	flags := values.Args(func(o *options.Option) bool {
		return o.Name != options.Addons && o.Name != options.ClusterName
	})
	return slices.Concat([]string{"start"}, flags, versionOverride(library, values))
}

// valuesForMinikube returns a copy of the inputs in the form that minikube's first start needs.
func valuesForMinikube(library *options.Library, inputs options.Values) options.Values {
	values := maps.Clone(inputs)
	values[options.ContainerRuntime] = library.Effective(values, options.ContainerRuntime)
	if awaited := values[options.Wait]; awaited != nil {
		values[options.Wait] = waitList(awaited)
	}
	if flags := values[options.ExtraConfig]; flags != nil {
		flags = linked.WithMounts(flags, options.FilesRead(flags, values[options.Files].Files()))
		release := library.Effective(values, options.KubernetesVersion).String()
		domain := library.Effective(values, options.DnsDomain).String()
		values[options.ExtraConfig] = linked.WithEtcdCarrier(flags, release, domain)
	}
	if subnet := library.WantedSubnet(values); subnet != nil {
		values[options.Subnet] = subnet
	}

	driverName := cmp.Or(library.Effective(values, options.Driver).String(), driver.Docker)
	if !options.Named(options.BaseImage).UsedBy(driverName) {
		delete(values, options.BaseImage) // minikube would refuse it, and Check has warned of it
	}
	return values
}

// versionOverride returns a flag, where one is needed, that keeps this machine's own setting of the Kubernetes version
// from deciding whether the cluster has Kubernetes at all.
func versionOverride(library *options.Library, values options.Values) []string {
	machineSetting := library.HostDefault(options.Named(options.KubernetesVersion)).String()
	if values[options.NoKubernetes].Bool() && machineSetting != "" {
		return []string{"--kubernetes-version="}
	}
	turnsKubernetesOff := "v"+strings.TrimPrefix(machineSetting, "v") == constants.NoKubernetesVersion
	if values[options.KubernetesVersion] == nil && turnsKubernetesOff {
		return []string{"--kubernetes-version=stable"}
	}
	return nil
}

// restartArgs returns the command that starts an existing cluster as its profile describes it.
// Naming the driver, runtime, version and mount keeps this machine's settings from changing them.
func restartArgs(p *home.Profile, awaited options.Value) []string {
	args := []string{
		"start",
		"--driver=" + p.Driver,
		"--container-runtime=" + p.KubernetesConfig.ContainerRuntime,
		"--kubernetes-version=" + p.KubernetesConfig.KubernetesVersion,
		"--mount-string=" + p.MountInUse(),
	}
	if p.HasKubernetes() {
		args = append(args, options.Named(options.Wait).Args(waitList(awaited))...)
	}
	return append(args, p.Record.StartArgs...)
}

// waitList returns the value of the option wait as minikube needs it. minikube ignores "all" beside other entries.
func waitList(awaited options.Value) options.Value {
	switch {
	case awaited == nil:
		return kverify.DefaultWaitList
	case slices.Contains(awaited, "all"):
		return options.Value{"all"}
	}
	return awaited
}
